import { FAILURE_CLASSES } from "../metrics/causes.ts";
import type { Frontier } from "../metrics/frontier.ts";
import { partingGroups } from "../metrics/parting/collect.ts";
import { frontierNote, frontierRows, renderComparison } from "./across-runs.ts";
import { worstExamples } from "./examples.ts";
import { findingLines } from "./findings.ts";
import { groupText } from "./parting-words.ts";
import type { Reported } from "./reported.ts";
import { curveRows, tagTables } from "./tables.ts";
import { paragraphs, printable } from "./text.ts";
import * as words from "./wording.ts";

const MOST_LISTED = 10;

/** For a pull request or a CI job's summary page. */
export async function renderMarkdown(reports: readonly Reported[], frontier: Frontier | undefined): Promise<string> {
  const blocks: string[][] = [];
  if (frontier) {
    const summaries = reports.map(({ summary }) => summary);
    blocks.push(["## Cost against reliability"], table(frontierRows(frontier, summaries)), [frontierNote(frontier)]);
  }
  for (const report of reports) blocks.push(...scoreBlocks(report), ...(await failureBlocks(report)));
  return paragraphs(blocks);
}

function scoreBlocks({ run, summary, requirements, comparison }: Reported): string[][] {
  const { k, byWorld, profile, errorCauses, agreement } = summary;
  const incomplete = words.incompleteNote(summary);
  const headlines = words.headlineRows(summary).map(({ label, name, meaning }) => {
    return [label, words.scoreText(summary, name), summary[name] === null ? "" : meaning];
  });
  const checked = requirements.map(({ requirement, met, found }) => [requirement, met ? "✅ met" : "❌ missed", found]);
  const further = words.furtherFigures(summary).map(([name, figure]) => `${name}: ${figure}.`);
  return [
    [`## ${text(words.runTitle(summary))}`],
    [text(words.whoRan(summary))],
    incomplete ? [`**${text(incomplete)}**`] : [],
    ...words.caveats(summary).map((caveat) => [`> ${text(caveat)}`]),
    fenced(errorCauses.slice(0, MOST_LISTED).map(({ cause, trials }) => `${trials} × ${printable(cause, 240)}`)),
    table([["figure", "score", "meaning"], ...headlines]),
    table([["requirement", "result", "found"], ...checked]),
    [...words.scoreNotes(summary, run.suite), ...words.costLines(summary), ...further].map((note) => `- ${text(note)}`),
    fenced((agreement?.byTrial ?? []).slice(-MOST_LISTED).map(words.rulingLine)),
    table(curveRows(summary)),
    byWorld.length > 1 ? table(words.groupRows("world", byWorld, k)) : [],
    ...tagTables(summary).flatMap(({ rows, more }) => [table(rows), more ? [text(more)] : []]),
    profile ? table([["reliability profile", "score (95% interval)", "from"], ...words.profileRows(profile)]) : [],
    comparison ? ["### Against the baseline"] : [],
    comparison ? fenced([renderComparison(comparison, { width: 100, color: false }).trimEnd()]) : [],
  ];
}

async function failureBlocks({ run, summary }: Reported): Promise<string[][]> {
  if (summary.signatures.length === 0) return [];
  const classes = Object.entries(FAILURE_CLASSES).flatMap(([kind, { title, fix }]) => {
    const found = summary.signatures.filter((signature) => signature.class === kind).slice(0, MOST_LISTED);
    return found.length === 0 ? [] : [[`**${title}.** ${fix}`], fenced(found.map(words.signatureLine))];
  });
  const examples = (await worstExamples(run, summary, { most: 5, varied: true })).flatMap(
    ({ task, record, asked, said, findings, log }) => [
      [`#### ${text(words.taskName(task.id))}: ${record}`],
      fenced([
        `Customer: ${asked}`,
        `Agent:    ${said}`,
        ...(log ? [`App log:  ${log}`] : []),
        "",
        ...findingLines(findings, MOST_LISTED),
      ]),
    ],
  );
  const shares = words.failureShares(summary);
  const lead = summary.failed === 0 ? [] : [[words.failuresLead(summary)], shares ? [shares] : []];
  const groups = (await partingGroups(run, summary)).slice(0, MOST_LISTED);
  const partings = fenced(groups.map(({ what, failures }) => printable(groupText(what, failures.length))));
  const parted = groups.length > 0 ? [["**Where failures part from passes of the same task.**"], partings] : [];
  return [["### How it failed"], ...lead, ...classes, ...parted, ...examples];
}

function table([heading = [], ...rows]: readonly (readonly string[])[]): string[] {
  const line = (cells: readonly string[]) => `| ${cells.map(text).join(" | ")} |`;
  return rows.length === 0 ? [] : [line(heading), line(heading.map(() => "---")), ...rows.map(line)];
}

/** Nothing inside a fence is markup, a link or a mention, so all that a customer or an agent said goes in one. */
function fenced(lines: readonly string[]): string[] {
  const runs = lines.join("\n").match(/`+/g) ?? [];
  const fence = "`".repeat(runs.reduce((longest, { length }) => Math.max(longest, length + 1), 3));
  return lines.length === 0 ? [] : [`${fence}text`, ...lines, fence];
}

function text(plain: string): string {
  return printable(plain).replace(/[\\`*_[\]<>|&~$#]|(?<=\/)\/|(?<=www)\./gi, "\\$&");
}
