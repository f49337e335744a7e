import type { AgentSeat, AgentSource, Placement, RequestedCall, TurnResult } from "../actors/agent.ts";
import type { Judge } from "../actors/judge.ts";

import { type UserSource, verbatimSeat } from "../actors/user.ts";

import { onAbort, withGrace } from "../base/deadline.ts";

import { EndstateError, messageOf } from "../base/errors.ts";
import { NEVER_CONNECTED, type Verdict } from "../grade/finding.ts";
import type { CallScope, Usage } from "../model/usage.ts";
import { openSandbox } from "../sandbox/memory.ts";
import { type Changeset, changesBeyond } from "../state/changeset.ts";
import { type Period, periodOf } from "../state/period.ts";
import type { Limits, Task } from "../task/task.ts";
import { type Called, callsOf, type Transcript } from "../task/transcript.ts";
import type { Sandbox } from "../world/backend.ts";
import type { ToolReply } from "../world/call.ts";
import { limitsFor } from "./briefing.ts";
import { scopeOffTheClock } from "./clock.ts";
import type { FaultPlan } from "./conditions/faults.ts";
import { underCondition } from "./conditions/index.ts";
import { Conversation, unlessOver } from "./conversation.ts";
import { converse, type McpHost } from "./converse.ts";
import { gradeCutShort } from "./cut-short.ts";
import type { Evidence } from "./evidence.ts";
import { DraftSandbox } from "./gated/draft.ts";
import { gradeFirstStop } from "./gated/grade-stop.ts";
import { GateHost } from "./gated/host.ts";
import { gradeTrial } from "./grade.ts";
import type { StateVerdict } from "./grade-state.ts";
import type { PreparedTask } from "./prepare.ts";
import { hasLeftProcess, LEFT_PROCESS, loopsTakeUp, NEVER_QUIET, runJobsEarly, untilQuiet } from "./quiet.ts";
import { BASELINE, type VerdictRecord } from "./records.ts";
import { TrialTraffic } from "./traffic.ts";
import { checksReplies, UNSEEN_REPLIES, withoutReplyChecks } from "./without-replies.ts";

const GRADING_GRACE_SECONDS = 1;
const STOPPED = { ending: "error", reason: "The run was stopped before this trial had ended." } as const;

export interface EpisodeSetup {
  /** Without one, whoever holds the episode makes the calls and the replies. */
  readonly agent?: AgentSource;
  readonly user: UserSource;
  readonly judge?: Judge;
  readonly seed: number;
  /** In place of the task's own. */
  readonly limits?: Partial<Limits>;
  readonly mcpHost?: McpHost;
  /** What the condition `faults` injects. */
  readonly faults?: FaultPlan;
  /** The agent works on a draft, behind the commit gate. */
  readonly gate?: boolean;
  /** What the agent says does not reach us, so it is not checked, and the verdict says so. */
  readonly withoutReplies?: boolean;
}

/** For a conversation whose user and limits are not ours. */
export const HELD_ELSEWHERE: EpisodeSetup = {
  user: { info: { name: "none", kind: "script" }, seat: () => async () => ({ stop: true }) },
  seed: 1,
  limits: { steps: Infinity, turns: Infinity, seconds: Infinity },
};

/** The same, for calls that are graded as in a run, and so under a run's limit on steps. */
export function heldElsewhere(steps?: number): EpisodeSetup {
  return { ...HELD_ELSEWHERE, limits: { ...HELD_ELSEWHERE.limits, steps } };
}

/** What sets one episode apart from the others of its setup. */
export interface EpisodeOptions {
  readonly condition?: string;
  readonly trial?: number;
  /** The tasks of the trials that will start next. */
  upcoming?(): readonly Task[];
  /** Ends the conversation, and the judge's calls. */
  readonly signal?: AbortSignal;
  recordUsage?(usage: Usage): void;
  readonly reserve?: CallScope["reserve"];
  onCall?(call: Called, ms: number): void;
  /** Gets what the episode left, if `runEpisode` throws in place of a result. */
  onUnscored?(result: EpisodeResult): void;
}

export interface EpisodeResult {
  readonly transcript: Transcript;
  readonly changes: Changeset;
  readonly verdict: Verdict & Pick<VerdictRecord, "gate">;
  /** The state check alone, if the conversation was graded in full. */
  readonly state?: StateVerdict;
  /** What was thrown, when the status is `error`. */
  readonly failure?: unknown;
  /** What an app printed. */
  readonly log?: string;
}

