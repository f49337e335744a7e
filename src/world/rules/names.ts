import { own } from "../../base/json.ts";
import { suggest } from "../../base/words.ts";
import type { Rule } from "../rules.ts";
import type { Tables } from "../table.ts";

/** The first table, field or tool that a rule names and the world lacks. */
export function unknownRuleName(rules: readonly Rule[], tables: Tables, tools: readonly string[]) {
  for (const { name, names } of rules) {
    const lacking = (what: string, named: readonly string[], known: readonly string[]) =>
      named
        .filter((given) => !known.includes(given))
        .map((given) => ({
          problem: `rule "${name}" names the unknown ${what} "${given}"`,
          hint: suggest(given, known),
        }));
    // Messages and the other effects have no declared fields.
    const used = Object.entries(names.fields ?? {}).filter(([table]) => !/^\$(messages|handovers|schema)$/.test(table));
    const [first] = [
      ...lacking("tool", names.tools ?? [], tools),
      ...used.flatMap(([table, fields]) => {
        const shape = own(tables, table)?.row.shape;
        if (!shape) return lacking("table", [table], Object.keys(tables));
        return Object.keys(shape).length > 0 ? lacking(`field of ${table}`, fields, Object.keys(shape)) : [];
      }),
    ];
    if (first) return first;
  }
  return undefined;
}
