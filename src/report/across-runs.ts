import { plural } from "../base/words.ts";
import type { ComparedFigure, ComparedRun, Comparison } from "../metrics/compare.ts";
import { dollars, percent, points } from "../metrics/display.ts";
import type { Frontier } from "../metrics/frontier.ts";
import type { Outcomes, TaskPair } from "../metrics/regression.ts";
import type { Summary } from "../metrics/summary.ts";
import { columns, paint, paragraphs, printable, type Screen, type Style, wrap } from "./text.ts";
import { actorLabel, scoreText } from "./wording.ts";

const MOST_TASKS = 10;

export function renderComparison(comparison: Comparison, screen: Screen): string {
  const { before, after, tasks, k, passAt1, passAllK, regression } = comparison;
  const line = (text: string, lead = "") => wrap(text, screen.width, lead);
  const who = ({ folder, agent, k, stateOnly }: ComparedRun) =>
    `${printable(folder)} · ${actorLabel(agent)} · k = ${k}${stateOnly ? " · state-only" : ""}`;
  const row = (name: string, figure: ComparedFigure) => [
    name,
    percent(figure.before),
    percent(figure.after),
    points(figure.difference),
    `${points(figure.interval.low)} to ${points(figure.interval.high)}`,
    figure.real ? "real" : figure.difference === 0 ? "none" : "unsure",
  ];
  const moved = (title: string, style: Style, pairs: readonly TaskPair[]) => {
    const record = ({ passed, failed }: Outcomes) => `${passed} of ${passed + failed}`;
    const rows = pairs
      .slice(0, MOST_TASKS)
      .map((pair) => [printable(pair.id, 200), record(pair.before), record(pair.after)]);
    const more = pairs.length > MOST_TASKS ? [`  and ${pairs.length - MOST_TASKS} more; --json lists them all`] : [];
    const table = columns(screen, [["task", "before", "after"], ...rows]);
    return pairs.length === 0
      ? []
      : [...line(paint(screen, style, `${plural(pairs.length, "task")} ${title}`)), ...table, ...more];
  };
  const narrowly = "On these very tasks, though, some results fell by more than a rerun explains.";
  const headline = passAt1 ?? passAllK;
  const worseHere = regression.regressed && !(headline.real && headline.difference < 0);
  return paragraphs([
    [...line(who(before), "before  "), ...line(who(after), "after   ")],
    columns(screen, [
      [`${plural(tasks, "task")}, paired`, "before", "after", "points", "95% interval", "difference"],
      ...(passAt1 ? [row("pass@1", passAt1)] : []),
      ...(k > 1 || !passAt1 ? [row(`pass^${k}`, passAllK)] : []),
    ]),
    [...line(paint(screen, "bold", comparison.sentence)), ...(worseHere ? line(narrowly) : [])],
    moved("broke: passed every time before, and no longer", "red", comparison.broke),
    moved("mended: now passed every time", "green", comparison.mended),
    moved("got worse", "red", comparison.worse),
    moved("got better", "green", comparison.better),
    [...leftOutNotes(comparison), ...comparison.caveats].flatMap((note) =>
      line(paint(screen, "yellow", printable(note))),
    ),
  ]);
}

export function leftOutNotes({ leftOut }: Comparison): string[] {
  const reasons = [
    [leftOut.onlyBefore, "only in the run before"],
    [leftOut.onlyAfter, "only in the run after"],
    [leftOut.changed, "whose content changed"],
    [leftOut.ungraded, "not graded in both"],
  ] as const;
  return reasons.flatMap(([ids, why]) => {
    const names = `${ids.slice(0, 3).join(", ")}${ids.length > 3 ? ", …" : ""}`;
    return ids.length === 0 ? [] : `Left out: ${plural(ids.length, "task")} ${why} (${names}).`;
  });
}

/** A row for each run, cheapest first, under a heading. */
export function frontierRows({ k, points }: Frontier, runs: readonly Summary[]): string[][] {
  const rows = runs.flatMap((run, at) => {
    const point = points[at];
    if (!point) return [];
    const cells = [
      `${printable(run.folder, 200)} · ${actorLabel(run.agent)}${run.stateOnly ? " · state-only" : ""}`,
      scoreText(run, "passAt1"),
      ...(k > 1 ? [percent(point.reliability)] : []),
      dollars(point.costPerTrial),
      point.leftOut ?? (point.onFrontier ? "yes" : "no"),
    ];
    return { cells, cost: point.costPerTrial ?? Number.MAX_VALUE };
  });
  const heading = ["run", "pass@1", ...(k > 1 ? [`pass^${k}`] : []), "cost a trial", "on the frontier"];
  return [heading, ...rows.sort((a, b) => a.cost - b.cost).map(({ cells }) => cells)];
}

export function renderFrontier(frontier: Frontier, runs: readonly Summary[], screen: Screen): string {
  const title = paint(screen, "bold", "Cost against reliability");
  return paragraphs([[title, ...columns(screen, frontierRows(frontier, runs))]]);
}
