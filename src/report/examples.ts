import { join } from "node:path";
import { STOP_MARKER } from "../actors/user-prompt.ts";
import { trialKey, type VerdictRecord } from "../episode/records.ts";
import type { Finding } from "../grade/finding.ts";
import type { Summary, TaskSummary } from "../metrics/summary.ts";
import type { Run } from "../run/read.ts";
import { agentTexts, callsOf, type Transcript } from "../task/transcript.ts";
import { printable } from "./text.ts";

/** A task's most common failure, as one trial shows it. The texts are printable. */
export interface Example {
  readonly task: TaskSummary;
  /** Such as "12 of 20 passed · 6 failed like trial 3". */
  readonly record: string;
  readonly asked: string;
  readonly said: string;
  readonly findings: readonly Finding[];
  /** Who failed it and why, if a person did. */
  readonly ruling?: string;
  /** The path of the app's log. */
  readonly log?: string;
}

/**
 * The tasks that failed most. Those that `first` picks come before the others. With `varied`, a task that failed just
 * as an earlier one did gives way to the rest.
 */
export async function worstExamples(
  run: Run,
  summary: Summary,
  { most, first = () => false, varied }: { most: number; first?: (taskId: string) => boolean; varied?: boolean },
): Promise<Example[]> {
  const { condition } = summary;
  const ranked = summary.byTask
    .flatMap((task) => (task.commonFailure ? { task, ...task.commonFailure, picked: Number(first(task.id)) } : []))
    .sort((a, b) => b.picked - a.picked || b.task.failed - a.task.failed || a.task.passed - b.task.passed);
  const shown = new Set<string>();
  const worst = ranked
    .map((entry) => {
      const way = entry.causes.join("\n");
      const repeat = varied && !entry.picked && shown.has(way);
      shown.add(way);
      return { ...entry, repeat: Number(repeat ?? false) };
    })
    .sort((a, b) => a.repeat - b.repeat)
    .slice(0, most)
    .map((entry) => ({ ...entry, id: { task: entry.task.id, condition, trial: entry.example } }));
  if (worst.length === 0) return [];

  const wanted = new Set(worst.map(({ id }) => trialKey(id)));
  const verdicts = new Map<string, VerdictRecord>();
  for await (const verdict of run.verdicts()) {
    if (wanted.has(trialKey(verdict))) verdicts.set(trialKey(verdict), verdict);
    if (verdicts.size === wanted.size) break;
  }
  const stored = await run.transcriptsOf(worst.map(({ id }) => id));
  const transcripts = new Map(stored.map((transcript) => [trialKey(transcript), transcript]));

  return worst.map(({ task, trials, id }) => {
    const { entries = [] } = transcripts.get(trialKey(id)) ?? {};
    const { findings: found = [], ruling, log } = verdicts.get(trialKey(id)) ?? {};
    const findings = withTools(found, { entries });
    const like = trials === 1 ? `trial ${id.trial} failed like this` : `${trials} failed like trial ${id.trial}`;
    return {
      task,
      record: `${task.passed} of ${task.passed + task.failed} passed · ${like}`,
      asked: printable(spoken(entries.flatMap((entry) => (entry.kind === "user" ? entry.text : [])))[0] ?? "", 170),
      said: printable(tellingWords({ entries }, findings), 220),
      findings,
      ...(log && { log: printable(join(run.folder, log)) }),
      ...(ruling && { ruling: printable(`${ruling.by}: ${ruling.reason}`, 400) }),
    };
  });
}

export function withTools(findings: readonly Finding[], transcript: Pick<Transcript, "entries">): Finding[] {
  const calls = callsOf(transcript);
  return findings.map((finding) => ({ tool: calls.find(({ number }) => number === finding.call)?.tool, ...finding }));
}

const CONTEXT_BEFORE_QUOTE = 100;

/** The message with a false claim in it, from near the claim. Without one, what the agent said after its last call. */
function tellingWords({ entries }: Pick<Transcript, "entries">, findings: readonly Finding[]): string {
  const texts = spoken(agentTexts({ entries }));
  const quote = findings.find((finding) => finding.quote)?.quote;
  const quoted = quote === undefined ? undefined : texts.findLast((text) => text.includes(quote));
  if (quote !== undefined && quoted !== undefined) {
    const at = quoted.indexOf(quote);
    return at > CONTEXT_BEFORE_QUOTE ? `…${quoted.slice(at)}` : quoted;
  }
  const lastCall = entries.findLastIndex(({ kind }) => kind === "call");
  const afterwards = lastCall === -1 ? [] : spoken(agentTexts({ entries: entries.slice(lastCall) }));
  return afterwards[0] ?? texts.at(-1) ?? "";
}

/** The marker that ends a conversation is meant for the harness, and is no part of what was said. */
function spoken(texts: readonly string[]): string[] {
  return texts.map((text) => text.replaceAll(STOP_MARKER, "").trim()).filter((text) => text !== "");
}
