import { groupBy } from "../base/maps.ts";
import { plural } from "../base/words.ts";
import { FAILURE_CLASSES } from "../metrics/causes.ts";
import type { RequirementResult } from "../metrics/check-requirements.ts";
import { SkippedTools } from "../metrics/parting/groups.ts";
import type { Summary } from "../metrics/summary.ts";
import type { Run } from "../run/read.ts";
import { type Example, worstExamples } from "./examples.ts";
import { renderFindings } from "./findings.ts";
import { groupText } from "./parting-words.ts";
import { curveRows, tagTables } from "./tables.ts";
import { columns, pad, paint, paragraphs, printable, type Screen, sideBySide, wrap, wrapItems } from "./text.ts";
import * as words from "./wording.ts";

export interface RunView extends Screen {
  /** Picks the failing tasks to show before the worst ones. */
  readonly show?: (taskId: string) => boolean;
  /** Everything, and not only what fits on one screen. */
  readonly full?: boolean;
}

/** The summary that ends a run. */
export async function renderRun(run: Run, summary: Summary, view: RunView): Promise<string> {
  const { width, show } = view;
  const examples = await worstExamples(run, summary, { most: examplesFor(summary, view), first: show, varied: true });
  const lines = (texts: readonly string[], lead = "") => texts.flatMap((text) => wrapItems(text, width, lead));
  const tables = summary.graded === 0 ? [] : tableLines(summary, view);
  return paragraphs([
    [...wrap(paint(view, "bold", words.runTitle(summary)), width), ...lines([words.whoRan(summary)])],
    errorLines(summary, view),
    summary.graded === 0 ? [] : [...headlineLines(summary, view), ...lines(words.scoreNotes(summary, run.suite), "  ")],
    words.caveats(summary).flatMap((text) => wrap(paint(view, "yellow", text), width)),
    ...tables,
    failureLines(summary, view),
    ...signatureLines(summary, view),
    view.full ? await skippedLines(run, summary, view) : [],
    profileLines(summary, view),
    furtherLines(summary, view),
    lines(words.costLines(summary)),
    ...examples.map((example) => exampleLines(example, view)),
  ]);
}

/** All that were picked. Fewer others follow those, so that the figures above them stay on the screen. */
function examplesFor({ byTask }: Summary, { full, show }: RunView): number {
  const picked = byTask.filter(({ id, failed }) => failed > 0 && show?.(id)).length;
  const usual = picked > 0 ? 2 : 3;
  return Math.max(Math.min(picked, MOST_PICKED), full ? 5 : usual);
}

const MOST_PICKED = 20;

function tableLines(summary: Summary, view: RunView): string[][] {
  const { byWorld, k } = summary;
  const worlds = byWorld.length > 1 ? [columns(view, words.groupRows("world", byWorld, k))] : [];
  if (!view.full) return worlds;
  const tags = tagTables(summary).map(({ rows, more }) => [
    ...columns(view, rows),
    ...(more ? wrap(more, view.width, "  ") : []),
  ]);
  return [columns(view, curveRows(summary)), ...worlds, ...tags];
}

const MOST_RULINGS = 10;

