import { randomBytes } from "node:crypto";
import { onTestFinished } from "vitest";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { describeIf } from "./needs.ts";

/** A superuser's URL on a server that tests may create and drop databases on. */
export const postgresUrl = process.env.ENDSTATE_TEST_POSTGRES;

export const describeWithPostgres = describeIf(postgresUrl, "needs a Postgres URL in ENDSTATE_TEST_POSTGRES");

/** Runs one statement on a connection of its own, and gives its rows. */
export async function queryPostgres(url, sql, parameters = []) {
  const connection = await connectPostgres(url);
  return connection.query(sql, parameters).finally(() => connection.close());
}

/** The URL of a new database on which `script` has run. It is dropped when the test ends. */
export async function scratchPostgres(script = "") {
  const url = new URL(postgresUrl);
  const name = `test_${randomBytes(8).toString("hex")}`;
  await queryPostgres(postgresUrl, `create database ${name} template template0`);
  onTestFinished(() => queryPostgres(postgresUrl, `drop database ${name} with (force)`));
  url.pathname = `/${name}`;
  const connection = await connectPostgres(url);
  await connection.exec(script).finally(() => connection.close());
  return url.href;
}
