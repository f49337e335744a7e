import { plural } from "../base/words.ts";
import { groupBy } from "../metrics/arithmetic.ts";
import { FAILURE_CLASSES } from "../metrics/causes.ts";
import type { RequirementResult } from "../metrics/require.ts";
import type { Summary } from "../metrics/summary.ts";
import type { Run } from "../run/read.ts";
import { type Example, worstExamples } from "./examples.ts";
import { renderFindings } from "./findings.ts";
import { columns, pad, paint, paragraphs, printable, type Screen, wrap } from "./text.ts";
import * as words from "./wording.ts";

export interface RunView extends Screen {
  /** Picks the failing tasks to show before the worst ones. */
  readonly show?: (taskId: string) => boolean;
  /** Everything, and not only what fits on one screen. */
  readonly full?: boolean;
}

/** The summary that ends a run. */
export async function renderRun(run: Run, summary: Summary, view: RunView): Promise<string> {
  const { width, full, show } = view;
  const examples = await worstExamples(run, summary, { most: full ? 5 : 3, first: show });
  const lines = (texts: readonly string[], lead = "") => texts.flatMap((text) => wrap(text, width, lead));
  const table = (heading: string, groups: Summary["byWorld"]) =>
    columns(view, words.groupRows(heading, groups, summary.k));
  const further = full || summary.profile ? words.furtherFigures(summary) : [];
  return paragraphs([
    lines([paint(view, "bold", words.runTitle(summary)), words.whoRan(summary)]),
    errorLines(summary, view),
    [...headlineLines(summary, view), ...lines(words.scoreNotes(summary, run.suite), "  ")],
    summary.byWorld.length > 1 ? table("world", summary.byWorld) : [],
    full && summary.byTag.length > 0 ? table("tag", summary.byTag) : [],
    failureLines(summary, view),
    signatureLines(summary, view),
    profileLines(summary, view),
    further.flatMap(([name, text]) => wrap(text, width, paint(view, "bold", pad(name, 14)))),
    lines(words.costLines(summary)),
    ...examples.map((example) => exampleLines(example, view)),
  ]);
}

export function renderRequirements(results: readonly RequirementResult[], screen: Screen): string {
  const lines = results.flatMap(({ requirement, met, found }) => {
    const mark = met ? paint(screen, "green", "✓ met    ") : paint(screen, "red", "✗ missed ");
    return wrap(printable(`${requirement}: ${found}`), screen.width, mark);
  });
  return lines.map((line) => `${line}\n`).join("");
}

function errorLines(summary: Summary, view: RunView): string[] {
  const note = words.incompleteNote(summary);
  if (note === undefined) return [];
  const causes = summary.errorCauses.slice(0, view.full ? 10 : 3);
  const others = summary.errorCauses.length - causes.length;
  return [
    ...wrap(paint(view, "yellow", note), view.width),
    ...causes.flatMap(({ cause, trials }) => wrap(printable(cause, 240), view.width, `  ${trials} × `)),
    ...(others > 0 ? [`  and ${plural(others, "other cause")}`] : []),
    ...wrap("Errors are not the agent's fault. To finish, run the same command with --resume.", view.width, "  "),
  ];
}

function headlineLines(summary: Summary, view: RunView): string[] {
  const rows = words.headlineRows(summary).map((row) => ({ ...row, score: words.scoreText(summary, row.name) }));
  const widest = (texts: string[]) => Math.max(...texts.map(({ length }) => length));
  const [labelWidth, scoreWidth] = [widest(rows.map(({ label }) => label)), widest(rows.map(({ score }) => score))];
  const room = view.width - labelWidth - scoreWidth - widest(rows.map(({ meaning }) => meaning)) - 8;
  const barWidth = room < 8 || summary.graded === 0 ? 0 : Math.min(20, room);
  return rows
    .flatMap(({ label, name, score, meaning }) => {
      const { low = 0, high = 0 } = summary.bounds[name] ?? {};
      const [sure, possible] = [Math.round(low * barWidth), Math.round(high * barWidth)];
      const bar = paint(view, "green", "█".repeat(sure)) + paint(view, "yellow", "▒".repeat(possible - sure));
      const drawn = summary.bounds[name]
        ? bar + paint(view, "dim", "░".repeat(barWidth - possible))
        : " ".repeat(barWidth);
      const lead = [pad(label, labelWidth), drawn, paint(view, "bold", pad(score, scoreWidth, "right"))];
      return wrap(summary[name] === null ? "" : meaning, view.width, `  ${lead.filter(Boolean).join("  ")} `);
    })
    .map((line) => line.trimEnd());
}

