import { z } from "zod";
import { isJsonList, type Json, own } from "../../base/json.ts";
import { showValue, suggest } from "../../base/words.ts";
import { isEffectTable, SCHEMA } from "../../state/changeset.ts";
import { type Form, formsOf } from "../field-forms.ts";
import type { Rule } from "../rules.ts";
import type { Tables } from "../table.ts";

/** The first table, field, tool or value that a rule names and the world lacks. */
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
    const used = Object.entries(names.fields ?? {}).filter(([table]) => !isEffectTable(table) && table !== SCHEMA);
    const [first] = [
      ...lacking("tool", names.tools ?? [], tools),
      ...used.flatMap(([table, fields]) => {
        const shape = own(tables, table)?.row.shape;
        if (!shape) return lacking("table", [table], Object.keys(tables));
        return Object.keys(shape).length > 0 ? lacking(`field of ${table}`, fields, Object.keys(shape)) : [];
      }),
      ...(names.values ?? []).flatMap(({ table, field, spellings }) => {
        const forms = formsOf(own(own(tables, table)?.row.shape, field) ?? z.unknown());
        if (spellings.some((value) => value === null || forms.some((form) => fits(form, value)))) return [];
        const choices = forms.flatMap(choicesOf).map(String);
        return {
          problem: `rule "${name}" looks for ${showValue(spellings[0])} in ${table}.${field}, which never holds that`,
          hint:
            choices.length > 0
              ? suggest(String(spellings[0]), choices)
              : `Give one value of the type ${forms.flatMap(({ type = [] }) => type).join(" or ")}.`,
        };
      }),
    ];
    if (first) return first;
  }
  return undefined;
}

const choicesOf = (form: Form): unknown[] => form.enum ?? (form.const === undefined ? [] : [form.const]);

function fits(form: Form, value: Json): boolean {
  if (choicesOf(form).length > 0) return choicesOf(form).includes(value);
  const type = isJsonList(value) ? "array" : typeof value;
  return [form.type ?? type].flat().some((held) => (held === "integer" ? "number" : held) === type);
}
