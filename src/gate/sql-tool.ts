import type { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { type SqlClient, withClient } from "../db/postgres/client.ts";
import type { Tables } from "../world/table.ts";
import { type Tool, type ToolContext, type ToolOptions, tool } from "../world/tool.ts";

/** What a `sqlTool`'s `run` is given beside its arguments. */
export interface SqlToolContext extends Omit<ToolContext, "db" | "~sql"> {
  /** A `pg` pool and client in one, inside the call's transaction. Its own BEGIN and COMMIT become savepoints. */
  readonly client: SqlClient;
}

/** What `sqlTool` takes. */
export interface SqlToolOptions<Input extends z.ZodType> extends Omit<ToolOptions<Tables, Input>, "tables" | "run"> {
  /** As for `tool`. Behind the gate it is run more than once, so all that it does must go through its context. */
  run(args: z.output<Input>, context: SqlToolContext): unknown;
}

/**
 * Declares a tool that runs your own SQL on Postgres, through `pg` or an ORM on it, in tests and behind the gate.
 *
 * @example
 * ```ts
 * import { z } from "endstate";
 * import { sqlTool } from "endstate/gate";
 *
 * export const refund = sqlTool({
 *   description: "Refund an order.",
 *   input: z.object({ order: z.number(), amount: z.number() }),
 *   async run({ order, amount }, { client, send }) {
 *     await client.query("insert into refunds (order_id, amount) values ($1, $2)", [order, amount]);
 *     await send({ channel: "payment", to: `order ${order}`, amount });
 *     return { refunded: amount };
 *   },
 * });
 * ```
 */
export function sqlTool<Input extends z.ZodType>(options: SqlToolOptions<Input>): Tool<Input> {
  return tool({
    ...options,
    run(args, { db: _db, "~sql": session, ...context }) {
      if (session) return withClient(session, (client) => options.run(args, { ...context, client }));
      throw new EndstateError("bad_world", "A sqlTool was called on a world that is not on Postgres.", {
        hint: "Give the world `backend: postgres(…)` for its tests, and the gate a postgres:// URL.",
      });
    },
  });
}
