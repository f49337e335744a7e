// An outcome has as many mutants as values, so grading each in full would cost the square of its size. Most leave too
// few or too many rows for the effects, and that can be told from their own rows.
import { own } from "../../base/json.ts";
import { groupBy } from "../../base/maps.ts";
import { ChangeIndex, patternOf } from "../../grade/candidates.ts";
import { Comparer } from "../../grade/compare.ts";
import type { Period } from "../../state/period.ts";
import type { Effect } from "../../task/effect.ts";
import type { TableShapes } from "../../world/table.ts";
import type { Mutant } from "./mutants.ts";
import type { RightOutcome } from "./outcome.ts";

const kindOf = ({ op, table }: Pick<Effect, "op" | "table">) => `${op} ${table}`;

/** Gives a test that is true only of mutants which the matcher would fail. */
export async function failsByCounting(
  { parts, effects }: RightOutcome,
  allow: readonly Effect[],
  shapes: TableShapes,
  period: Period,
): Promise<(mutant: Mutant) => boolean> {
  // With no name bound, a reference fits any value.
  const comparer = new Comparer(shapes, allow, new Map(), period);
  const index = new ChangeIndex(parts.map(({ change }) => change));
  const domains = await index.domains(effects, comparer);
  const alike = new Map<Effect, number>();
  for (const group of groupBy(effects, (effect) => patternOf(effect, comparer)).values()) {
    for (const effect of group) alike.set(effect, group.length);
  }
  const [expected, allowed] = [groupBy(effects, kindOf), new Set(allow.map(kindOf))];

  return ({ part: { change, effect }, instead }) => {
    const shape = own(shapes, change.table);
    // A join table's rows may cancel out.
    if (!effect || shape?.link || shape?.ignored) return false;
    const domain = domains.get(effect);
    if (!domain) return false;
    const others = domain.rows.length - Number(index.has(domain, change));
    if (others + instead.filter((row) => comparer.matches(effect, row)).length < (alike.get(effect) ?? 0)) return true;
    const rows = index.rowsOf(effect).length - 1 + instead.length;
    return change.op === "insert" && !allowed.has(kindOf(change)) && rows > (expected.get(kindOf(change))?.length ?? 0);
  };
}
