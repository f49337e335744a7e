import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/db/connect.ts";
import { installSql, uninstallSql } from "../../src/gate/index.ts";
import { defineWorld } from "../../src/index.ts";
import { endstate } from "../support/cli.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import { gateOn, looseTool, onBothDatabases, submitted } from "./support.ts";

const SCHEMA = "create table orders (id integer primary key, status text); insert into orders values (1, 'paid');";
const world = defineWorld({
  name: "shop",
  tools: { cancel: looseTool((_, { db }) => db.orders.update(1, { status: "cancelled" })) },
});
const OBJECTS = {
  sqlite: "select name from sqlite_master order by 1",
  postgres: `select relname as name from pg_class where relnamespace = 'public'::regnamespace union all
             select proname from pg_proc where pronamespace = 'public'::regnamespace union all
             select tgname from pg_trigger where not tgisinternal order by 1`,
};

onBothDatabases("set-up through the user's own migrations", (newDatabase, dialect) => {
  async function migrate(database, script) {
    const connection = await connect(database);
    await connection.exec(script);
    return connection.query(OBJECTS[dialect]).finally(() => connection.close());
  }

  test("the SQL from one database sets up another whole, and the uninstall leaves it as it was", async () => {
    const [development, production] = [await newDatabase(SCHEMA), await newDatabase(SCHEMA)];
    await gateOn(development, { world });
    const before = await migrate(production, "select 1");
    const { stdout } = await endstate(["gate", "sql", "install", "--database", development]);
    const installed = await migrate(production, stdout);

    const { gate, sql } = await gateOn(production, { world });
    expect((await submitted(gate, "a", ["cancel", {}])).done).toBe(true);
    expect(await sql(OBJECTS[dialect])).toEqual(installed);
    expect(await installSql({ database: production, missing: true })).toBe("-- The gate lacks nothing here.\n");
    await gate.close();
    expect(await migrate(production, await uninstallSql({ database: production }))).toEqual(before);
  });
});

describeWithPostgres("a role with rights to rows alone", () => {
  test("needs no function for foreign tables where there are none", async () => {
    const role = `gate_${randomBytes(8).toString("hex")}`;
    await queryPostgres(postgresUrl, `create role ${role}`);
    onTestFinished(() => queryPostgres(postgresUrl, `drop role ${role}`));
    const installation = await installSql({ database: await scratchPostgres(SCHEMA) });
    const database = new URL(
      await scratchPostgres(`${SCHEMA} ${installation} drop function _endstate_gate_foreign;
        revoke create on schema public from public; grant select, insert, update, delete on all tables in schema public to ${role}`),
    );
    database.searchParams.set("options", `-c role=${role}`);
    const { gate } = await gateOn(database.href, { world });
    expect((await submitted(gate, "a", ["cancel", {}])).done).toBe(true);
  });
});
