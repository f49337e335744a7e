import { plural } from "../base/words.ts";
import { count, percent } from "../metrics/display.ts";
import type { GateAdvice } from "../metrics/gate-advice.ts";
import type { Summary } from "../metrics/summary.ts";
import { printable } from "./text.ts";

const MOST_RULES = 5;

/** What the gate did, as named figures. */
export function gateFigures({ gate, byWorld }: Summary): [name: string, text: string][] {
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
  const advised = gate.advice.map((advice): [string, string] => ["Gate: add", adviceText(advice, byWorld.length > 1)]);
  return [...figures, ...advised];
}

function adviceText({ world, kind, code, stops, task }: GateAdvice, namesWorld: boolean): string {
  const what =
    kind === "rule"
      ? "this rule, which blocks no passing trial of this run"
      : `each draft's own outcome, as for ${task}`;
  return printable(`${namesWorld ? `in ${world}, ` : ""}to stop ${count(stops)} more, ${what}: ${code}`);
}
