import { describe } from "vitest";
import { setUpWorld } from "../../src/task/authoring.ts";
import { describeWithMysql } from "../support/mysql.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { backendContract, SHOP_SQL } from "./contract.ts";
import { onMysql, onPostgres, onSqlite } from "./sql-support.ts";

describe("memory", () => backendContract((world) => world));

describe("SQLite", () => backendContract((world) => setUpWorld(world, { backend: onSqlite.backend(SHOP_SQL) })));

describeWithPostgres("Postgres", () =>
  backendContract((world) => setUpWorld(world, { backend: onPostgres.backend(SHOP_SQL, { agentConnections: 0 }) })),
);

describeWithMysql("MySQL", () => {
  const sql = SHOP_SQL.replaceAll("text", "varchar(20)").replace("references orders", "references orders (id)");
  backendContract((world) => setUpWorld(world, { backend: onMysql.backend(sql, { agentConnections: 10 }) }));
});
