import type { AgentSource } from "../actors/agent.ts";
import { functionAgent } from "../actors/custom/function.ts";
import type { AgentFunction } from "../actors/custom/protocol.ts";
import { isRecord } from "../base/json.ts";
import { groupBy } from "../base/maps.ts";
import { badOption, checkOptions } from "../base/options.ts";
import { plural, showValue } from "../base/words.ts";
import type { TranscriptRecord, VerdictRecord } from "../episode/records.ts";
import { bindingFindings, NEVER_CONNECTED, UNREAD_RUBRICS } from "../grade/finding.ts";
import { bearsOnPasses, neverConnected, uncheckedText } from "../metrics/unchecked.ts";
import { printable } from "../report/text.ts";
import { Capacity } from "../run/capacity.ts";
import { runTrials } from "../run/schedule.ts";
import { TrialTracker } from "../run/tracker.ts";
import { withTrials } from "../run/trials.ts";
import { lazyMcpHost } from "../serve/lazy-mcp-host.ts";
import type { Changeset } from "../state/changeset.ts";
import { readTask } from "../task/task-syntax.ts";
import { finalReply } from "../task/transcript.ts";
import { failure, findingLines } from "./failure.ts";
import type { LoadedSuite } from "./load.ts";
import { withPendingWork } from "./pending-work.ts";
import { onTrialDatabase, withOwnVariables } from "./variables.ts";

/** The agent that `assertPasses` runs, and how. */
export interface PassOptions {
  /** A function, which runs in this process, or whatever `--agent` takes. */
  readonly agent: AgentFunction | string;
  /** The number of trials. The default is 1. */
  readonly k?: number;
  /** The most trials at once. The default is 1. */
  readonly concurrency?: number;
  /** As `--user`, `--judge` and `--base-url`. */
  readonly user?: string;
  readonly judge?: string;
  readonly baseUrl?: string;
}

/** A trial that passed, for further assertions. */
export interface TestTrial {
  readonly changes: Changeset;
  /** The agent's last message. */
  readonly reply: string;
}

type TrialOptions = Omit<PassOptions, "agent">;

const MOST_SHOWN = 3;

export async function assertPasses(suite: LoadedSuite, wanted: unknown, options: PassOptions): Promise<TestTrial[]> {
  checkOptions("assertPasses", options, ["agent", "k", "concurrency", "user", "judge", "baseUrl"]);
  const agent = options?.agent;
  if (typeof agent !== "function" && typeof agent !== "string") {
    throw badOption("assertPasses was given no agent.", 'Pass { agent }: a function, or a name such as "./agent.ts".');
  }
  return assertPassesWith(suite, wanted, {
    ...options,
    agent: typeof agent === "string" ? agent : agentInProcess(agent),
  });
}

function agentInProcess(agent: AgentFunction): AgentSource {
  return {
    info: functionAgent(agent).info,
    seat: (trial) =>
      withPendingWork(agent, (marked) =>
        functionAgent((turn) => {
          const call = withOwnVariables(turn.call);
          return onTrialDatabase(trial.task.world, turn.databaseUrl, () => marked({ ...turn, call }));
        }).seat(trial),
      ),
  };
}