function furtherLines(summary: Summary, view: RunView): string[] {
  const figures = words
    .furtherFigures(summary)
    .filter(([name]) => view.full || summary.profile || /^(Rulings|Gate)/.test(name));
  const rulings = view.full ? (summary.agreement?.byTrial ?? []) : [];
  return [
    ...figures.flatMap(([name, text]) => wrapItems(text, view.width, paint(view, "bold", pad(name, 14)))),
    ...rulings.slice(-MOST_RULINGS).flatMap((ruling) => wrap(words.rulingLine(ruling), view.width, "  • ")),
    ...(rulings.length > MOST_RULINGS ? [`  and ${rulings.length - MOST_RULINGS} earlier; --json lists them all`] : []),
  ];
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
  const blameless = causes.length > 0 ? "Errors are not the agent's fault. " : "";
  return [
    ...wrap(paint(view, "yellow", note), view.width),
    ...causes.flatMap(({ cause, trials }) => wrap(printable(cause, 240), view.width, `  ${trials} × `)),
    ...(others > 0 ? [`  and ${plural(others, "other cause")}`] : []),
    ...wrap(`${blameless}To finish, repeat the run's command with --resume.`, view.width, "  "),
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
  return [...wrap(words.failuresLead(summary), view.width), ...(shares ? wrapItems(shares, view.width, "  ") : [])];
}

function signatureLines({ signatures, byCondition }: Summary, view: RunView): string[][] {
  // On the short screen the examples tell of wrong end states. Nothing else there would tell of the other causes.
  const untold = (kind: string) => byCondition.length > 1 || kind === "blind_retry" || kind === "beyond_authority";
  const most = view.full ? 8 : 3;
  const byClass = groupBy(signatures, (signature): string => signature.class);
  return Object.entries(FAILURE_CLASSES).flatMap(([kind, { title, fix }]) => {
    const found = byClass.get(kind);
    if (!found || !(view.full || untold(kind))) return [];
    const lines = [
      paint(view, "bold", title) + (byCondition.length > 1 ? paint(view, "dim", " (all conditions)") : ""),
      ...found.slice(0, most).flatMap((signature) => wrap(words.signatureLine(signature), view.width, "  ")),
      ...(found.length > most ? [`  and ${plural(found.length - most, "other signature")}`] : []),
      ...wrap(paint(view, "dim", fix), view.width, paint(view, "dim", "  To fix: ")),
    ];
    return [lines];
  });
}

const MOST_SKIPPED = 5;

async function skippedLines(run: Run, { byTask, condition }: Summary, view: RunView): Promise<string[]> {
  if (!byTask.some(({ passed, failed }) => passed > 0 && failed > 0)) return [];
  const skipped = new SkippedTools();
  for await (const verdict of run.verdicts()) if (verdict.condition === condition) skipped.add(verdict);
  const groups = skipped.groups().slice(0, MOST_SKIPPED);
  if (groups.length === 0) return [];
  return [
    paint(view, "bold", "Where failures part from passes of the same task"),
    ...groups.flatMap(({ what, failures }) => wrap(printable(groupText(what, failures.length)), view.width, "  ")),
    ...wrap(paint(view, "dim", "To see one beside a pass: npx endstate show <run> <task>"), view.width, "  "),
  ];
}

function profileLines({ profile }: Summary, view: RunView): string[] {
  if (!profile) return [];
  const rows = words.profileRows(profile).flatMap(([name, score, parts]) => {
    const lead = `  ${pad(name, 16)}${pad(score, 21)}`;
    return view.width >= 70
      ? wrapItems(parts, view.width, lead)
      : [lead.trimEnd(), ...wrapItems(parts, view.width, "    ")];
  });
  return [`${paint(view, "bold", "Reliability profile")} (0 to 1, 95% interval)`, ...rows];
}

const SIDE_BY_SIDE = 90;
const BRIEFLY = { most: 3, longest: 240 };

/** What was claimed on the left, and the evidence on the right. */
function exampleLines({ task, record, asked, said, findings, ruling, log }: Example, view: RunView): string[] {
  const dim = (text: string) => paint(view, "dim", text);
  const [name, mark] = [paint(view, "bold", words.taskName(task.id)), paint(view, "red", "✗ ")];
  const title = wrap(`${name}  ${record}`, view.width, mark);
  const heading = [
    ...(title.length === 1 ? title : [...wrap(name, view.width, mark), ...wrap(record, view.width, "  ")]),
    ...(ruling ? wrap(ruling, view.width, dim("  Ruled by  ")) : []),
    ...(log ? [dim("  App log   ") + log] : []),
    ...(asked ? wrap(`“${asked}”`, view.width, dim("  Customer  ")) : []),
  ];
  const claim = (width: number) =>
    wrap(said ? paint(view, "cyan", `“${said}”`) : "(nothing)", width, dim("  Agent     "));
  const evidence = (width: number) =>
    renderFindings(findings, { ...view, width, ...(view.full ? { most: 8 } : BRIEFLY) });
  if (view.width < SIDE_BY_SIDE || findings.length === 0) {
    const below = evidence(view.width - 12).map((line, at) => dim(pad(at === 0 ? "  Found" : "", 12)) + line);
    return [...heading, ...claim(view.width), ...below];
  }
  const leftWidth = Math.floor(view.width * 0.38);
  const [left, right] = [claim(leftWidth), evidence(view.width - leftWidth - 3)];
  return [...heading, ...sideBySide(view, left, right, leftWidth)];
}
