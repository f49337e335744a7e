import { EndstateError } from "../base/errors.ts";
import { own, sameJson } from "../base/json.ts";
import { periodOf } from "../state/period.ts";
import { keyOf } from "../state/rows.ts";
import { type Effect, matchersIn, refsOf } from "../task/effect.ts";
import { isComparedByMeaning } from "../task/effect-values.ts";
import type { Task } from "../task/task.ts";
import type { RowReader } from "../world/db.ts";
import { shapesOf } from "../world/world.ts";
import { Comparer } from "./compare.ts";
import { fits } from "./values.ts";

/**
 * Refuses an expected update or delete that fits several starting rows and does not say how many of them must change.
 * Read as one, it would pass an agent that changed any of them, and fail one that changed them all.
 */
export async function refuseAmbiguous(
  { world, expect = [], uncounted }: Pick<Task, "world" | "expect" | "uncounted">,
  start: RowReader,
): Promise<void> {
  const comparer = new Comparer(shapesOf(world), [], new Map(), periodOf(world));
  for (const effects of expect) {
    for (const effect of effects) {
      const [place, table] = [uncounted?.get(effect), own(world.tables, effect.table)];
      if (place === undefined || !table || refsOf({ ...effect, with: {} }).length > 0) continue;
      const fitsAll = (values: Effect["where"], row: NonNullable<Effect["where"]>) =>
        Object.entries(values ?? {}).every(([field, value]) =>
          fits(value, own(row, field), comparer.rulesFor(effect, field)),
        );
      const plain = Object.entries(effect.where ?? {}).filter(
        ([field, value]) => typeof value !== "object" && !isComparedByMeaning(table, field, value),
      );
      const siblings = effects.filter((other) => other.table === effect.table && other.op !== "insert");
      const spokenFor = new Set(siblings.map(({ key }) => key));
      // A row that already has the values cannot be the one that gets them.
      const isFixed = effect.with && matchersIn(Object.values(effect.with)).length === 0;
      const rows = (await start.find(effect.table, Object.fromEntries(plain))).filter(
        (row) =>
          fitsAll(effect.where, row) &&
          !spokenFor.has(keyOf(row, table.key)) &&
          !(isFixed && fitsAll(effect.with, row)),
      );
      const alike = siblings.filter(({ key, where }) => key === undefined && sameJson(where, effect.where));
      if (rows.length <= alike.length) continue;

      const all = `times: ${rows.length - alike.length + 1}`;
      const what = effect.where ? "`where` fits" : `with no \`key\` or \`where\`, this ${effect.op} fits`;
      const message = `${place}: ${what} ${rows.length} rows of ${effect.table}, so it is ambiguous without \`times\`.`;
      throw new EndstateError("bad_task", message, {
        hint: `Add \`${all}\` if all of them must change, or \`times: 1\` if any one will do. For one row, give its \`key\`.`,
      });
    }
  }
}
