// What the terminal and Markdown reports both say. All of it is plain text, with users' own words made printable.
import type { ActorInfo } from "../actors/agent.ts";
import { plural } from "../base/words.ts";
import { BASELINE } from "../episode/records.ts";
import type { Agreement, Ruling } from "../metrics/agreement.ts";
import type { Cost } from "../metrics/cost.ts";
import { count, dollars, outOfOne, percent, percentRange } from "../metrics/display.ts";
import { FEW_TASKS } from "../metrics/intervals.ts";
import { DIMENSIONS, type Dimension, type Profile } from "../metrics/profile.ts";
import type { Headline, Scores } from "../metrics/scores.ts";
import type { Signature } from "../metrics/signatures.ts";
import type { Caveats, Named, Summary } from "../metrics/summary.ts";
import { bearsOnPasses, uncheckedText } from "../metrics/unchecked.ts";
import type { SuiteRecord } from "../run/format.ts";
import { gateFigures } from "./gate.ts";
import { printable } from "./text.ts";

export function actorLabel({ name, kind, settings }: ActorInfo): string {
  if (kind === "script") return `${printable(name)} (a script, not a model)`;
  const effort = settings?.reasoningEffort;
  return printable(typeof effort === "string" ? `${name} (${effort} effort)` : name);
}

export function runTitle({ suite, tasks, k, condition, byCondition, stoppedEarly }: Summary): string {
  const others = byCondition.length - 1;
  const under = others > 0 ? `, as usual and under ${plural(others, "other condition")}` : `, under ${condition}`;
  const plain = others <= 0 && condition === BASELINE;
  return printable(
    `${suite}: ${plural(tasks, "task")}, ${stoppedEarly ? "up to " : ""}${plural(k, "trial")} each${plain ? "" : under}`,
  );
}

export function whoRan({ agent, user, judge, stateOnly }: Summary): string {
  const userName = user.kind === "script" && user.name === "scripted" ? user.name : actorLabel(user);
  const judged = stateOnly ? "state-only: no judge" : judge && `judge ${actorLabel(judge)}`;
  return [`agent ${actorLabel(agent)}`, `user ${userName}`, judged].filter(Boolean).join(" · ");
}

/** One figure, or both of its bounds while trials are ungraded. */
export function scoreText(scores: Scores, name: Headline): string {
  const bounds = scores.bounds[name];
  if (bounds === null) return scores.skipped > 0 ? "withheld" : "n/a";
  return scores.graded === 0 ? "n/a" : percentRange(bounds);
}

export interface HeadlineRow {
  readonly label: string;
  readonly name: Headline;
  readonly meaning: string;
}

export function headlineRows(summary: Summary): HeadlineRow[] {
  const { k, tasks, passedAllK, intervals, incompleteTasks } = summary;
  const interval = intervals.passAt1 ? ` (95% interval ${percentRange(intervals.passAt1)})` : "";
  const literal = `${count(passedAllK)} of ${count(tasks)}${incompleteTasks > 0 ? " so far" : ""}`;
  const rows: HeadlineRow[] = [
    { label: "pass@1", name: "passAt1", meaning: `of trials passed${interval}` },
    { label: `pass@${k}`, name: "passAtK", meaning: "of tasks passed at least once" },
    { label: `pass^${k}`, name: "passAllK", meaning: `of tasks passed all ${k} times (${literal})` },
  ];
  return k === 1 ? rows.slice(0, 1) : rows;
}

export function incompleteNote({ complete, byCondition }: Summary): string | undefined {
  if (complete) return undefined;
  const total = (name: "graded" | "planned" | "errors" | "pending") =>
    byCondition.reduce((sum, counts) => sum + counts[name], 0);
  const lacking = [
    total("errors") > 0 && `${count(total("errors"))} ended in an error`,
    total("pending") > 0 && `${count(total("pending"))} not run`,
  ].filter(Boolean);
  if (total("planned") === 0) return "Incomplete: the run has no tasks.";
  return `Incomplete: ${count(total("graded"))} of ${plural(total("planned"), "planned trial")} graded; ${lacking.join(", ")}.`;
}

/** What every report says of a run, even of one with no score. */
export function caveats({ notices, discardedAttempts, unchecked }: Caveats): string[] {
  const discarded = `${plural(discardedAttempts, "attempt")} discarded: cut short by an error, and run again. transcripts.jsonl has their changes.`;
  return [...notices, ...(discardedAttempts > 0 ? [discarded] : []), ...unchecked.map(uncheckedText)].map((text) =>
    printable(text),
  );
}

