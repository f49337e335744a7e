// @module-tag long
// Others act on the server between two statements of ours. Each test puts their step in that very place.
import { expect, test } from "vitest";
import { dropDatabase } from "../../src/sandbox/postgres/leftovers.ts";
import { grantTemplate } from "../../src/sandbox/postgres/login.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import { asSuperuser, newRole, onPostgres } from "./sql-support.ts";

describeWithPostgres("on a Postgres server that others use", () => {
  test("a database is dropped though a session that its owner may not end, like autovacuum's, was in it", async () => {
    const { name, url, databases } = await newRole();
    const owner = await onPostgres.outsider(url);
    await owner.exec(`create database ${name} template template0`);
    const other = await asSuperuser(new URL(name, url));
    const exec = async (sql) => {
      // Autovacuum gives way to a plain drop, and to no forced one.
      if (!sql.includes("force")) await other.close();
      return owner.exec(sql);
    };
    await dropDatabase({ ...owner, exec }, name);
    expect(await databases()).toEqual([]);
  });

  test("a login gets the roles that are left when one is dropped as they are granted", async () => {
    const [login, group] = [await newRole(""), await newRole("")];
    const member = await newRole(`in role ${group.name}`);
    const url = await scratchPostgres(`create table orders (id int); grant select on orders to ${group.name}`);
    const template = await onPostgres.outsider(url);
    const exec = async (sql) => {
      if (sql.includes(member.name)) await queryPostgres(postgresUrl, `drop role ${member.name}`);
      return template.exec(sql);
    };
    await grantTemplate({ ...template, exec }, login.name, { agentRole: group.name, definitions: "" });
    const roles = "select roleid::regrole::text as name from pg_auth_members where member = $1::regrole";
    const granted = (await template.query(roles, [login.name])).map(({ name }) => name);
    expect([granted.includes(group.name), granted.includes(member.name)]).toEqual([true, false]);
  });
});
