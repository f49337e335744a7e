import { groupBy } from "../../base/maps.ts";
import type { PreparedTask } from "../../episode/prepare.ts";
import { REQUESTS, rowOf } from "../../state/changeset.ts";
import { shapesOf, toolNamesOf } from "../../world/world.ts";
import { writingRoutes } from "./routes.ts";

/** What none of a world's tasks changes or calls, in its expectation or its solution. */
export interface Untouched {
  readonly world: string;
  readonly tables: readonly string[];
  readonly tools: readonly string[];
  /** The writing ones, as `payments POST /v1/refunds`. */
  readonly routes: readonly string[];
}

export function untouchedBy(all: readonly PreparedTask[]): Untouched[] {
  return [...groupBy(all, ({ task }) => task.world)].map(([world, tasks]) => {
    const writes = tasks.flatMap(({ expected, solved }) => [
      ...expected.anyOf.flat().map((effect) => ({ table: effect.table, row: effect.with })),
      ...(solved?.changes ?? []).map((change) => ({ table: change.table, row: rowOf(change) })),
    ]);
    const tables = new Set(writes.map(({ table }) => table));
    const tools = new Set(tasks.flatMap(({ task }) => task.solution?.calls.map(({ tool }) => tool) ?? []));
    const requests = writes.flatMap(({ table, row }) => (table === REQUESTS && row ? [row] : []));
    return {
      world: world.name,
      tables: Object.keys(world.tables).filter((table) => !tables.has(table) && !shapesOf(world)[table]?.ignored),
      tools: toolNamesOf(world).filter((tool) => !tools.has(tool)),
      routes: Object.keys(world.services ?? {}).flatMap((service) =>
        writingRoutes(world, service)
          .filter(({ takes }) => !requests.some((request) => request.service === service && takes(request)))
          .map(({ name }) => `${service} ${name}`),
      ),
    };
  });
}
