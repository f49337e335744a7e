import { groupBy } from "../../base/maps.ts";
import type { BoundStatement, Connection } from "../../db/connection.ts";
import type { Pool } from "../../db/pool.ts";
import type { Row } from "../../state/rows.ts";
import { whenIdle } from "./transaction.ts";

interface Waiting {
  readonly statement: BoundStatement;
  resolve(rows: Row[] | Promise<Row[]>): void;
}

/**
 * Runs statements that do not depend on each other. Those that come while one group is under way form the next, which
 * takes one round trip, between `before` and `after`. If a group fails, each of its statements is run alone.
 */
export function grouped(
  pool: Pool,
  before: readonly BoundStatement[],
  after: readonly BoundStatement[] = [],
): Connection["query"] {
  const waiting: Waiting[] = [];
  let sending = false;
  const send = async (statements: readonly BoundStatement[]) =>
    (await pool.use((connection) => connection.batch([...before, ...statements, ...after]))).slice(before.length);

  async function drain() {
    for (await whenIdle(); waiting.length > 0; await whenIdle()) {
      // Neighbours with the same text are parsed once.
      const group = [...groupBy(waiting.splice(0), ({ statement }) => statement[0]).values()].flat();
      const results = await send(group.map(({ statement }) => statement)).catch(() => undefined);
      for (const [at, { statement, resolve }] of group.entries())
        resolve(results?.[at] ?? send([statement]).then(([rows = []]) => rows));
    }
    sending = false;
  }

  return (text, values = []) =>
    new Promise((resolve) => {
      waiting.push({ statement: [text, values], resolve });
      if (!sending) void drain();
      sending = true;
    });
}
