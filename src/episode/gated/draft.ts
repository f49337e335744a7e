// A trial's sandbox, used as a draft. Nobody else sees it, so to commit is to keep it and to drop is to go back.
import { oneAtATime } from "../../base/semaphore.ts";
import { type Decision, decide } from "../../gate/decide.ts";
import { isGateTool } from "../../gate/gate-tools.ts";
import {
  afterDecision,
  afterEntry,
  awaitsDecision,
  changesBy,
  NEW_DRAFT,
  offeredTools,
  stagedCalls,
  startsOver,
  takeCall,
} from "../../gate/machine.ts";
import type { Changeset } from "../../state/changeset.ts";
import type { Called } from "../../task/transcript.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { CallResult } from "../../world/call.ts";
import type { RowReader } from "../../world/db.ts";
import { DEFAULT_ACTOR } from "../../world/rules.ts";
import type { ToolListing } from "../../world/tool.ts";
import { shapesOf, toolsOf, type World } from "../../world/world.ts";
import { repeatCalls } from "./repeat.ts";

export interface Submitted extends Decision {
  /** All that the trial would have changed, had this draft committed. */
  readonly changes: Changeset;
}

/** Listing a world's tools takes longer than most trials. */
const gatedWorlds = new WeakMap<World, World>();

/** One request after another. It is given a world and no task, so the gate cannot see what is expected. */
export class DraftSandbox implements Sandbox {
  readonly tools: readonly ToolListing[];
  readonly rows: RowReader = {
    get: (table, key) => this.#inner.rows.get(table, key),
    find: (table, where) => this.#inner.rows.find(table, where),
    count: (table, where) => this.#inner.rows.count(table, where),
  };
  /** The numbers of the calls whose work came to nothing. */
  readonly dropped = new Set<number>();

  readonly #world: World;
  readonly #open: () => Promise<Sandbox>;
  readonly #inOrder = oneAtATime();
  readonly #committed: Called[] = [];
  #draft = NEW_DRAFT;
  #inner: Sandbox;
  #closed = false;

  constructor(world: World, first: Sandbox, open: () => Promise<Sandbox>) {
    this.#world = gatedWorlds.get(world) ?? { ...world, tools: offeredTools(world, DEFAULT_ACTOR) };
    gatedWorlds.set(world, this.#world);
    this.#inner = first;
    this.#open = open;
    this.tools = toolsOf(this.#world);
  }

  get hasCalls(): boolean {
    return this.#draft.log.length > 0;
  }

  call(tool: string, args: unknown, number: number): Promise<CallResult> {
    return this.#inOrder(async () => {
      const workspace = { run: this.#inner.call.bind(this.#inner) };
      const made = await takeCall(this.#world, this.#draft, workspace, { tool, args, number });
      if (startsOver(made)) await this.#drop();
      this.#draft = afterEntry(this.#draft, made);
      return { outcome: made.outcome, result: made.result, changes: made.changes };
    });
  }

  /** Keeps the draft or drops it, as the gate decides. Gives nothing if the last rejection stands. */
  submit(): Promise<Submitted | undefined> {
    return this.#inOrder(async () => {
      const draft = this.#draft;
      if (!awaitsDecision(draft)) return undefined;
      const calls = stagedCalls(draft);
      const { log } = draft;
      const decision = await decide({ world: this.#world, changes: changesBy(calls), calls, rows: this.rows, log });
      const commits = decision.outcome === "committed";
      const changes = commits ? [] : await this.#inner.changes();
      if (commits) this.#committed.push(...this.#toolCalls());
      else await this.#drop();
      const next = afterDecision(draft, decision.outcome);
      this.#draft = next.status === "open" ? { ...next, log } : NEW_DRAFT;
      return { ...decision, changes };
    });
  }

  /** Ends the request undecided. Gives what the trial would have changed, if the draft held anything. */
  cancel(): Promise<Changeset | undefined> {
    return this.#inOrder(async () => {
      const changes = changesBy(stagedCalls(this.#draft)).length > 0 ? await this.#inner.changes() : undefined;
      if (changes) await this.#drop();
      this.#draft = NEW_DRAFT;
      return changes;
    });
  }

  /** Goes back to the task's starting rows. Only for when the trial has been graded. */
  rewind(): Promise<void> {
    return this.#inOrder(() => this.#reopen());
  }

  changes(): Promise<Changeset> {
    return this.#inOrder(() => this.#inner.changes());
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#inner.close();
  }

  #toolCalls(): Called[] {
    return stagedCalls(this.#draft).filter(
      ({ tool, outcome }) => !isGateTool(tool) && (outcome === "ok" || outcome === "refused"),
    );
  }

  async #drop(): Promise<void> {
    const calls = this.#toolCalls();
    const firstWrite = calls.findIndex(({ changes }) => changes.length > 0);
    // What was read before the first write was true, and may have drawn on the sandbox's random numbers.
    this.#committed.push(...calls.splice(0, firstWrite === -1 ? calls.length : firstWrite));
    if (calls.length === 0) return;
    for (const { number } of calls) this.dropped.add(number);
    await this.#reopen();
    await repeatCalls(this.#committed, this.#inner, shapesOf(this.#world));
  }

  async #reopen(): Promise<void> {
    // First, because a backend lets only so many be open at once.
    await this.#inner.close();
    this.#inner = await this.#open();
    if (this.#closed) await this.#inner.close();
  }
}
