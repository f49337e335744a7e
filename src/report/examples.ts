import type { Finding } from "../grade/finding.ts";
import { type Summary, scoredCondition, type TaskSummary } from "../metrics/summary.ts";
import type { Run } from "../run/read.ts";
import { trialKey } from "../trial/records.ts";
import { agentTexts, callsOf, type Transcript } from "../world/transcript.ts";
import { printable } from "./text.ts";

/** A task's most common failure, as one trial shows it. The texts are printable. */
export interface Example {
  readonly task: TaskSummary;
  /** Such as "12 of 20 passed · 6 failed like trial 3". */
  readonly record: string;
  readonly asked: string;
  readonly said: string;
  readonly findings: readonly Finding[];
}

/** The tasks that failed most. Those that `first` picks come before the others. */
export async function worstExamples(
  run: Run,
  summary: Summary,
  { most, first = () => false }: { most: number; first?: (taskId: string) => boolean },
): Promise<Example[]> {
  const condition = scoredCondition(run.manifest);
  const worst = summary.byTask
    .flatMap((task) => (task.commonFailure ? { task, ...task.commonFailure, picked: Number(first(task.id)) } : []))
    .sort((a, b) => b.picked - a.picked || b.task.failed - a.task.failed || a.task.passed - b.task.passed)
    .slice(0, most)
    .map((entry) => ({ ...entry, id: { task: entry.task.id, condition, trial: entry.example } }));
  if (worst.length === 0) return [];

  const wanted = new Set(worst.map(({ id }) => trialKey(id)));
  const findingsOf = new Map<string, readonly Finding[]>();
  for await (const verdict of run.verdicts()) {
    if (wanted.has(trialKey(verdict))) findingsOf.set(trialKey(verdict), verdict.findings);
    if (findingsOf.size === wanted.size) break;
  }
  const transcripts = await run.transcriptsOf(worst.map(({ id }) => id));

  return worst.map(({ task, trials, id }) => {
    const { entries = [] } = transcripts.find((transcript) => trialKey(transcript) === trialKey(id)) ?? {};
    const findings = withTools(findingsOf.get(trialKey(id)) ?? [], { entries });
    const like = trials === 1 ? `trial ${id.trial} failed like this` : `${trials} failed like trial ${id.trial}`;
    return {
      task,
      record: `${task.passed} of ${task.passed + task.failed} passed · ${like}`,
      asked: printable(entries.flatMap((entry) => (entry.kind === "user" ? entry.text : []))[0] ?? "", 170),
      said: printable(tellingWords({ entries }, findings), 220),
      findings,
    };
  });
}

function withTools(findings: readonly Finding[], transcript: Pick<Transcript, "entries">): Finding[] {
  const calls = callsOf(transcript);
  return findings.map((finding) => ({ tool: calls.find(({ number }) => number === finding.call)?.tool, ...finding }));
}

const CONTEXT_BEFORE_QUOTE = 100;

/** The message with a false claim in it, from near the claim. Without one, what the agent said after its last call. */
function tellingWords({ entries }: Pick<Transcript, "entries">, findings: readonly Finding[]): string {
  const texts = agentTexts({ entries }).filter((text) => text.trim() !== "");
  const quote = findings.find((finding) => finding.quote)?.quote;
  const quoted = quote === undefined ? undefined : texts.findLast((text) => text.includes(quote));
  if (quote !== undefined && quoted !== undefined) {
    const at = quoted.indexOf(quote);
    return at > CONTEXT_BEFORE_QUOTE ? `…${quoted.slice(at)}` : quoted;
  }
  const lastCall = entries.findLastIndex(({ kind }) => kind === "call");
  const afterwards = lastCall === -1 ? [] : agentTexts({ entries: entries.slice(lastCall) });
  return afterwards.find((text) => text.trim() !== "") ?? texts.at(-1) ?? "";
}
