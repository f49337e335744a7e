// For stores that can only be set up and read whole.
import { EndstateError } from "../../base/errors.ts";
import { own, sameJson } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import type { Row, Rows } from "../../state/rows.ts";
import type { Sandbox, Start } from "../../world/backend.ts";
import { readerOver } from "../../world/db.ts";
import type { World } from "../../world/world.ts";
import { validated } from "../start.ts";
import { changesBetween, identityOf, type State } from "./state.ts";

const seeds = new WeakMap<World, Rows>();

/** The world's seed rows, each whole. Every trial shares them. */
export const seedRows = (world: World): Rows => cached(seeds, world, () => wholeRows(world));

function wholeRows({ name: world, seed, tables }: World): Rows {
  const whole = Object.entries(seed).map(([name, rows = []]) => {
    const table = own(tables, name);
    const place = (at: number) => () => `World "${world}", seed row ${at + 1}`;
    return [name, rows.map((row, at) => (table ? validated(name, table, row, place(at)) : row))];
  });
  return Object.fromEntries(whole);
}

/** Puts a store in a task's starting state. `usual` is its state with the seed alone, which completes partial rows. */
export async function startState(
  task: Start,
  usual: State,
  init: (rows: Rows) => Promise<State>,
  store: { readonly name: string; readonly hint: string },
): Promise<State> {
  const { tables } = task.world;
  const keyIn = (table: string, row: Row) => identityOf(row, own(tables, table)?.key ?? []);
  const given = Object.entries(task.given).flatMap(([table, rows]) =>
    rows.map((part, at) => {
      const place = () => task.locate(["given", table, at]);
      const earlier = usual.get(table)?.get(keyIn(table, part));
      const shape = own(tables, table);
      const row = { ...earlier, ...(shape ? validated(table, shape, { ...earlier, ...part }, place) : part) };
      return { table, row, key: keyIn(table, row), earlier, place };
    }),
  );
  const rows: Record<string, readonly Row[]> = { ...seedRows(task.world) };
  for (const table of new Set(given.map((one) => one.table))) {
    const laidOver = new Map<string, Row>();
    for (const { key, row } of given.filter((one) => one.table === table)) {
      laidOver.delete(key);
      laidOver.set(key, row);
    }
    const untouched = (own(rows, table) ?? []).filter((seed) => !laidOver.has(keyIn(table, seed)));
    rows[table] = [...untouched, ...laidOver.values()];
  }

  const start = await init(rows);
  for (const { table, row, key, earlier, place } of given) {
    if (!sameJson(start.get(table)?.get(key), earlier) || sameJson(row, earlier)) continue;
    throw new EndstateError("bad_task", `${place()}: ${store.name} did not take this row of ${table}.`, {
      hint: store.hint,
    });
  }
  return start;
}

/** `rows` are those of the last reading. */
export function watchState(start: State, read: () => Promise<State>): Pick<Sandbox, "rows" | "changes"> {
  let now = start;
  return {
    rows: readerOver({
      get: (table, key) => now.get(table)?.get(key),
      rows: (table) => [...(now.get(table)?.values() ?? [])],
      count: (table) => now.get(table)?.size ?? 0,
    }),
    async changes() {
      now = await read();
      return changesBetween(start, now);
    },
  };
}
