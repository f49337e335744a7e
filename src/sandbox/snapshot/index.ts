import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError, Outage } from "../../base/errors.ts";
import { checkOptions } from "../../base/options.ts";
import { Semaphore } from "../../base/semaphore.ts";
import type { Backend, Databases, KeptDatabase, Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import { memory } from "../memory.ts";
import { isSameWorld } from "../start.ts";
import { type SnapshotOptions, SnapshotStore } from "./store.ts";
import { SplitWorld } from "./world.ts";

export type { SnapshotOptions };

/**
 * Keeps a world's state in any store that can be reset and read, alone or beside a SQL database.
 *
 * @example
 * ```ts
 * import { snapshot } from "endstate/snapshot";
 *
 * const carts = new Map();
 *
 * export const backend = snapshot({
 *   reset(rows) {
 *     carts.clear();
 *     for (const cart of rows.carts ?? []) carts.set(cart.id, cart);
 *   },
 *   read: () => ({ carts: [...carts.values()] }),
 * });
 * ```
 */
export function snapshot(options: SnapshotOptions): Backend {
  check(options);
  const store = new SnapshotStore(options);
  const inner = options.database ?? memory;
  const noDatabase: KeptDatabase = { url: "", open: inner.open, reset: async () => true, close: async () => {} };
  const prepared: SplitWorld[] = [];

  const splitOf = (wanted: World) => {
    const split = prepared.findLast(({ world }) => isSameWorld(world, wanted));
    if (!split) throw new Error(`The snapshot backend was not prepared for "${wanted.name}".`);
    return split;
  };
  const openOn = async (database: Pick<Backend, "open">, task: Start) => {
    const split = splitOf(task.world);
    return split.open(task, (part) => database.open(part), { onClose: await store.turn(split.folder) });
  };

  const databases: Databases = {
    takeTurns: options.shared !== false,
    // An application may write at any time, so it has the store for as long as it runs.
    async keep(world, { task, ...more } = {}) {
      const split = splitOf(world);
      const endTurn = await store.turn(split.folder);
      const trials = new Semaphore(1);
      let kept = noDatabase;
      const close = () => kept.close().finally(endTurn);
      return closingOnFailure({ close }, async () => {
        const part = task && split.innerTask(task);
        kept = (await inner.databases?.keep(split.innerWorld(world), { ...more, task: part })) ?? noDatabase;
        await split.give(task ?? { id: "", world, given: {}, locate: () => world.name }, kept.url || undefined);
        let isGiven = task !== undefined;
        const open = async (next: Start) => {
          const release = await trials.acquire();
          let ended = false;
          const onClose = async () => {
            if (!ended) release();
            ended = true;
          };
          const opening = split.open(next, kept.open, { isGiven, onClose });
          isGiven = false;
          return opening;
        };
        return { url: kept.url, open, reset: kept.reset, close };
      });
    },
    hold: async (world, name) => (await inner.databases?.hold(splitOf(world).innerWorld(world), name)) ?? noDatabase,
    async borrow(world, name) {
      const borrowed = (await inner.databases?.borrow(splitOf(world).innerWorld(world), name)) ?? noDatabase;
      return { url: borrowed.url, open: (task) => openOn(borrowed, task) };
    },
  };

  return {
    name: "snapshot",
    async prepare(world, folder = ".") {
      const split = new SplitWorld(world, folder, store);
      const endTurn = await store.turn(folder);
      try {
        const discovered = await split.prepare(inner);
        prepared.push(split);
        return discovered;
      } catch (cause) {
        if (!(cause instanceof Outage)) throw cause;
        const hint = "Start the store, or fix the hook.";
        throw new EndstateError("backend_unavailable", `World "${world.name}": ${cause.message}`, { hint, cause });
      } finally {
        await endTurn();
      }
    },
    open: (task) => openOn(inner, task),
    databases,
    realDatabases: () => inner.realDatabases?.() ?? [],
    filled: inner.filled,
    close: async () => inner.close?.(),
  };
}

function check(options: SnapshotOptions): void {
  checkOptions("snapshot()", options, ["reset", "read", "database", "shared"]);
  const refuse = (problem: string, hint: string) => {
    throw new EndstateError("bad_option", `snapshot() ${problem}.`, { hint });
  };
  for (const hook of ["reset", "read"] as const) {
    if (typeof options?.[hook] !== "function")
      refuse(`needs a function for \`${hook}\``, "See docs/reference/databases.md.");
  }
  if (options.database !== undefined && !options.database.databases) {
    refuse("has a `database` that is no SQL backend", "Use postgres(), mysql() or sqlite().");
  }
  if (options.shared === false && !options.database) {
    refuse("cannot tell trials apart without a `database`", "Leave out `shared`, and trials take turns.");
  }
}
