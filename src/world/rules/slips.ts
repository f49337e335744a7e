// No schema lists what is in a message, a request's body or a text column, so a slip there cannot be refused early.
// Nor can it be told from another real name, so a rule holds as written, and a likely slip is only a doubt.
import { isJsonObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { slipOf } from "../../base/words.ts";
import { MESSAGES } from "../../state/changeset.ts";
import type { Row } from "../../state/rows.ts";
import type { Breach, Slip } from "../rules.ts";

interface Names {
  readonly table?: string;
  readonly where?: Partial<Row>;
  readonly sum?: string;
  readonly per?: string | readonly string[];
}

/** The breaches of a measure as it is written. With none, those that it would have if spelt as in these rows. */
export async function breachesOrDoubts<Measure extends Names>(
  measure: Measure,
  rows: readonly Row[],
  check: (measure: Measure) => Promise<readonly Breach[]>,
): Promise<readonly Breach[]> {
  const breaches = await check(measure);
  if (breaches.length > 0 || rows.length === 0) return breaches;
  const { spelt, slips } = asSpeltIn(measure, rows);
  if (slips.length === 0) return [];
  // What the other name holds may be no amount at all.
  const doubts = await check(spelt).catch(() => []);
  return doubts.slice(0, 1).map((breach) => ({ ...breach, slips }));
}

function asSpeltIn<Measure extends Names>(measure: Measure, rows: readonly Row[]) {
  const { table, where = {}, sum, per = [] } = measure;
  const slips: Slip[] = [];
  const meant = (name: string, seen: readonly string[], field?: string) => {
    const near = seen.includes(name) ? undefined : slipOf(name, seen);
    if (near) slips.push({ name, near, ...(table && field && { column: { table, field } }) });
    return near ?? name;
  };
  const follow = (path: string, start: readonly Json[]) => {
    let values = start;
    const isWhole = start.some((one) => isJsonObject(one) && own(one, path) !== undefined);
    const steps = (isWhole ? [path] : path.split(".")).map((step) => {
      const objects = values.filter(isJsonObject);
      // Columns and arguments were checked when the world was made.
      const isListed = values === rows && table !== MESSAGES;
      const name = isListed ? step : meant(step, [...new Set(objects.flatMap(Object.keys))]);
      values = objects.map((one) => own(one, name) ?? null);
      return name;
    });
    return { path: steps.join("."), values };
  };
  const filter = (fields: Partial<Row>, among: readonly Json[]): JsonObject => {
    const entries = Object.entries(fields).map(([field, wanted = null]) => {
      const { path, values } = follow(field, among);
      if (isJsonObject(wanted)) return [path, filter(wanted, values)];
      // Two people's names or addresses may be a letter apart.
      const isLabel =
        typeof wanted === "string" && /^[a-z_ -]+$/i.test(wanted) && !/name|code|(_i|I|^i)d$|^to$/.test(field);
      if (!isLabel) return [path, wanted];
      const seen = [...new Set(values)].filter((one) => typeof one === "string");
      return [path, meant(wanted, seen, among === rows ? field : undefined)];
    });
    return Object.fromEntries(entries);
  };
  const spelt: Measure = {
    ...measure,
    where: filter(where, rows),
    sum: sum && follow(sum, rows).path,
    per: [per].flat().map((field) => follow(field, rows).path),
  };
  return { spelt, slips };
}