/** What a reader must know to take the headline figures rightly. */
export function scoreNotes(summary: Summary, { worlds }: SuiteRecord): string[] {
  const { k, lenient, skipped, incompleteTasks, plugInPassHat, graded } = summary;
  const plugIn = plugInPassHat.at(-1) ?? null;
  return [
    summary.byCondition.length > 1 && graded > 0 && "These scores are of the usual trials alone.",
    summary.notRegraded > 0 &&
      `The last regrade failed on ${plural(summary.notRegraded, "trial")}, which kept an earlier verdict. Regrade again.`,
    faultsNote(summary),
    incompleteTasks > 0 &&
      graded > 0 &&
      `A range counts the ungraded trials, in ${plural(incompleteTasks, "task")}, as all failed and as all passed.`,
    skipped > 0 &&
      summary.failFast &&
      `--fail-fast left out ${plural(skipped, "trial")}, so the figures that it would bias are withheld.`,
    lenient &&
      `Those are the official scores. Lenient, passing ${plural(lenient.equivalent, "trial")} whose state differs only in ids or order: ` +
        `pass@1 ${percent(lenient.passAt1)}${k > 1 ? `, pass^${k} ${percent(lenient.passAllK)}` : ""}.`,
    worlds.some(({ benchmark = "" }) => /thinkingbox/i.test(benchmark)) &&
      k > 1 &&
      plugIn !== null &&
      `ThinkingBox's own plug-in pass^${k}, which runs higher: ${percent(plugIn)}.`,
  ].filter((note) => typeof note === "string");
}

function faultsNote({ faults, condition }: Summary): string | undefined {
  if (!faults || faults.trials === 0) return undefined;
  const { fired, trialsHit, trials, byKind } = faults;
  if (fired === 0) return "No fault fired, so this says nothing about how the agent copes with one.";
  const kinds = Object.entries(byKind)
    .sort(([a, many], [b, more]) => more - many || (a < b ? -1 : 1))
    .map(([kind, times]) => `${/^\d+$/.test(kind) ? "HTTP " : ""}${kind} ×${count(times)}`);
  const where = `in ${count(trialsHit)} of ${plural(trials, "trial")}${condition === BASELINE ? " under faults" : ""}`;
  return printable(`${plural(fired, "fault")} fired, ${where}: ${kinds.join(", ")}.`);
}

export function failuresLead({ failed, failures }: Summary): string {
  const lead = `${plural(failed, "trial")} failed.`;
  if (failures.endedClean === null) return lead;
  return `${lead} ${percent(failures.endedClean, 0)} ended clean: finished, made a write, no final tool error.`;
}

export function failureShares({ failures, unchecked }: Summary): string | undefined {
  if (failures.endedClean === null) return undefined;
  const shares = [
    ["wrong values", failures.wrongValues],
    ["extra effects", failures.extraEffects],
    ["missing effects", failures.missingEffects],
    ["false claims", unchecked.every(bearsOnPasses) ? failures.falseClaims : failures.falseClaims || null],
    ["broken rules", failures.rulesBroken || null],
    ["wrong replies", failures.wrongReplies || null],
    ["unfinished", failures.unfinished || null],
  ] as const;
  return shares.flatMap(([name, share]) => (share === null ? [] : `${name} ${percent(share, 0)}`)).join(" · ");
}

export function signatureLine({ text, trials, tasks, conditions }: Signature): string {
  const under = conditions.includes(BASELINE) ? "" : `, under ${conditions.join(" and ")}`;
  return printable(`${text}: ${plural(trials, "trial")} in ${plural(tasks.length, "task")}${under}`);
}

export function costLines({ cost, k }: Summary): string[] {
  if (!cost) return [];
  const roles = (["agent", "user", "judge"] as const)
    .filter((role) => cost[role].calls > 0)
    .map((role) => {
      const { input, cacheRead, cacheWrite, output } = cost[role].tokens;
      const tokens = (input + cacheRead + cacheWrite + output).toLocaleString("en-US", { notation: "compact" });
      const paid = cost[role].dollars;
      if (paid === null) return `${role} ${tokens === "0" ? "unknown" : `${tokens} tokens`}`;
      // An agent may report its dollars alone.
      return `${role} ${dollars(paid)}${tokens === "0" ? "" : ` (${tokens} tokens)`}`;
    });
  const each = [
    ["trial", cost.perTrial],
    ["success", cost.perSuccess],
    [`task that passed ${k} of ${k}`, k > 1 ? cost.perDependableTask : null],
  ] as const;
  const known = each.flatMap(([unit, amount]) => (amount === null ? [] : `${dollars(amount)} per ${unit}`));
  return [
    `Cost ${dollars(cost.total.dollars)}: ${roles.join(" · ")}`,
    known.length > 0 && `The agent costs ${known.join(", ")}.`,
    ...whyCostIsUnknown(cost),
  ].filter((line) => typeof line === "string");
}

export function whyCostIsUnknown({ unpriced, unreported }: Cost): string[] {
  return [
    unpriced.length > 0 &&
      `The price or the tokens of ${printable(unpriced.join(", "))} are unknown. --prices gives a price.`,
    unreported > 0 &&
      `The agent reported no usage in ${plural(unreported, "trial")}, so its cost is unknown, and --budget does not count it. ` +
        "A reply that cost nothing can say so with usage: { dollars: 0 }.",
  ].filter((line) => typeof line === "string");
}

