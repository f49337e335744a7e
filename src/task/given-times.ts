import { z } from "zod";
import type { Path } from "../base/files/document.ts";
import { isJsonObject, type Json, mapFields, own } from "../base/json.ts";
import { showValue, suggest } from "../base/words.ts";
import { DURATION_HINT, isDuration, isRelativeTime, TIME_FORMS, type TimeForm } from "../state/period.ts";
import type { Rows } from "../state/rows.ts";
import type { Table, Tables } from "../world/table.ts";
import type { Refuse } from "./effect-values.ts";

/** Checks the relative times among a task's starting rows, and says for each how its field holds a time. */
export function withTimeForms(given: Rows, tables: Tables, refuse: Refuse): Rows {
  const read = (value: Json, table: Table | undefined, field: string, path: Path): Json => {
    if (!table || !isJsonObject(value) || value.now === undefined) return value;
    if (!isRelativeTime(value)) {
      if (takes(table, field, value)) return value;
      if (!isDuration(value.now)) refuse([...path, "now"], `${showValue(value.now)} is not a duration.`, DURATION_HINT);
      refuse(path, "a starting time takes only `now` and `as`.", "Leave out the other keys.");
    }
    const forms = Object.keys(TIME_FORMS);
    if (value.as !== undefined && !forms.includes(value.as)) {
      refuse([...path, "as"], `a time cannot be written as ${showValue(value.as)}.`, suggest(String(value.as), forms));
    }
    const fits = (form: TimeForm) => takes(table, field, TIME_FORMS[form](0));
    const as = value.as ?? own(table["~stored"], field)?.timeForm ?? (["iso", "date"] as const).find(fits);
    if (as && fits(as)) return { ...value, as };
    const hint = "For a number, add `as: seconds` or `as: milliseconds`. Text can be `iso`, `sql` or `date`.";
    return refuse(path, `${field} cannot hold a time in that form.`, hint);
  };
  return mapFields(given, (rows, name) =>
    rows.map((row, at) =>
      mapFields(row, (value, field) => read(value, own(tables, name), field, ["given", name, at, field])),
    ),
  );
}

function takes(table: Table, field: string, value: Json): boolean {
  const stored = own(table["~stored"], field);
  return stored ? "value" in stored.read(value) : z.safeParse(table.row.shape[field] ?? z.json(), value).success;
}