export async function assertPassesWith(
  suite: LoadedSuite,
  wanted: unknown,
  options: TrialOptions & { readonly agent: AgentSource | string; readonly signal?: AbortSignal },
): Promise<TestTrial[]> {
  checkCounts(options);
  const { agent, k = 1, concurrency = 1, signal, ...models } = options;
  const task = isRecord(wanted)
    ? readTask(wanted, suite.worlds, () => "assertPasses")
    : suite.find(String(wanted), "assertPasses");

  // By trial. Of a trial that was tried twice, the later transcript stands.
  const transcripts: TranscriptRecord[] = [];
  const verdicts: VerdictRecord[] = [];
  const writer = {
    addTranscript(record: TranscriptRecord) {
      transcripts[record.trial - 1] = record;
    },
    addVerdict(record: VerdictRecord) {
      verdicts[record.trial - 1] = record;
    },
    addUsage() {},
  };
  await withTrials(
    { ...suite, tasks: isRecord(wanted) ? [task, ...suite.tasks] : suite.tasks, chosen: [task] },
    { ...models, source: suite.name, seed: 1, agent: typeof agent === "string" ? agent : "" },
    { mcp: lazyMcpHost(), agent: typeof agent === "string" ? undefined : agent },
    ({ plan: { conditions }, execute, findLateWrites }) =>
      runTrials({ tasks: [task.id], conditions, k, signal, capacity: new Capacity(concurrency) }, execute, {
        writer,
        tracker: new TrialTracker(),
      }).finally(findLateWrites),
  );
  signal?.throwIfAborted();

  const trials = transcripts.map((transcript) => ({ changes: transcript.changes, reply: finalReply(transcript) }));
  const withStatus = (wanted: string) => verdicts.filter(({ status }) => status === wanted);
  const passed = withStatus("pass").length;
  if (passed === k) {
    requireChecked(task.id, verdicts, options);
    return trials;
  }

  const lines = [
    `Task "${printable(task.id)}" passed ${passed} of ${plural(k, "trial")}.`,
    ...describeAlike(withStatus("fail"), "failed", ({ findings }) => findingLines(bindingFindings(findings)), trials),
    ...describeAlike(withStatus("error"), "could not be graded", ({ error = "" }) => [`  ${printable(error)}`], []),
  ];
  // An error says nothing about the agent, so it is no failed assertion. It is no pass either.
  throw withStatus("fail").length > 0 ? failure(lines) : new Error(lines.join("\n"));
}

/** What was not checked has not passed, unless the caller turned the judge off by name. */
function requireChecked(id: string, verdicts: readonly VerdictRecord[], { judge }: TrialOptions): void {
  const skipped = verdicts
    .flatMap(({ unchecked = [] }) => unchecked.filter(bearsOnPasses))
    .filter(({ check }) => check !== NEVER_CONNECTED.check || verdicts.every(neverConnected))
    .find(({ check }) => check !== UNREAD_RUBRICS.check || judge !== "none");
  if (!skipped) return;
  const fix =
    skipped.check === UNREAD_RUBRICS.check ? ' Name a model as `judge`, or pass judge: "none" to skip them.' : "";
  throw new Error(`Task "${printable(id)}" has no verdict. ${uncheckedText(skipped)}${fix}`);
}

/** Trials that went wrong in the same way are shown once. */
function describeAlike(
  verdicts: readonly VerdictRecord[],
  what: string,
  describe: (verdict: VerdictRecord) => string[],
  trials: readonly TestTrial[],
): string[] {
  const groups = groupBy(verdicts, (verdict) => describe(verdict).join("\n"));
  const shown = [...groups].slice(0, MOST_SHOWN).flatMap(([text, group]) => {
    const [first = 1, ...others] = group.map(({ trial }) => trial);
    const alike = others.length > 0 ? `, and ${plural(others.length, "other")} like it` : "";
    const reply = trials[first - 1]?.reply;
    return [
      "",
      `Trial ${first} ${what}${alike}:`,
      text,
      ...(reply ? [`  The agent said: ${printable(reply, 300)}`] : []),
    ];
  });
  const more = groups.size - MOST_SHOWN;
  return more > 0 ? [...shown, "", `Trials ${what} in ${plural(more, "more way")}.`] : shown;
}

function checkCounts(options: TrialOptions): void {
  for (const name of ["k", "concurrency"] as const) {
    const value = options[name] ?? 1;
    if (Number.isInteger(value) && value >= 1) continue;
    throw badOption(`assertPasses cannot take ${name}: ${showValue(value)}.`, "Give a whole number of 1 or more.");
  }
}