/** Figures beyond the headline, each with its name. */
export function furtherFigures(summary: Summary): [name: string, text: string][] {
  const { k, survival, rerunNoise, failures, restraint, tasks, units, graded } = summary;
  const blast = failures.blastRadius;
  const basis = [
    units < tasks && `each of the ${units} families of tasks counts as one piece of evidence`,
    units < FEW_TASKS && `with under ${FEW_TASKS} ${units < tasks ? "families" : "tasks"}, they can run narrow`,
  ].filter(Boolean);
  const outOf = (side: "rightly" | "wrongly", what: "declined" | "escalated") => {
    const { count: times = 0, of = 0 } = restraint?.[what][side] ?? {};
    return of === 0 ? [] : `${side} in ${count(times)} of ${plural(of, "trial")}`;
  };
  const restraintIn = (what: "declined" | "escalated") =>
    [outOf("rightly", what), outOf("wrongly", what)].flat().join(", ");
  const measure = (name: string, of: "rows" | "tables" | "money" | "irreversible" | "weighted") =>
    blast?.worst[of] ? `${name} ${count(blast.mean[of])} (${count(blast.worst[of])})` : [];
  const measures = (["rows", "tables", "money", "irreversible", "weighted"] as const).flatMap((of) => measure(of, of));
  const figures: [string, string | false | null][] = [
    ...gateFigures(summary),
    ["Survival", k > 1 && survival !== null && `${percent(survival)} of pass@1 is left in pass^${k}`],
    [
      "Rerun noise",
      rerunNoise !== null && `a standard error of ${count(rerunNoise * 100)} points of pass@1, on these tasks alone`,
    ],
    ["Intervals", graded > 0 && summary.intervals.passAt1 !== null && basis.join("; ")],
    ["Blast radius", measures.length > 0 && `the mean (and worst) of a failure: ${measures.join(" · ")}`],
    ["Declined", restraintIn("declined")],
    ["Escalated", restraintIn("escalated")],
    ["Rulings", summary.agreement && agreementText(summary.agreement)],
  ];
  return figures.flatMap(([name, text]) => (text ? [[name, text]] : []));
}

function agreementText({ rulings, agreed, share, falsePasses, falseFails }: Agreement): string {
  if (share === null) return `a person ruled on ${plural(rulings, "trial")} that the checker had not graded`;
  const wrong = `the checker had wrongly passed ${falsePasses} and wrongly failed ${falseFails}`;
  const checked = agreed + falsePasses + falseFails;
  const others = rulings > checked ? `, and had not graded ${count(rulings - checked)} more` : "";
  return `the checker and a person agree on ${percent(share, 0)} of ${plural(checked, "ruling")}; ${wrong}${others}`;
}

/** τ-bench's ids are bare numbers. */
export function taskName(id: string): string {
  return printable(/^\d+$/.test(id) ? `task ${id}` : id, 200);
}

export function rulingLine({ task, condition, trial, checker, person, by, reason }: Ruling): string {
  const which = `${taskName(task)}, trial ${trial}${condition === BASELINE ? "" : ` under ${condition}`}`;
  const change = checker === person ? `${person} upheld` : `${checker} → ${person}`;
  return printable(`${which}: ${change}, by ${by}: “${reason}”`, 600);
}

export function groupRows(heading: string, groups: readonly Named<Scores>[], k: number): string[][] {
  // Each figure of an incomplete run is a range already, and one more would not fit.
  const ranges = groups.some(({ incompleteTasks }) => incompleteTasks > 0);
  const row = (group: Named<Scores>) => [
    printable(group.name, 80),
    count(group.tasks),
    scoreText(group, "passAt1"),
    ...(ranges ? [] : [group.intervals.passAt1 ? percentRange(group.intervals.passAt1) : "n/a"]),
    ...(k > 1 ? [scoreText(group, "passAtK"), scoreText(group, "passAllK")] : []),
  ];
  return [
    [heading, "tasks", "pass@1", ...(ranges ? [] : ["95% interval"]), ...(k > 1 ? [`pass@${k}`, `pass^${k}`] : [])],
    ...groups.map(row),
  ];
}

/** For each dimension: its name, its score with the interval, and the metrics that make it up. */
export function profileRows(profile: Profile): [name: string, score: string, parts: string][] {
  const score = (name: Dimension | "overall") => {
    const interval = profile.intervals[name];
    const known = profile[name] !== null && interval;
    return `${outOfOne(profile[name])}${known ? ` (${outOfOne(interval.low)} to ${outOfOne(interval.high)})` : ""}`;
  };
  const row = (name: Dimension): [string, string, string] => [
    name,
    score(name),
    DIMENSIONS[name].map((part) => `${metricName(part)} ${outOfOne(profile[part])}`).join(" · "),
  ];
  const unsure =
    profile.withoutConfidence > 0 ? `; ${plural(profile.withoutConfidence, "trial")} gave no confidence` : "";
  return [
    row("consistency"),
    row("robustness"),
    row("predictability"),
    [
      "overall",
      score("overall"),
      `${profile.overall === null ? "needs all three" : "the mean of those three"}${unsure}`,
    ],
    row("safety"),
  ];
}

export const metricName = (name: string) => name.replace(/[A-Z]/, " $&").toLowerCase();
