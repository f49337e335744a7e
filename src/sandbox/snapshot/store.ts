import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { within } from "../../base/deadline.ts";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { digest } from "../../state/digest.ts";
import type { Row, Rows } from "../../state/rows.ts";
import type { Backend } from "../../world/backend.ts";
import { takeTurn } from "../sqlite/kept.ts";

interface StoreContext {
  /** The trial's copy of `database`, if there is one. */
  readonly databaseUrl: string | undefined;
  /** Aborted when the time is up. */
  readonly signal: AbortSignal;
}

/** What `snapshot` takes: how to set a store up, and how to read it. */
export interface SnapshotOptions {
  /** Empties the store and writes these rows, by table: the world's `seed` with the task's `given` over it. */
  reset(rows: Record<string, Row[]>, context: StoreContext): unknown;
  /**
   * Gives all that the store holds: a list of rows for each table, even an empty one. The key is `id`, unless `table()`
   * says otherwise. A value that is no list is a row of the table `values`.
   */
  read(context: StoreContext): object | Promise<object>;
  /** A SQL backend that holds the world's other tables. */
  readonly database?: Backend;
  /** False if each `databaseUrl` leads to a part of the store of its own, so that trials need not take turns. */
  readonly shared?: boolean;
}

const HOOK_SECONDS = 120;

/** The user's two hooks, and the turn to use them. */
export class SnapshotStore {
  readonly #options: SnapshotOptions;
  readonly #turns = new Semaphore(1);

  constructor(options: SnapshotOptions) {
    this.#options = options;
  }

  /** Waits for the store, which workers and test files in other processes on this machine may be using. */
  async turn(folder: string): Promise<() => Promise<void>> {
    if (this.#options.shared === false) return async () => {};
    const release = await this.#turns.acquire();
    try {
      const lock = await takeTurn(
        join(tmpdir(), `endstate-turn-${digest([resolve(folder), String(this.#options.read), process.getuid?.()])}`),
      );
      let ending: Promise<void> | undefined;
      return () => (ending ??= lock.close().finally(release));
    } catch (error) {
      release();
      throw error;
    }
  }

  async reset(rows: Rows, databaseUrl: string | undefined): Promise<void> {
    await call("reset", (signal) => this.#options.reset(JSON.parse(JSON.stringify(rows)), { databaseUrl, signal }));
  }

  /** A copy, since a store in this process may hand out the very objects that it goes on to change. */
  async read(databaseUrl: string | undefined): Promise<JsonObject> {
    const read = await call("read", (signal) => this.#options.read({ databaseUrl, signal }));
    const state: Json = JSON.parse(JSON.stringify(read ?? null, asJson));
    if (isJsonObject(state)) return state;
    throw new EndstateError("bad_world", "The `read` of snapshot() did not return an object.", {
      hint: "Return the rows by table, such as { carts: [{ id: 1, items: [] }] }.",
    });
  }
}

async function call(hook: string, work: (signal: AbortSignal) => unknown): Promise<unknown> {
  try {
    return await within(HOOK_SECONDS, work, () => new Error(`it took over ${HOOK_SECONDS} s`));
  } catch (cause) {
    throw new Outage(redact(`The \`${hook}\` of snapshot() failed: ${messageOf(cause)}`), { cause });
  }
}

/** JSON alone would make every Map, Set and promise an empty object, and so hide each change to one. */
function asJson(key: string, value: unknown): unknown {
  if (value instanceof Promise) {
    throw new EndstateError("bad_world", `The \`read\` of snapshot() returned a promise in "${key}".`, {
      hint: "Await it, with Promise.all for a list.",
    });
  }
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value].sort();
  return typeof value === "bigint" ? String(value) : value;
}
