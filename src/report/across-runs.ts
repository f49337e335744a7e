import { plural } from "../base/words.ts";
import { BASELINE } from "../episode/records.ts";
import type { ComparedFigure, ComparedRun, Comparison } from "../metrics/compare.ts";
import { dollars, percent } from "../metrics/display.ts";
import type { Frontier } from "../metrics/frontier.ts";
import type { Outcomes, TaskPair } from "../metrics/regression.ts";
import type { Summary } from "../metrics/summary.ts";
import { uncheckedText } from "../metrics/unchecked.ts";
import { comparisonRows } from "./comparison-rows.ts";
import { columns, paint, paragraphs, printable, type Screen, type Style, wrap, wrapItems } from "./text.ts";
import { actorLabel, caveats, scoreText } from "./wording.ts";

export function renderComparison(comparison: Comparison, screen: Screen): string {
  const { before, after } = comparison;
  const line = (text: string, lead = "") => wrap(text, screen.width, lead);
  const who = ({ folder, agent, k, stateOnly }: ComparedRun) =>
    `${printable(folder)} · ${actorLabel(agent)} · k = ${k}${stateOnly ? " · state-only" : ""}`;
  const judged = ({ real, difference }: ComparedFigure) => (real ? "real" : difference === 0 ? "none" : "unsure");
  const figures = comparisonRows(comparison).map(({ cells, figure }) => [
    ...cells,
    figure ? judged(figure) : "difference",
  ]);
  const moved = (title: string, style: Style, pairs: readonly TaskPair[], most = 10) => {
    const record = ({ passed, failed }: Outcomes) => `${passed} of ${passed + failed}`;
    const rows = pairs.slice(0, most).map((pair) => [printable(pair.id, 200), record(pair.before), record(pair.after)]);
    const more = pairs.length > most ? [`  and ${pairs.length - most} more; --json lists them all`] : [];
    const table = columns(screen, [["task", "before", "after"], ...rows]);
    return pairs.length === 0
      ? []
      : [...line(paint(screen, style, `${plural(pairs.length, "task")} ${title}`)), ...table, ...more];
  };
  return paragraphs([
    [...wrapItems(who(before), screen.width, "before  "), ...wrapItems(who(after), screen.width, "after   ")],
    columns(screen, figures),
    [...line(paint(screen, "bold", comparison.sentence)), ...rerunNotes(comparison).flatMap((note) => line(note))],
    comparisonNotes(comparison).flatMap((note) => line(paint(screen, "yellow", printable(note)))),
    moved("broke: passed every time before, and no longer", "red", comparison.broke),
    moved("fixed: now passed every time", "green", comparison.mended),
    moved("got worse", "red", comparison.worse, 5),
    moved("got better", "green", comparison.better, 5),
  ]);
}

/** The sentence is about tasks like these. This is about these very tasks, which are listed next. */
function rerunNotes({ regression, passAt1, passAllK, broke, worse }: Comparison): string[] {
  if (regression.tasks.length > 0) {
    const names = printable(regression.tasks.slice(0, 3).join(", "), 300) + (regression.tasks.length > 3 ? ", …" : "");
    return [`${plural(regression.tasks.length, "task")} fell by more than a rerun explains: ${names}`];
  }
  const { real, difference } = passAt1 ?? passAllK;
  if (real && difference < 0) return [];
  if (regression.regressed) return ["Taken together, though, these very tasks fell by more than a rerun explains."];
  return broke.length + worse.length > 0 ? ["Tasks also move by luck, and none fell by more than a rerun might."] : [];
}

export function comparisonNotes(comparison: Comparison): string[] {
  const { leftOut, uncompared, before, after } = comparison;
  const reasons = [
    [leftOut.onlyBefore, "only in the run before"],
    [leftOut.onlyAfter, "only in the run after"],
    [leftOut.changed, "whose content changed"],
    [leftOut.ungraded, "not graded in both"],
  ] as const;
  const left = reasons.flatMap(([ids, why]) => {
    const names = `${ids.slice(0, 3).join(", ")}${ids.length > 3 ? ", …" : ""}`;
    return ids.length === 0 ? [] : `Left out: ${plural(ids.length, "task")} ${why} (${names}).`;
  });
  return [
    ...left,
    ...uncompared.map(uncheckedText),
    ...comparison.caveats,
    ...caveats(before).map((text) => `Before: ${text}`),
    ...caveats(after).map((text) => `After: ${text}`),
  ];
}

/** A row for each run, cheapest first, under a heading. */
export function frontierRows({ k, points }: Frontier, runs: readonly Summary[]): string[][] {
  const priced = points.some(({ costPerTrial }) => costPerTrial !== null);
  const rows = runs.flatMap((run, at) => {
    const point = points[at];
    if (!point) return [];
    const marks = [
      ...(run.stateOnly ? ["state-only"] : []),
      ...(run.condition === BASELINE ? [] : [`under ${printable(run.condition)}`]),
      ...(!priced && point.leftOut === "other tasks" ? [point.leftOut] : []),
    ];
    const place = point.leftOut ?? (point.onFrontier ? "yes" : "no");
    const cells = [
      [printable(run.folder, 200), actorLabel(run.agent), ...marks].join(" · "),
      scoreText(run, "passAt1"),
      ...(k > 1 ? [percent(point.reliability)] : []),
      ...(priced ? [dollars(point.costPerTrial), place] : []),
    ];
    return { cells, cost: point.costPerTrial ?? Number.MAX_VALUE };
  });
  const heading = [
    "run",
    "pass@1",
    ...(k > 1 ? [`pass^${k}`] : []),
    ...(priced ? ["cost a trial", "on the frontier"] : []),
  ];
  return [heading, ...rows.sort((a, b) => a.cost - b.cost).map(({ cells }) => cells)];
}

export function renderFrontier(frontier: Frontier, runs: readonly Summary[], screen: Screen): string {
  const title = paint(screen, "bold", "Cost against reliability");
  return paragraphs([
    [title, ...columns(screen, frontierRows(frontier, runs)), ...wrap(frontierNote(frontier), screen.width, "  ")],
  ]);
}

export function frontierNote({ points }: Frontier): string {
  return points.some(({ costPerTrial }) => costPerTrial !== null)
    ? "A run is on the frontier unless another is as cheap and as reliable, and better at one of the two."
    : "No run has a known cost, so there is no frontier.";
}
