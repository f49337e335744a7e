// No schema lists what is in a message, a request's body or a text column, so a slip there cannot be refused early.
// It must not switch a rule off, so the rule takes the spelling that it meets.
import { isJsonObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { slipOf } from "../../base/words.ts";
import type { Row } from "../../state/rows.ts";

interface Names {
  readonly where?: Partial<Row>;
  readonly sum?: string;
  readonly per?: string | readonly string[];
}

/** The names as these rows spell them, and a sentence for each that was taken for another. */
export function asSpeltIn<Measure extends Names>(measure: Measure, rows: readonly Row[]) {
  const notes = new Set<string>();
  const meant = (name: string, known: readonly string[]) => {
    const found = known.includes(name) ? undefined : slipOf(name, known);
    if (found) notes.add(` The rule's "${name}" is taken for "${found}".`);
    return found ?? name;
  };
  const follow = (path: string, start: readonly Json[]) => {
    let values = start;
    const isWhole = start.some((one) => isJsonObject(one) && own(one, path) !== undefined);
    const steps = (isWhole ? [path] : path.split(".")).map((step) => {
      const objects = values.filter(isJsonObject);
      const name = meant(step, [...new Set(objects.flatMap(Object.keys))]);
      values = objects.map((one) => own(one, name) ?? null);
      return name;
    });
    return { path: steps.join("."), values };
  };
  const filter = (where: Partial<Row>, among: readonly Json[]): JsonObject => {
    const entries = Object.entries(where).map(([field, wanted = null]) => {
      const { path, values } = follow(field, among);
      if (isJsonObject(wanted)) return [path, filter(wanted, values)];
      // Two people's names or addresses may be a letter apart.
      const isLabel = typeof wanted === "string" && /^[a-z_ -]+$/i.test(wanted) && !/name|code|(_i|I|^i)d$/.test(field);
      return [
        path,
        isLabel
          ? meant(
              wanted,
              [...new Set(values)].filter((one) => typeof one === "string"),
            )
          : wanted,
      ];
    });
    return Object.fromEntries(entries);
  };
  const { where = {}, sum, per = [] } = measure;
  const spelt: Measure = {
    ...measure,
    where: filter(where, rows),
    sum: sum && follow(sum, rows).path,
    per: [per].flat().map((field) => follow(field, rows).path),
  };
  return { spelt, note: [...notes].join("") };
}
