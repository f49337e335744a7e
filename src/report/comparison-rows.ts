import { plural } from "../base/words.ts";
import type { ComparedFigure, Comparison } from "../metrics/compare.ts";
import { percent, points } from "../metrics/display.ts";

/** The table of a comparison, for the terminal and the page. Its first row is the heading, and has no figure. */
export function comparisonRows({
  tasks,
  k,
  passAt1,
  passAllK,
}: Comparison): { cells: string[]; figure?: ComparedFigure }[] {
  const row = (name: string, figure: ComparedFigure) => {
    const { before, after, difference, interval } = figure;
    const range = `${points(interval.low)} to ${points(interval.high)}`;
    return { figure, cells: [name, percent(before), percent(after), points(difference), range] };
  };
  return [
    { cells: [`${plural(tasks, "task")}, paired`, "before", "after", "points", "95% interval"] },
    ...(passAt1 ? [row("pass@1", passAt1)] : []),
    ...(k > 1 || !passAt1 ? [row(`pass^${k}`, passAllK)] : []),
  ];
}
