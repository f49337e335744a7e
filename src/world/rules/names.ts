import { z } from "zod";
import { isJsonList, isJsonObject, type Json, own } from "../../base/json.ts";
import { showValue, suggest } from "../../base/words.ts";
import { fixForEffectField, fixForEffectValue, hasOwnFields, type Senders } from "../effect-names.ts";
import { type Form, formsOf } from "../field-forms.ts";
import type { Rule } from "../rules.ts";
import type { Tables } from "../table.ts";
import type { ToolListing } from "../tool.ts";

/** What a world has to be named. */
export interface Named extends Senders {
  readonly tables: Tables;
  readonly listings: () => readonly ToolListing[];
  readonly toolNames: readonly string[];
}

/** The first table, field, tool, argument or value that a rule names and the world lacks. */
export function unknownRuleName(rules: readonly Rule[], world: Named) {
  const { tables } = world;
  for (const { name, names, kind } of rules) {
    const unknown = (what: string, given: string, hint: string | undefined) =>
      hint === undefined ? [] : [{ problem: `rule "${name}" names the unknown ${what} "${given}"`, hint }];
    const lacking = (what: string, named: readonly string[], known: readonly string[] | undefined) =>
      named.flatMap((given) =>
        unknown(what, given, !known || known.includes(given) ? undefined : suggest(given, known)),
      );
    const [first] = [
      ...lacking("tool", names.tools ?? [], world.toolNames),
      ...(names.args?.length ? (names.tools ?? []) : []).flatMap((tool) =>
        lacking(`argument of ${tool}`, (names.args ?? []).map(firstStep), argumentsOf(tool, world.listings())),
      ),
      ...Object.entries(names.fields ?? {}).flatMap(([table, fields]) => {
        if (hasOwnFields(table))
          return fields.flatMap((field) => unknown(`field of ${table}`, field, fixForEffectField(table, field, world)));
        const shape = own(tables, table)?.row.shape;
        if (!shape) return lacking("table", [table], Object.keys(tables));
        return Object.keys(shape).length > 0 ? lacking(`field of ${table}`, fields, Object.keys(shape)) : [];
      }),
      ...lacking(
        "field",
        (names.anyFields ?? []).map(firstStep),
        names.anyFields?.length ? fieldsOfAny(tables) : undefined,
      ),
      // A grant that is not in use does no harm.
      ...(names.values ?? []).flatMap(({ table, field, spellings: [value = null] }) =>
        unknown(field, String(value), fixForEffectValue(table, field, value, world, kind === "permissions")),
      ),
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

const firstStep = (path: string) => path.split(".")[0] ?? path;

/** Nothing if the tool may take any. */
export function argumentsOf(tool: string, listings: readonly ToolListing[]): string[] | undefined {
  const { properties, additionalProperties = false } = listings.find(({ name }) => name === tool)?.inputSchema ?? {};
  return isJsonObject(properties) && additionalProperties === false ? Object.keys(properties) : undefined;
}

function fieldsOfAny(tables: Tables): string[] | undefined {
  const all = Object.values(tables);
  return all.some((table) => table["~open"])
    ? undefined
    : [...new Set(all.flatMap(({ row }) => Object.keys(row.shape)))];
}

const choicesOf = (form: Form): unknown[] => form.enum ?? (form.const === undefined ? [] : [form.const]);

function fits(form: Form, value: Json): boolean {
  if (choicesOf(form).length > 0) return choicesOf(form).includes(value);
  const type = isJsonList(value) ? "array" : typeof value;
  return [form.type ?? type].flat().some((held) => (held === "integer" ? "number" : held) === type);
}
