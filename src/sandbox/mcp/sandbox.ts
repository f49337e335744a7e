import { isRecord, own } from "../../base/json.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { showValue } from "../../base/words.ts";
import { attribute } from "../../db/attribution.ts";
import { type Change, type Changeset, stepBetween } from "../../state/changeset.ts";
import type { Sandbox } from "../../world/backend.ts";
import { failedReply, type ToolReply, unknownTool } from "../../world/call.ts";
import { isSqlStep } from "../../world/steps.ts";
import type { ToolListing } from "../../world/tool.ts";
import type { World } from "../../world/world.ts";
import type { McpConnection } from "./connection.ts";

/** Where a server's state can be seen: a database behind it, or its own hooks. */
export type Watched = Pick<Sandbox, "rows" | "changes"> & Partial<Pick<Sandbox, "call" | "activity" | "unchecked">>;

const NEVER_CONNECTED = {
  check: "database",
  reason: "the MCP server never connected to a trial's database, which it must take from DATABASE_URL or `databaseUrl`",
};

/** Calls go to the server. What each did is how the changeset after it differs from the one before. */
export function servedSandbox(
  world: World,
  tools: readonly ToolListing[],
  server: McpConnection,
  watched: Watched,
  close: () => Promise<void>,
): Sandbox {
  const inOrder = oneAtATime();
  const history: Change[] = [];
  const names = tools.map(({ name }) => name);
  let soFar: Changeset = [];
  let wasCalled = false;

  const send = async (tool: string, args: unknown, number: number): Promise<ToolReply> => {
    if (isSqlStep(tool, args) && watched.call) return watched.call(tool, args, number);
    // Only what was offered is passed on, so no hook and no unlisted wrapper can be reached by name.
    if (!names.includes(tool)) return unknownTool(tool, names);
    if (own(world.tools, tool) && watched.call) return watched.call(tool, args, number);
    const given = args ?? {};
    wasCalled = true;
    if (isRecord(given)) return server.call(tool, given);
    return failedReply("invalid_arguments", tool, `Arguments must be an object, got ${showValue(given)}.`);
  };

  return {
    tools,
    rows: watched.rows,
    call: (tool, args, number) =>
      inOrder(async () => {
        const { outcome, result } = await send(tool, args, number);
        // Even after a refusal: a server that is not ours may have kept half of its work.
        const now = await watched.changes();
        const changes = stepBetween(soFar, now).map((change) => ({ ...change, call: number }));
        soFar = now;
        for (const change of changes) history.push(change);
        return { outcome, result, changes };
      }),
    changes: () =>
      inOrder(async () =>
        attribute(await watched.changes(), history, (table) => own(world.tables, table)?.key.length === 0),
      ),
    async unchecked() {
      const unreached = wasCalled && (await watched.activity?.())?.connected === false;
      return [...((await watched.unchecked?.()) ?? []), ...(unreached ? [NEVER_CONNECTED] : [])];
    },
    close,
  };
}
