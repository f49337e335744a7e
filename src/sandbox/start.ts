import { EndstateError } from "../base/errors.ts";
import { isRecord, own } from "../base/json.ts";
import { cached } from "../base/maps.ts";
import { suggest } from "../base/words.ts";
import { keyOf, type Row } from "../state/rows.ts";
import { Store } from "../state/store.ts";
import type { Start } from "../world/backend.ts";
import { storedRow } from "../world/db.ts";
import { InvalidRow } from "../world/search.ts";
import type { Table } from "../world/table.ts";
import type { World } from "../world/world.ts";

const seeds = new WeakMap<World, Store>();
const starts = new WeakMap<Start, Store>();

/** The state that every trial of a task starts from. It is built once, on top of the world's seed. */
export const startingState = (task: Start): Store => cached(starts, task, () => withGiven(task));

export const seedState = (world: World): Store => cached(seeds, world, () => seeded(world));

/** A prepared world is a copy, but keeps its name and its seed. */
export const isSameWorld = (one: World, other: World) => one.name === other.name && one.seed === other.seed;

function withGiven(task: Start): Store {
  const store = new Store(seedState(task.world));
  for (const [name, rows] of Object.entries(task.given)) {
    const table = tableOf(task.world, name);
    rows.forEach((given, at) => {
      const earlier = store.get(name, keyOf(given, table.key));
      const row = validated(name, table, { ...earlier, ...given }, () => task.locate(["given", name, at]));
      store.put(name, keyOf(row, table.key), row);
    });
  }

  return store;
}

function seeded(world: World): Store {
  const store = new Store();
  for (const [name, rows = []] of Object.entries(world.seed)) {
    const table = tableOf(world, name);
    rows.forEach((seed, at) => {
      const place = () => `World "${world.name}", seed row ${at + 1}`;
      const row = validated(name, table, seed, place);
      const key = keyOf(row, table.key);
      if (store.get(name, key)) {
        throw new EndstateError("bad_world", `${place()}: ${name} already has a row with the key ${key}.`, {
          hint: "Give each seed row its own key.",
        });
      }
      store.put(name, key, row);
    });
  }

  return store;
}

function tableOf(world: World, name: string): Table {
  const table = own(world.tables, name);
  if (table) return table;
  throw new EndstateError("bad_task", `World "${world.name}" has no table "${name}".`, {
    hint: suggest(name, Object.keys(world.tables)),
  });
}

export function validated(name: string, table: Table, row: unknown, place: () => string): Row {
  try {
    return storedRow(name, table, row);
  } catch (cause) {
    if (!(cause instanceof InvalidRow)) throw cause;
    const hint = isRecord(row)
      ? "Correct the row. A new row needs every field that has no default; a change to a seed row needs its key."
      : "Write each row as an object.";
    throw new EndstateError("bad_task", `${place()}: ${cause.message}`, { hint, cause });
  }
}
