// SQL as a step of a solution or a pitfall.
import { z } from "zod";
import type { Call } from "../world/call.ts";
import { SQL_TOOL } from "../world/steps.ts";
import type { World } from "../world/world.ts";
import type { Refuse } from "./effect-values.ts";

export const sqlStep = z.strictObject({
  sql: z.string().regex(/\S/, "expected some SQL").describe("Runs on the trial's database, in one transaction."),
  params: z.array(z.unknown()).optional().describe("The values of $1, $2 on Postgres, and of ? elsewhere."),
  fails: z.boolean().optional().describe("The database is meant to reject it."),
});

export function readSqlStep({ fails, ...args }: z.output<typeof sqlStep>, world: World, refuse: Refuse): Call {
  if (!Object.values(world.tables).some((table) => table["~stored"])) {
    const hint = "Call a tool, or give the world a sqlite, postgres or mysql `backend`.";
    refuse(["sql"], `world "${world.name}" is not kept in a SQL database.`, hint);
  }
  return { tool: SQL_TOOL, args, fails } as Call;
}
