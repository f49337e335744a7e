import { describe } from "vitest";
import { setUpWorld } from "../../src/task/authoring.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { backendContract, SHOP_SQL } from "./contract.ts";
import { onPostgres, onSqlite } from "./sql-support.ts";

describe("memory", () => backendContract((world) => world));

describe("SQLite", () => backendContract((world) => setUpWorld(world, { backend: onSqlite.backend(SHOP_SQL) })));

describeWithPostgres("Postgres", () =>
  backendContract((world) => setUpWorld(world, { backend: onPostgres.backend(SHOP_SQL, { agentConnections: 0 }) })),
);