function failureLines(summary: Summary, view: RunView): string[] {
  if (summary.failed === 0) {
    const claims = `No trial failed, but the agent made a false claim in ${plural(summary.falseClaims, "trial")}.`;
    return summary.falseClaims > 0 ? wrap(claims, view.width) : [];
  }
  const shares = words.failureShares(summary);
  return [...wrap(words.failuresLead(summary), view.width), ...(shares ? wrap(shares, view.width, "  ") : [])];
}

function signatureLines({ signatures, byCondition }: Summary, view: RunView): string[] {
  // On the short screen the examples tell of wrong end states. Nothing else there would tell of the other causes.
  const untold = (kind: string) => byCondition.length > 1 || kind === "blind_retry" || kind === "beyond_authority";
  const most = view.full ? 8 : 3;
  const byClass = groupBy(signatures, (signature) => [signature.class]);
  return Object.entries(FAILURE_CLASSES).flatMap(([kind, { title, mend }]) => {
    const found = byClass.get(kind);
    if (!found || !(view.full || untold(kind))) return [];
    return [
      paint(view, "bold", title),
      ...found.slice(0, most).flatMap((signature) => wrap(words.signatureLine(signature), view.width, "  ")),
      ...(found.length > most ? [`  and ${plural(found.length - most, "other signature")}`] : []),
      ...wrap(paint(view, "dim", mend), view.width, paint(view, "dim", "  To mend: ")),
    ];
  });
}

function profileLines({ profile }: Summary, view: RunView): string[] {
  if (!profile) return [];
  const rows = words.profileRows(profile).flatMap(([name, score, parts]) => {
    const lead = `  ${pad(name, 16)}${pad(score, 21)}`;
    return view.width >= 70 ? wrap(parts, view.width, lead) : [lead.trimEnd(), ...wrap(parts, view.width, "    ")];
  });
  return [`${paint(view, "bold", "Reliability profile")} (0 to 1, 95% interval)`, ...rows];
}

const SIDE_BY_SIDE = 90;
const MOST_FINDINGS = 3;

/** What was claimed on the left, and the evidence on the right. */
function exampleLines({ task, record, asked, said, findings }: Example, view: RunView): string[] {
  const dim = (text: string) => paint(view, "dim", text);
  const title = `${paint(view, "bold", printable(task.id, 200))}  ${record}`;
  const heading = [
    ...wrap(title, view.width, paint(view, "red", "✗ ")),
    ...(asked ? wrap(`“${asked}”`, view.width, dim("  Customer  ")) : []),
  ];
  const claim = (width: number) =>
    wrap(said ? paint(view, "cyan", `“${said}”`) : "(nothing)", width, dim("  Agent     "));
  const evidence = (width: number) => renderFindings(findings, { ...view, width, most: view.full ? 8 : MOST_FINDINGS });
  if (view.width < SIDE_BY_SIDE) {
    const below = evidence(view.width - 12).map((line, at) => dim(pad(at === 0 ? "  Found" : "", 12)) + line);
    return [...heading, ...claim(view.width), ...below];
  }
  const leftWidth = Math.floor(view.width * 0.42);
  const [left, right] = [claim(leftWidth), evidence(view.width - leftWidth - 3)];
  const rows = Array.from({ length: Math.max(left.length, right.length) }, (_, at) =>
    `${pad(left[at] ?? "", leftWidth)} ${dim("│")} ${right[at] ?? ""}`.trimEnd(),
  );
  return [...heading, ...rows];
}
