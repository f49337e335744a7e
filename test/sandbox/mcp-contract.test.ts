// @module-tag long
import { describe } from "vitest";
import { backendContract, SHOP_SQL } from "./contract.ts";
import { command, remoteServer, shopOn } from "./mcp-support.ts";
import { shopTools } from "./shop-server.mjs";
import { onSqlite } from "./sql-support.ts";

describe("an MCP server over stdio, in front of SQLite", () =>
  backendContract(
    (world) => shopOn({ server: { command, env: { PORT: "" } }, database: onSqlite.backend(SHOP_SQL) }, world),
    {
      ownTools: false,
    },
  ));

describe("an MCP server over HTTP, with hooks", () =>
  backendContract(async (world) => shopOn({ server: (await remoteServer(shopTools)).server }, world), {
    ownTools: false,
  }));