/**
 * One conversation on a fresh sandbox. Every way of running a task drives this: `open`, then `converse` or any
 * `call`s and `reply`s, then `finish`, `grade` and `close`.
 */
export class Episode {
  readonly prepared: PreparedTask;
  readonly task: Task;
  readonly sandbox: Sandbox;
  readonly conversation: Conversation;
  readonly agent: AgentSeat | undefined;
  /** For model calls that are made after the conversation. */
  readonly scope: CallScope;
  readonly traffic: TrialTraffic;

  readonly #setup: EpisodeSetup;
  readonly #started: number;
  readonly #gate: { draft: DraftSandbox; host: GateHost } | undefined;
  readonly #stopListening: () => void;
  readonly #placement: Placement | undefined;
  readonly #ownChanges: Changeset[] = [];
  /** What calls and the agent's own code had changed when the last turn ended, and how many calls that was. */
  #seen = { changes: [] as Changeset, calls: 0 };
  /** Unknown during a turn. */
  #quiet: boolean | undefined = true;
  #finished: Promise<Evidence> | undefined;
  #stopped: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  static async open(prepared: PreparedTask, setup: EpisodeSetup, options: EpisodeOptions = {}): Promise<Episode> {
    const placement = await setup.agent?.place?.(prepared.task, options.upcoming ?? (() => []), options.signal);
    const from = placement?.started ?? periodOf(prepared.task.world).from;
    let sandbox: Sandbox | undefined;
    try {
      sandbox = await (placement?.open() ?? openSandbox(prepared.task, from));
      options.signal?.throwIfAborted();
      return new Episode(prepared, sandbox, from, setup, options, placement);
    } catch (error) {
      await sandbox?.close().catch(() => {});
      await placement?.release(false);
      throw error;
    }
  }

  private constructor(
    prepared: PreparedTask,
    sandbox: Sandbox,
    started: number,
    setup: EpisodeSetup,
    options: EpisodeOptions,
    placement?: Placement,
  ) {
    const { task } = prepared;
    const { condition = BASELINE, trial = 1, signal = new AbortController().signal, recordUsage = () => {} } = options;
    const draft = setup.gate ? new DraftSandbox(task.world, sandbox, () => openSandbox(task, started)) : undefined;
    const lastFault = () => this.conversation.entries.findLast((entry) => entry.kind === "call")?.fault;
    const identity = { task, condition, trial, seed: setup.seed, lastFault };
    const limits = limitsFor(task, setup.limits);
    this.prepared = setup.withoutReplies ? withoutReplyChecks(prepared) : prepared;
    this.task = task;
    this.sandbox = draft ?? sandbox;
    this.scope = { ...scopeOffTheClock(signal, recordUsage), reserve: options.reserve, limitSeconds: limits.seconds };
    this.#setup = setup;
    this.#started = started;
    this.conversation = new Conversation({
      ...underCondition(identity, this.sandbox, setup),
      user:
        task.user.verbatim && setup.user !== HELD_ELSEWHERE.user
          ? verbatimSeat(task.user.followUps)
          : setup.user.seat(identity),
      limits,
      recordUsage,
      reserve: options.reserve,
      onCall: options.onCall,
      betweenTurns: () => this.#noteOwnChanges(),
      beforeEnding: () => this.agent?.runTimers && this.#runTimers(),
    });
    this.traffic = new TrialTraffic(task.world, this.conversation);
    this.#placement = placement;
    this.agent = placement?.seat ?? setup.agent?.seat(identity);
    if (draft) {
      const { conversation } = this;
      const canRetry = setup.agent?.info.kind !== "script";
      // A script uses the customer's facts without asking for them.
      const told = canRetry ? [] : Object.values(task.user.knows);
      const doneMarker = task.protocol.doneMarker;
      this.#gate = {
        draft,
        host: new GateHost({ world: task.world, draft, conversation, canRetry, told, doneMarker }),
      };
    }
    this.#stopListening = onAbort(signal, () => this.conversation.fail(signal.reason));
  }

  /** From its start until now. */
  get period(): Period {
    return periodOf(this.task.world, this.#started);
  }

  /** Lets the setup's agent and user take turns until the conversation ends. */
  converse(): Promise<void> {
    const { agent, conversation, sandbox, traffic } = this;
    if (!agent) throw new Error("This episode has no agent.");
    const { mcpHost, agent: source } = this.#setup;
    const waitingForQuiet: AgentSeat = {
      takeTurn: async (turn) => {
        this.#quiet = undefined;
        const result = await agent.takeTurn(turn);
        await this.#waitForQuiet(turn.signal).finally(turn.pauseClock());
        return result;
      },
    };
    const seat = source?.info.kind === "custom" ? traffic.watching(waitingForQuiet) : agent;
    return converse(conversation, this.#gate?.host.seat(seat) ?? seat, {
      databaseUrl: sandbox.databaseUrl,
      mcpHost,
      traffic,
    });
  }

  /** Runs calls in order. Gives nothing if the conversation ended before they did. */
  call(calls: readonly RequestedCall[]): Promise<ToolReply[] | undefined> {
    return unlessOver(() => this.conversation.call(calls));
  }

  /** Ends the agent's turn. Gives the user's next message, or nothing if the conversation is over. */
  reply(turn: TurnResult): Promise<string | undefined> {
    return this.conversation.answer(turn).catch((error: unknown) => void this.conversation.fail(error));
  }

  /** Ends the conversation if it is still going, and reads what it left, once. No call runs afterwards. */
  finish(): Promise<Evidence> {
    this.#finished ??= this.#finish();
    return this.#finished;
  }

  /** The verdict on what `finish` read or, before that, on things as they stand. Nothing is thrown. */
  async grade(): Promise<EpisodeResult> {
    let evidence: Evidence | undefined;
    try {
      evidence = await (this.#finished ?? this.#read());
      if (evidence.transcript.ending === "error") throw this.scope.signal.reason;
      return await withGrace(GRADING_GRACE_SECONDS, this.#gradeInFull(evidence), this.scope.signal);
    } catch (error) {
      const failure = this.conversation.failure ?? error;
      // Without its changes a transcript cannot be graded, now or in a regrade.
      if (!evidence) return ungraded(failure, this.conversation.entries);
      const { transcript, changes } = evidence;
      const cause = transcript.ending === "error" ? transcript.reason : undefined;
      const verdict = await gradeCutShort(this.prepared, evidence, cause ?? messageOf(failure));
      return { transcript, changes, verdict, ...(verdict.status === "error" && { failure }) };
    }
  }

  /** `finish` and `grade`, which reports a failure to finish. */
  result(): Promise<EpisodeResult> {
    const grade = () => this.grade();
    return this.finish().then(grade, grade);
  }

  /** Drops the episode, graded or not. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #finish(): Promise<Evidence> {
    const { conversation } = this;
    // A call that is under way may still break, and must then be the ending.
    await conversation.settled();
    conversation.end("agent_done");
    await conversation.settled();
    const wasStopped = conversation.ending?.endsWith("_limit");
    if (this.#quiet === undefined && !wasStopped) await this.#waitForQuiet(this.scope.signal).catch(() => {});
    // For any other ending than the usual two.
    if (this.agent?.runTimers) await this.#runTimers();
    // Ctrl-C may have reached the agent too, so no ending is then taken for its own.
    const wasAborted = this.scope.signal.aborted;
    // A quiet agent is stopped last, since `settle` may wait for its workers. Any other could write after the reading.
    if (!this.#quiet) await this.#stopAgent();
    try {
      await this.#gate?.host.finish();
      const evidence = await this.#readAtEnd();
      if (wasAborted) return { ...evidence, transcript: { ...evidence.transcript, ...STOPPED } };
      if (!this.#quiet || !(await loopsTakeUp(this, evidence.changes, this.scope.signal))) return evidence;
      await this.#runTimers();
      return await this.#readAtEnd();
    } finally {
      await this.#stopAgent();
    }
  }

  async #readAtEnd(): Promise<Evidence> {
    if (!this.#quiet || !(await hasLeftProcess(this))) return this.#read();
    const evidence = await this.#read();
    // `settle` may have waited for it, or it may have written just after the reading.
    if (!(await hasLeftProcess(this))) return this.#read();
    return { ...evidence, unchecked: [...(evidence.unchecked ?? []), LEFT_PROCESS] };
  }

  async #runTimers(): Promise<void> {
    if (this.#quiet) this.#quiet = await runJobsEarly(this, this.scope.signal).catch(() => false);
  }

  async #waitForQuiet(signal: AbortSignal): Promise<void> {
    this.#quiet = await untilQuiet(this, signal);
  }

  /** Whether the agent may have read or written the state without a tool. */
  async #hasOwnAccess(): Promise<boolean> {
    const { sandbox } = this;
    const kind = this.#setup.agent?.info.kind;
    if (this.#gate || kind === "model" || kind === "script") return false;
    if (sandbox.databaseUrl !== undefined) return (await sandbox.activity?.())?.connected === true;
    return kind === "custom" && sandbox.tools.length === 0 && this.task.world.backend !== undefined;
  }

  async #noteOwnChanges(): Promise<void> {
    if (!(await this.#hasOwnAccess())) return void this.#ownChanges.push([]);
    const changes = await this.sandbox.changes();
    const calls = callsOf(this.conversation);
    const byCalls = calls.slice(this.#seen.calls).flatMap((call) => call.changes);
    this.#ownChanges.push(changesBeyond([...this.#seen.changes, ...byCalls], changes));
    this.#seen = { changes, calls: calls.length };
  }

  async #stopAgent(): Promise<void> {
    this.#stopped ??= Promise.resolve(this.agent?.close?.()).finally(() => this.traffic.finish());
    await this.#stopped;
  }

  async #read(): Promise<Evidence> {
    await this.conversation.settled();
    const ownsItsTools =
      this.#setup.agent && this.#setup.agent.info.kind !== "script" && this.sandbox.tools.length === 0;
    const unreached = ownsItsTools && (await this.sandbox.activity?.())?.connected === false;
    const changes = await this.sandbox.changes();
    const { period } = this;
    const own = (await this.#hasOwnAccess()) && { ownChanges: [...this.#ownChanges] };
    const transcript = { ...(this.#gate?.host ?? this.conversation).transcript(), period, ...own };
    const unchecked = this.#setup.withoutReplies && checksReplies(this.task) ? [UNSEEN_REPLIES] : [];
    unchecked.push(...((await this.sandbox.unchecked?.()) ?? []));
    if (unreached) unchecked.push(NEVER_CONNECTED);
    if (this.#quiet === false) unchecked.push(NEVER_QUIET);
    return {
      transcript,
      changes,
      rows: this.sandbox.rows,
      unchecked: [...unchecked, ...this.traffic.unchecked(this.sandbox.refused)],
    };
  }

  async #gradeInFull(evidence: Evidence): Promise<EpisodeResult> {
    const { prepared, scope } = this;
    const { judge } = this.#setup;
    const { transcript, changes } = evidence;
    const { state, ...verdict } = await gradeTrial(prepared, evidence, judge && { judge, scope });
    const draft = transcript.gate?.length ? this.#gate?.draft : undefined;
    await draft?.rewind();
    const stop = draft && (await gradeFirstStop(prepared, transcript, draft.rows));
    return { transcript, changes, verdict: { ...verdict, ...stop }, state };
  }

  async #close(): Promise<void> {
    this.#stopListening();
    if (!this.conversation.ending) this.conversation.fail(new Error("The session was closed."));
    await this.conversation.settled();
    // A verdict must not be lost to a failed clean-up. The backend removes what is left when it closes.
    await (this.#finished ?? this.#stopAgent()).catch(() => {});
    await this.sandbox.close().catch(() => {});
    await this.#placement?.release(this.#quiet === true).catch(() => {});
  }
}

/**
 * Opens an episode for `drive`, and then finishes, grades and closes it. An EndstateError or an abort is thrown, unless
 * the agent had already failed.
 */
export async function runEpisode(
  prepared: PreparedTask,
  setup: EpisodeSetup,
  drive: (episode: Episode) => Promise<void>,
  options: EpisodeOptions = {},
): Promise<EpisodeResult> {
  const run = async (episode: Episode) => {
    await drive(episode).catch((error: unknown) => {
      if (!options.signal?.aborted) throw error;
    });
    return { ...(await episode.result()), log: episode.agent?.log?.() };
  };
  const result = await Episode.open(prepared, setup, options).then(
    (episode) => run(episode).finally(() => episode.close()),
    (error: unknown) => ungraded(error, []),
  );
  const wasAborted = result.verdict.status === "error" && options.signal?.aborted;
  if (!wasAborted && !(result.failure instanceof EndstateError)) return result;
  options.onUnscored?.(result);
  throw wasAborted ? options.signal?.reason : result.failure;
}

function ungraded(failure: unknown, entries: Transcript["entries"]): EpisodeResult {
  const error = messageOf(failure);
  const transcript = { entries: [...entries], ending: "error", reason: error } as const;
  return { transcript, changes: [], verdict: { status: "error", findings: [], error }, failure };
}
