import { own } from "../../base/json.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { attribute } from "../../db/attribution.ts";
import { markStamps } from "../../db/generated.ts";
import { type Change, type Changeset, isEffectTable, stepBetween } from "../../state/changeset.ts";
import { digest } from "../../state/digest.ts";
import type { Sandbox } from "../../world/backend.ts";
import { openDb, type RowAccess, type RowReader } from "../../world/db.ts";
import { InvalidRow } from "../../world/search.ts";
import type { Tables } from "../../world/table.ts";
import type { Tool, Tools } from "../../world/tool.ts";
import { shapesOf, type World } from "../../world/world.ts";
import { changesBetween, type State } from "./state.ts";
import { watchState } from "./watch.ts";

/** Reads the store afresh each time. */
export function liveRows(read: () => Promise<State>): RowReader {
  const rows = async () => watchState(await read(), read).rows;
  return {
    get: async (...query) => (await rows()).get(...query),
    find: async (...query) => (await rows()).find(...query),
    count: async (...query) => (await rows()).count(...query),
  };
}

/** The tools, with the store's tables in their `db` too. */
export function toolsOver(tools: Tools, tables: Tables, rows: RowReader): Tools {
  const refuse = (table: string): never => {
    throw new InvalidRow(`db.${table} can only be read. Write to a snapshot's store with the store's own client.`);
  };
  const access: RowAccess = { ...rows, insert: refuse, update: refuse, delete: refuse, nextSerial: refuse };
  const over = (tool: Tool): Tool => ({
    ...tool,
    run: (args, context) => tool.run(args, { ...context, db: { ...context.db, ...openDb(tables, access) } }),
  });
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, over(tool)]));
}

interface Parts {
  readonly world: World;
  /** Runs the tools, and holds the messages and the tables named in `theirs`. */
  readonly inner: Sandbox;
  readonly theirs: Tables;
  readonly start: State;
  read(): Promise<State>;
  close(): Promise<void>;
}

/** What a call did to the store is how it differs after the call from before it. */
export function snapshotSandbox({ world, inner, theirs, start, read, close }: Parts): Sandbox {
  const inOrder = oneAtATime();
  const started = Date.now();
  const history: Change[] = [];
  const watched = watchState(start, read);
  const changes = async (): Promise<Changeset> =>
    markStamps(await watched.changes(), started, { tables: shapesOf(world) });
  const holder = (table: string) => (isEffectTable(table) || own(theirs, table) ? inner.rows : watched.rows);

  return {
    ...inner,
    rows: {
      get: (table, ...query) => holder(table).get(table, ...query),
      find: (table, ...query) => holder(table).find(table, ...query),
      count: (table, ...query) => holder(table).count(table, ...query),
    },
    call: (tool, args, number, earlier) =>
      inOrder(async () => {
        const before = await changes();
        const result = await inner.call(tool, args, number, earlier);
        // Even after a refusal, since the store has no transaction to roll back.
        const made = stepBetween(before, await changes()).map((change) => ({ ...change, call: number }));
        for (const change of made) history.push(change);
        return { ...result, changes: [...result.changes, ...made] };
      }),
    changes: () =>
      inOrder(async () => [
        ...(await inner.changes()),
        ...attribute(await changes(), history, (table) => own(world.tables, table)?.key.length === 0),
      ]),
    async activity() {
      const found = changesBetween(start, await read());
      const idle = { running: false, inTransaction: false, statements: "", writes: "", connected: true };
      const activity = (await inner.activity?.()) ?? idle;
      const connected = activity.connected || found.length > 0;
      return { ...activity, connected, writes: `${activity.writes} ${digest(found)}` };
    },
    close,
  };
}
