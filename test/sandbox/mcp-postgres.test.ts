// @module-tag long
import { describeWithPostgres } from "../support/postgres.ts";
import { backendContract, SHOP_SQL } from "./contract.ts";
import { command, shopOn } from "./mcp-support.ts";
import { onPostgres } from "./sql-support.ts";

const server = { command, env: { PORT: "" } };
const database = () => onPostgres.backend(SHOP_SQL, { agentConnections: 1 });

describeWithPostgres("an MCP server over stdio, in front of Postgres", () =>
  backendContract((world) => shopOn({ server, database: database() }, world), { ownTools: false }),
);
