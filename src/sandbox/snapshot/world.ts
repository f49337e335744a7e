import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { own } from "../../base/json.ts";
import { digest } from "../../state/digest.ts";
import type { Rows } from "../../state/rows.ts";
import type { Backend, Discovered, Sandbox, Start } from "../../world/backend.ts";
import type { Tables } from "../../world/table.ts";
import type { World } from "../../world/world.ts";
import { liveRows, snapshotSandbox, toolsOver } from "./sandbox.ts";
import { type State, stateOf, undeclaredTables } from "./state.ts";
import type { SnapshotStore } from "./store.ts";
import { seedRows, startState } from "./watch.ts";

const HINT = "`reset` must write the rows that it is given, and `read` must return them.";

function those<Value>(record: Readonly<Record<string, Value>>, test: (name: string) => boolean) {
  return Object.fromEntries(Object.entries(record).filter(([name]) => test(name)));
}

/** Opens the inner backend's sandbox for its part of a task. */
type OpenInner = (task: Start) => Promise<Sandbox>;

/** A world whose tables are shared out between a store and another backend. */
export class SplitWorld {
  readonly world: World;
  readonly folder: string;
  readonly #store: SnapshotStore;
  #names: readonly string[] = [];
  #theirs: Tables = {};
  #seed: World["seed"] = {};
  #usual: State = new Map();

  constructor(world: World, folder: string, store: SnapshotStore) {
    this.world = world;
    this.folder = folder;
    this.#store = store;
  }

  /** The store's tables are those that `read` names. With no `prepare`, the other backend holds none. */
  async prepare(inner: Backend): Promise<Discovered> {
    const { world } = this;
    const reported = [...stateOf(await this.#store.read(undefined), world.tables).keys()];
    this.#names = inner.prepare
      ? reported
      : [...new Set([...reported, ...Object.keys(world.tables), ...Object.keys(world.seed)])];
    this.#seed = those(world.seed, (name) => !this.#holds(name));
    const found = await inner.prepare?.(this.innerWorld(world), this.folder);
    this.#theirs = found?.tables ?? {};
    for (const name of reported.filter((name) => own(this.#theirs, name))) {
      throw new EndstateError(
        "bad_world",
        `World "${world.name}": both the database and \`read\` have a table "${name}".`,
        {
          hint: "Give it another name in what `read` returns.",
        },
      );
    }
    const seed = seedRows(this.#ownWorld(world));
    this.#usual = await this.#reset(seed, undefined);
    for (const name of this.#names.filter((name) => own(seed, name)?.length && !this.#usual.get(name)?.size)) {
      throw new EndstateError("bad_world", `World "${world.name}": the store did not take the seed rows of ${name}.`, {
        hint: HINT,
      });
    }
    // A declared table that is never read would show no change, whatever the agent did.
    for (const name of this.#names.filter((name) => !this.#usual.has(name))) {
      throw new EndstateError("bad_world", `World "${world.name}": \`read\` does not return the table "${name}".`, {
        hint: "Return a list for each table, even an empty one.",
      });
    }
    const undeclared = Object.entries(undeclaredTables(this.#usual, world.tables));
    const tables = {
      ...this.#theirs,
      ...Object.fromEntries(undeclared.map(([name, table]) => [name, { ...table, "~open": true }])),
    };
    return { ...found, tables, fingerprint: digest([found?.fingerprint, [...this.#usual.keys()].sort()]) };
  }

  innerWorld(world: World): World {
    return { ...world, seed: this.#seed, tables: those(world.tables, (name) => !this.#holds(name)) };
  }

  innerTask(task: Start): Start {
    const given = those(task.given, (name) => !this.#holds(name));
    return { ...task, given, world: this.innerWorld(task.world), original: task.original ?? task };
  }

  /** Puts the store in a task's starting state. */
  async give(task: Start, databaseUrl: string | undefined): Promise<void> {
    const own = { ...task, given: those(task.given, (name) => this.#holds(name)), world: this.#ownWorld(task.world) };
    const start = await startState(own, this.#usual, (rows) => this.#reset(rows, databaseUrl), {
      name: "the store",
      hint: HINT,
    });
    for (const [name, rows] of start) {
      if (rows.size <= (this.#usual.get(name)?.size ?? 0) + (own.given[name]?.length ?? 0)) continue;
      throw new EndstateError("bad_world", `World "${task.world.name}": rows of ${name} are left after \`reset\`.`, {
        hint: "`reset` must first remove all that an earlier trial may have written.",
      });
    }
  }

  /** `isGiven` says that the store has the task's rows already, with what an application wrote as it started. */
  async open(task: Start, openInner: OpenInner, { isGiven = false, onClose = async () => {} } = {}): Promise<Sandbox> {
    const { world } = task;
    let inner: Sandbox | undefined;
    const read = async () => stateOf(await this.#store.read(inner?.databaseUrl), world.tables);
    const close = async () => inner?.close().finally(onClose) ?? onClose();
    return closingOnFailure({ close }, async () => {
      const part = this.innerTask(task);
      const tools = toolsOver(world.tools, this.#ownWorld(world).tables, liveRows(read));
      inner = await openInner({ ...part, world: { ...part.world, tools } });
      if (!isGiven) await this.give(task, inner.databaseUrl);
      return snapshotSandbox({ world, inner, theirs: this.#theirs, start: await read(), read, close });
    });
  }

  #holds(table: string): boolean {
    return this.#names.includes(table) || this.#usual.has(table);
  }

  #ownWorld(world: World): World {
    const holds = (name: string) => this.#holds(name);
    return { ...world, seed: those(world.seed, holds), tables: those(world.tables, holds) };
  }

  async #reset(rows: Rows, databaseUrl: string | undefined): Promise<State> {
    await this.#store.reset({ ...Object.fromEntries(this.#names.map((name) => [name, []])), ...rows }, databaseUrl);
    return stateOf(await this.#store.read(databaseUrl), this.world.tables);
  }
}
