// A name that is nowhere to be seen, beside one that is spelt nearly so, may be a slip or another name. Neither is
// guessed: where it would change the verdict, the check counts as not made.
import { isJsonObject, type Json, own } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import { slipOf } from "../base/words.ts";
import { type Changeset, isEffectTable, MESSAGES } from "../state/changeset.ts";
import type { Unchecked } from "../state/unchecked.ts";
import { type Effect, type Expectation, isMatcher } from "../task/effect.ts";
import type { ReadonlyDb } from "../world/db.ts";
import { formsOf } from "../world/field-forms.ts";
import type { Slip } from "../world/rules.ts";
import { isInCode } from "../world/sending.ts";
import { shapesOf, type World } from "../world/world.ts";
import { Comparer } from "./compare.ts";
import { fits } from "./values.ts";

/** The check that `--allow-unchecked` turns off. */
export const SPELLING = "spelling";

export const ifMeant = (slips: readonly Slip[]) =>
  `if ${[...new Set(slips.map(({ name, near }) => `its "${name}" stands for "${near}"`))].join(" and ")}`;

/** Whether the tools' code, a schema or a stored row shows that the rule's own name is real. */
export async function isRealName({ name, column }: Slip, world: World, db: ReadonlyDb): Promise<boolean> {
  if (isInCode(name, world.tools)) return true;
  if (!column || column.table === MESSAGES) return false;
  const { table, field } = column;
  // The other values of effects were checked when the world was made.
  if (isEffectTable(table)) return !field.includes(".");
  const declared = own(world.tables, table);
  const schema = own(declared?.row.shape, field);
  if (own(declared?.["~stored"], field)?.traits.labels) return true;
  if (schema && formsOf(schema).some((form) => form.enum?.includes(name) || form.const === name)) return true;
  return ((await own(db, table)?.find({ [field]: name }, { limit: 1 }))?.length ?? 0) > 0;
}

/** Under `not`, a field that is never there passes whatever was written. */
export function doubtfulNegations({ anyOf, period }: Expectation, changes: Changeset, world: World): Unchecked[] {
  const comparer = new Comparer(shapesOf(world), [], new Map(), period);
  const byTable = groupBy(changes, ({ table }) => table);
  const objectsAt = new Map<string, Map<string, Json[]>>();
  /** The values of each field of the objects at this path in a table's rows. */
  const fieldsAt = (table: string, path: readonly string[]) =>
    cached(objectsAt, JSON.stringify([table, path]), () => {
      const rows = (byTable.get(table) ?? []).flatMap(({ before, after }): Json[] => [before ?? null, after ?? null]);
      const inner = (value: Json, step: string) => (isJsonObject(value) ? (own(value, step) ?? null) : null);
      const entries = rows
        .map((row) => path.reduce(inner, row))
        .filter(isJsonObject)
        .flatMap(Object.entries<Json>);
      return new Map([...groupBy(entries, ([name]) => name)].map(([name, all]) => [name, all.map(([, one]) => one)]));
    });
  const doubts = new Map<string, Slip | undefined>();
  const visit = (effect: Effect, patterns: Json | undefined, path: readonly string[]): void => {
    if (isMatcher(patterns)) visit(effect, patterns.contains, path);
    if (isMatcher(patterns) || !isJsonObject(patterns)) return;
    for (const [name, pattern] of Object.entries(patterns)) {
      visit(effect, pattern, [...path, name]);
      if (!isMatcher(pattern) || pattern.not === undefined || (path.length === 0 && !isEffectTable(effect.table)))
        continue;
      cached(doubts, JSON.stringify([effect.table, path, name, pattern]), () => {
        const fields = fieldsAt(effect.table, path);
        const unnamed = [...fields.keys()].filter((one) => !Object.hasOwn(patterns, one));
        const near = fields.has(name) || isInCode(name, world.tools) ? undefined : slipOf(name, unnamed);
        const rules = comparer.rulesFor(effect, path[0] ?? name);
        return near && fields.get(near)?.some((value) => !fits(pattern, value, rules)) ? { name, near } : undefined;
      });
    }
  };
  for (const effect of anyOf.flat()) visit(effect, effect.with, []);
  return [...doubts.values()].flatMap((slip) =>
    slip ? { check: SPELLING, reason: `a \`not\` of the task fails ${ifMeant([slip])}` } : [],
  );
}
