import { plural } from "../base/words.ts";
import { count, percent } from "../metrics/display.ts";
import type { GateCounts } from "../metrics/gate.ts";
import { printable } from "./text.ts";

const MOST_RULES = 5;

/** What the gate did, as named figures. */
export function gateFigures(gate: GateCounts | null): [name: string, text: string][] {
  if (!gate) return [];
  const { stopped, letThrough, mended, blocked, held, passed, byRule } = gate;
  const [bad, good] = [stopped + letThrough, blocked + held + passed];
  const share = bad > 0 ? ` (${percent(letThrough / bad)})` : "";
  const parts = [
    `of ${plural(bad, "failure")}, stopped ${count(stopped)} and let through ${count(letThrough)}${share}`,
    `of ${plural(good, "good trial")}, blocked ${count(blocked)} and held ${count(held)} for review`,
    `${count(mended)} fixed after a rejection`,
  ];
  const strict = Object.entries(byRule)
    .filter(([, trials]) => trials.good > 0)
    .sort(([a, first], [b, second]) => second.good - first.good || (a < b ? -1 : 1))
    .map(([rule, trials]) => `${printable(rule, 80)} objected to ${plural(trials.good, "good trial")}`);
  const more = strict.length > MOST_RULES ? [`and ${strict.length - MOST_RULES} more`] : [];
  const figures: [string, string][] = [["Gate", parts.join(" · ")]];
  if (strict.length > 0) figures.push(["Gate's rules", [...strict.slice(0, MOST_RULES), ...more].join(" · ")]);
  return figures;
}
