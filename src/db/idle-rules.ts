// A rule that can never fire looks like one that is never broken. These are the cases that only the database can tell.
import { EndstateError } from "../base/errors.ts";
import { type Json, sameJson } from "../base/json.ts";
import { showValue, suggest } from "../base/words.ts";
import type { Rule } from "../world/rules.ts";
import type { World } from "../world/world.ts";
import { type Column, columnOf, holdsNumbers, type Schema } from "./catalog.ts";
import { asStored } from "./literals.ts";

interface Mistake {
  readonly problem: string;
  readonly hint: string;
}

export function refuseIdleRules(world: World, schema: Schema): void {
  for (const { name, names } of world.rules) {
    const [first] = [...views(names, schema), ...impossibleValues(names, schema)];
    if (!first) continue;
    throw new EndstateError("bad_world", `World "${world.name}": rule "${name}" ${first.problem}.`, {
      hint: first.hint,
    });
  }
}

function views({ fields = {} }: Rule["names"], { sqlTables }: Schema): Mistake[] {
  return Object.keys(fields)
    .filter((table) => sqlTables.get(table)?.view)
    .map((view) => ({ problem: `is about the view ${view}, which no change names`, hint: "Name the table under it." }));
}

function impossibleValues({ values = [] }: Rule["names"], { sqlTables }: Schema): Mistake[] {
  return values.flatMap(({ table, field, spellings }) => {
    const found = sqlTables.get(table);
    const column = found && columnOf(found, field);
    const hints = spellings.map((value) => column && whyNever(column, value));
    const [hint] = hints;
    if (!hint || hints.includes(undefined)) return [];
    return { problem: `looks for ${showValue(spellings[0])} in ${table}.${field}, which never holds that`, hint };
  });
}

/** Rules compare values as rows hold them, and not by the database's looser idea of equality. */
function whyNever(column: Column, value: Json): string | undefined {
  const { kind, labels = [], nested, type } = column;
  if (value === null || nested || kind === "json" || kind === "other") return undefined;
  if (typeof value === "object") return "Give one value. For several, write a rule for each.";
  const stored = asStored(column, value);
  if (!sameJson(stored, value)) return `Write it as ${showValue(stored)}.`;
  if (labels.length > 0) return labels.includes(String(value)) ? undefined : suggest(String(value), labels);
  const fits = holdsNumbers(column)
    ? typeof value !== "boolean"
    : (typeof value === "boolean") === (kind === "boolean");
  return fits ? undefined : `The column's type is ${type}.`;
}
