// A trial's sandbox, used as a draft. Nobody else sees it, so to commit is to keep it and to drop is to go back.

import { seededRandom } from "../../base/random.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { type Decision, decide, mayCall } from "../../gate/decide.ts";
import { DISCARD, GATE_TOOLS, isGateTool, reasonForReview } from "../../gate/gate-tools.ts";
import { type Changeset, netChanges } from "../../state/changeset.ts";
import type { Called } from "../../task/transcript.ts";
import type { Sandbox } from "../../world/backend.ts";
import { type CallResult, runTool, unknownTool } from "../../world/call.ts";
import type { RowReader } from "../../world/db.ts";
import { DEFAULT_ACTOR } from "../../world/rules.ts";
import type { ToolListing } from "../../world/tool.ts";
import { clockOf, shapesOf, toolsOf, type World } from "../../world/world.ts";
import { repeatCalls } from "./repeat.ts";

export interface Submitted extends Decision {
  /** All that the trial would have changed, had this draft committed. */
  readonly changes: Changeset;
}

/** It is given a world and no task, so the gate cannot see what is expected. */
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
  #pending: Called[] = [];
  #askedForReview: string | undefined;
  #inner: Sandbox;
  #closed = false;

  constructor(world: World, first: Sandbox, open: () => Promise<Sandbox>) {
    this.#world = world;
    this.#inner = first;
    this.#open = open;
    this.tools = gatedTools(world);
  }

  call(tool: string, args: unknown, number: number): Promise<CallResult> {
    return this.#inOrder(async () => {
      const names = this.tools.map(({ name }) => name);
      if (!names.includes(tool)) return { ...unknownTool(tool, names), changes: [] };
      const result = await (isGateTool(tool) ? this.#answer(tool, args) : this.#inner.call(tool, args, number));
      const called: Called = { kind: "call", number, tool, args: JSON.parse(JSON.stringify(args ?? {})), ...result };
      this.#askedForReview ??= reasonForReview([called]);
      if (!isGateTool(tool)) this.#pending.push(called);
      if (tool === DISCARD && result.outcome === "ok") await this.#drop();
      return result;
    });
  }

  /** Keeps the draft or drops it, as the gate decides. A draft with no changes stays open, and gives nothing. */
  submit(): Promise<Submitted | undefined> {
    return this.#inOrder(async () => {
      const calls = this.#pending;
      const changes = changesBy(calls);
      if (changes.length === 0) return undefined;
      const askedForReview = this.#askedForReview;
      const decision = await decide({ world: this.#world, changes, calls, rows: this.rows, askedForReview });
      const submitted = { ...decision, changes: await this.#inner.changes() };
      if (decision.outcome !== "rejected") this.#askedForReview = undefined;
      if (decision.outcome === "committed") this.#committed.push(...this.#pending.splice(0));
      else await this.#drop();
      return submitted;
    });
  }

  /** Drops the draft unseen. Gives what the trial would have changed, if the draft held anything. */
  cancel(): Promise<Changeset | undefined> {
    return this.#inOrder(async () => {
      if (changesBy(this.#pending).length === 0) return undefined;
      const changes = await this.#inner.changes();
      await this.#drop();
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

  async #answer(tool: string, args: unknown): Promise<CallResult> {
    const never = () => {
      throw new Error("The gate's own tools write nothing.");
    };
    const access = { ...this.rows, insert: never, update: never, delete: never, nextSerial: never };
    const on = { access, now: clockOf(this.#world), random: seededRandom(tool) };
    return { ...(await runTool({ ...this.#world, tools: GATE_TOOLS }, tool, args, on)), changes: [] };
  }

  async #drop(): Promise<void> {
    const calls = this.#pending.splice(0);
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

const changesBy = (calls: readonly Called[]) => netChanges(calls.flatMap(({ changes }) => changes));

const listings = new WeakMap<World, readonly ToolListing[]>();

function gatedTools(world: World): readonly ToolListing[] {
  const known = listings.get(world);
  if (known) return known;
  const permitted = Object.entries(world.tools).filter(([name]) => mayCall(world, name, DEFAULT_ACTOR));
  const listing = toolsOf({ ...world, tools: { ...Object.fromEntries(permitted), ...GATE_TOOLS } });
  listings.set(world, listing);
  return listing;
}
