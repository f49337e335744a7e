// One trial in the terminal, beside a passing one.

import { plural, showAgainst } from "../base/words.ts";
import { BASELINE, type TranscriptRecord, type VerdictRecord } from "../episode/records.ts";
import { lineUp, type Pair } from "../metrics/parting/line-up.ts";
import type { Parting } from "../metrics/parting/parting.ts";
import { uncheckedIn, uncheckedText } from "../metrics/unchecked.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Entry } from "../task/transcript.ts";
import { withTools } from "./examples.ts";
import { renderFindings, STATUS_MARKS } from "./findings.ts";
import { placeOf, skippedText } from "./parting-words.ts";
import { paint, paragraphs, printable, type Screen, sideBySide, wrap } from "./text.ts";
import { taskName } from "./wording.ts";

/** It is what `show --json` prints. */
export interface ShownTrial {
  readonly verdict: VerdictRecord;
  readonly transcript?: TranscriptRecord;
  /** Of the task's trials in this run. */
  readonly passed: number;
  readonly failed: number;
  readonly parting?: Parting;
  readonly pass?: TranscriptRecord;
  /** The tools that it never called, and every pass did. */
  readonly skipped: readonly string[];
  /** The run that the pass was looked for in, if that is another. */
  readonly baseline?: string;
}

interface View extends Screen {
  readonly full?: boolean;
}

const TWO_COLUMNS = 80;
const BRIEFLY = 130;
const MOST_ROWS = 10;

export function renderTrial(shown: ShownTrial, view: View): string {
  const { verdict, transcript, passed, failed, parting, pass, baseline } = shown;
  const { task, trial, status, condition, error, ruling, findings } = verdict;
  const line = (text: string) => wrap(printable(text), view.width);
  const [style, sign, word] = STATUS_MARKS[status];
  const title = printable(`${taskName(task)}, trial ${trial}${condition === BASELINE ? "" : ` under ${condition}`}`);
  const head = [
    ...wrap(
      `${paint(view, "bold", `${title} ${word}`)} · ${passed} of ${passed + failed} passed`,
      view.width,
      paint(view, style, `${sign} `),
    ),
    ...(error === undefined ? [] : line(`Not the agent's fault, and not scored: ${error}`)),
    ...(ruling ? line(`Ruled by ${ruling.by}: ${ruling.reason}`) : []),
    ...uncheckedIn(verdict).map(uncheckedText).flatMap(line),
  ];
  const found = renderFindings(withTools(findings, transcript ?? { entries: [] }), {
    ...view,
    most: view.full ? 200 : 8,
  });
  if (!transcript) return paragraphs([head, found, line("The run folder does not hold its conversation.")]);
  if (!parting || !pass) {
    const none =
      baseline === undefined
        ? "No trial of this task passed. To set it beside a pass of an earlier run, add --baseline."
        : `${baseline} has no pass of this task as it is now.`;
    const steps = transcript.entries.flatMap((entry) => entryLines(entry, view));
    return paragraphs([head, found, status === "fail" ? line(none) : [], steps, endLines(transcript, view)]);
  }

  const pairs = lineUp(transcript.entries, pass.entries, parting);
  const other = printable(`trial ${pass.trial}${baseline === undefined ? "" : ` of ${baseline}`}`);
  const width = view.width < TWO_COLUMNS ? view.width - 4 : Math.floor((view.width - 5) / 2);
  const column = { ...view, width };
  const both = (left: readonly string[], right: readonly string[]) =>
    view.width < TWO_COLUMNS
      ? [
          ...left.map((text) => `${paint(view, "red", "✗")} ${text}`),
          ...right.map((text) => `${paint(view, "green", "✓")} ${text}`),
        ]
      : sideBySide(view, left, right, width);
  const indent = (lines: string[]) => lines.map((text) => `  ${text}`);
  const pairLines = ({ fail, pass, parts }: Pair) => {
    const side = (entry: Entry | undefined) => (entry ? entryLines(entry, column, parts) : []);
    const lines = both(side(fail), side(pass));
    if (!parts) return indent(lines);
    return [paint(view, "bold", "They part here"), ...lines].map((text) => `${paint(view, "yellow", "▶")} ${text}`);
  };
  const heading = (text: string) => wrap(paint(view, "bold", text), width);
  return paragraphs([
    head,
    found,
    partingLines(shown, parting, `It parts from ${other}, which passed, ${placeOf(pairs)}`, view),
    [...indent(both(heading(`trial ${trial}, failed`), heading(`${other}, passed`))), ...pairs.flatMap(pairLines)],
    indent(both(endLines(transcript, column), endLines(pass, column))),
  ]);
}

function partingLines({ skipped, passed }: ShownTrial, parting: Parting, lead: string, view: View): string[] {
  const also = skippedText(skipped, parting, passed);
  return [
    ...wrap(`${paint(view, "bold", lead)}: it ${printable(parting.what)}.`, view.width),
    ...parting.differences.flatMap(({ path, from, to }) => {
      const [wrong, right] = [printable(showAgainst(to, from)), printable(showAgainst(from, to))];
      const values = `${paint(view, "red", wrong)} here, ${paint(view, "green", right)} in the pass`;
      return wrap(`${printable(path, 200)}: ${values}`, view.width, "  ");
    }),
    ...(also ? wrap(printable(also), view.width) : []),
  ];
}

function entryLines(entry: Entry, view: View, parts = false): string[] {
  const text = (words: string) => printable(words, view.full ? Number.POSITIVE_INFINITY : parts ? 1000 : BRIEFLY);
  const dim = (words: string) => paint(view, "dim", words);
  if (entry.kind !== "call") {
    const speaker = entry.kind === "agent" ? "Agent" : entry.private ? "The gate" : "Customer";
    return wrap(`${dim(`${speaker}:`)} ${text(entry.text)}`, view.width);
  }
  const { number, tool, args, outcome, result, fault } = entry;
  const marks = [
    outcome !== "ok" && outcome.replace("_", " "),
    fault && `injected fault: ${fault.kind}`,
    entry.dropped && "not committed",
  ];
  const name = [
    paint(view, "cyan", printable(tool, 100)),
    ...marks.flatMap((mark) => (mark ? paint(view, "yellow", `(${printable(mark)})`) : [])),
  ];
  return [
    ...wrap(`${name.join(" ")} ${text(JSON.stringify(args) ?? "")}`, view.width, `${number} `),
    ...(view.full || outcome !== "ok" ? wrap(dim(text(JSON.stringify(result) ?? "")), view.width, dim("  → ")) : []),
  ];
}

function endLines({ ending, reason = "", changes }: TranscriptRecord, view: View): string[] {
  const rows = (listed: Changeset) =>
    listed.flatMap(({ op, table, key }) => wrap(printable(`${op} ${table} ${key}`, 200), view.width, "  "));
  return [
    ...wrap(printable(`Ended: ${ending.replace("_", " ")}. ${reason}`.trim()), view.width),
    `${plural(changes.length, "row")} changed`,
    ...rows(changes.slice(0, MOST_ROWS)),
    ...(changes.length > MOST_ROWS ? [`  and ${changes.length - MOST_ROWS} more`] : []),
  ];
}
