import { cached } from "../base/maps.ts";
import { seededRandom } from "../base/random.ts";
import { oneAtATime } from "../base/semaphore.ts";
import { markStamps } from "../db/generated.ts";
import { type Change, netChanges } from "../state/changeset.ts";
import { hasRelativeTime, periodOf, withTimesAt } from "../state/period.ts";
import { keyOf, type Rows } from "../state/rows.ts";
import { Store } from "../state/store.ts";
import type { Task } from "../task/task.ts";
import type { Backend, Sandbox, Start } from "../world/backend.ts";
import { runTool } from "../world/call.ts";
import { type RowAccess, readerOver } from "../world/db.ts";
import { clockOf, shapesOf, toolsOf } from "../world/world.ts";
import { withServices } from "./services/sandbox.ts";
import { startingState } from "./start.ts";

export const memory: Backend = { name: "memory", open: async (task) => openInMemory(task) };

/** Opens a fresh sandbox for a task, on its world's backend. Its relative times count from `now`. */
export async function openSandbox(
  task: Task,
  now = periodOf(task.world).from,
  on: Pick<Backend, "open"> = task.world.backend ?? memory,
): Promise<Sandbox> {
  return withServices(task.world, await on.open(startAt(task, now)));
}

const withRelativeTimes = new WeakMap<Rows, boolean>();

/** The task, with the relative times of its rows counted from `now`. */
export function startAt(task: Task, now: number): Start {
  const isRelative = cached(withRelativeTimes, task.given, () => hasRelativeTime(task.given));
  return isRelative ? { ...task, given: withTimesAt(task.given, now) as Rows, original: task } : task;
}

function openInMemory(task: Start): Sandbox {
  const { world } = task;
  const state = new Store(startingState(task));
  const random = seededRandom("sandbox", task.id);
  const history: Change[] = [];
  const inOrder = oneAtATime();
  let serials: ReadonlyMap<string, number> = new Map();

  return {
    tools: toolsOf(world),
    rows: readerOver(state),
    call: (tool, args, number) =>
      inOrder(async () => {
        const started = Date.now();
        const pending = new Store(state);
        const pendingSerials = new Map(serials);
        const access = accessTo(pending, task, pendingSerials);
        const { outcome, result } = await runTool(world, tool, args, { access, now: clockOf(world), random });
        if (outcome !== "ok") return { outcome, result, changes: [] };

        const changes = markStamps(pending.changes(), started, { tables: shapesOf(world) }).map((change) => ({
          ...change,
          call: number,
        }));
        pending.commit();
        serials = pendingSerials;
        for (const change of changes) history.push(change);
        return { outcome, result, changes };
      }),
    changes: () => inOrder(async () => netChanges(history)),
    close: async () => {},
  };
}

/** Reads and writes a store that lies on the task's starting state. `serials` holds each table's last number. */
function accessTo(store: Store, task: Start, serials: Map<string, number>): RowAccess {
  const start = startingState(task);
  const { get, find, count } = readerOver(store);
  return {
    get,
    find,
    count,
    insert(table, row) {
      store.put(table, keyOf(row, shapesOf(task.world)[table]?.key ?? []), row);
      return row;
    },
    update(table, key, { whole }) {
      store.put(table, key, whole);
      return whole;
    },
    delete: (table, key) => store.delete(table, key),
    nextSerial(table) {
      const newKey = task.world.tables[table]?.newKey;
      const first = (serials.get(table) ?? start.count(table)) + 1;
      // A deleted row's key is not given out again, or a delete and an insert would read as an update.
      const wasUsed = (serial: number) => newKey && start.get(table, String(newKey(serial)));
      let serial = first;
      while (wasUsed(serial) && serial < first + start.count(table)) serial++;
      serials.set(table, serial);
      return serial;
    },
  };
}
