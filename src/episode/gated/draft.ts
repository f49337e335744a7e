// A trial's sandbox, used as a draft. Nobody else sees it, so to commit is to keep it and to drop is to go back.

import { own } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { type Decision, decide } from "../../gate/decide.ts";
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
  type Workspace,
} from "../../gate/machine.ts";
import { stoppingRequests } from "../../gate/stop-requests.ts";
import type { Changeset } from "../../state/changeset.ts";
import type { Called, GateStop } from "../../task/transcript.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { CallResult } from "../../world/call.ts";
import type { RowReader } from "../../world/db.ts";
import { DEFAULT_ACTOR, type ToolListing } from "../../world/tool.ts";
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

  /** Told when a rule refuses a call before it runs. */
  onRefusal: (stop: Omit<GateStop, "after">) => void = () => {};

  readonly #world: World;
  readonly #open: () => Promise<Sandbox>;
  readonly #inOrder = oneAtATime();
  readonly #committed: Called[] = [];
  /** The numbers of the calls that the sandbox has run. */
  readonly #ran = new Set<number>();
  #draft = NEW_DRAFT;
  #inner: Sandbox;
  #closed = false;

  constructor(world: World, first: Sandbox, open: () => Promise<Sandbox>) {
    this.#world = cached(gatedWorlds, world, () => ({ ...world, tools: offeredTools(world, DEFAULT_ACTOR) }));
    this.#inner = first;
    this.#open = open;
    this.tools = toolsOf(this.#world);
  }

  get hasCalls(): boolean {
    return this.#draft.log.length > 0;
  }

  call(tool: string, args: unknown, number: number): Promise<CallResult> {
    return this.#inOrder(async () => {
      const workspace: Workspace = {
        rows: async () => this.rows,
        run: (call) => {
          this.#ran.add(number);
          return stoppingRequests(tool, own(this.#world.tools, tool), () => this.#inner.call(tool, call.args, number));
        },
        undo: () => {
          this.#ran.delete(number);
          return this.#goBackTo(this.#toolCalls());
        },
      };
      const terms = { world: this.#world, tools: this.#world.tools };
      const { call: made, findings } = await takeCall(terms, this.#draft, workspace, { tool, args, number });
      if (findings) {
        // The figures need what the call would have done.
        await workspace.run(made);
        this.onRefusal({ outcome: "rejected", call: number, findings, changes: await this.#inner.changes() });
        await workspace.undo();
      }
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
    return stagedCalls(this.#draft).filter(({ number }) => this.#ran.has(number));
  }

  async #drop(): Promise<void> {
    const calls = this.#toolCalls();
    const firstWrite = calls.findIndex(({ changes }) => changes.length > 0);
    // What was read before the first write was true, and may have drawn on the sandbox's random numbers.
    this.#committed.push(...calls.splice(0, firstWrite === -1 ? calls.length : firstWrite));
    if (calls.length === 0) return;
    for (const { number } of calls) this.dropped.add(number);
    await this.#goBackTo([]);
  }

  async #goBackTo(staged: readonly Called[]): Promise<void> {
    await this.#reopen();
    await repeatCalls([...this.#committed, ...staged], this.#inner, shapesOf(this.#world));
  }

  async #reopen(): Promise<void> {
    // First, because a backend lets only so many be open at once.
    await this.#inner.close();
    this.#inner = await this.#open();
    if (this.#closed) await this.#inner.close();
  }
}
