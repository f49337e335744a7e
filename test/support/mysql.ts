import { randomBytes } from "node:crypto";
import { onTestFinished } from "vitest";
import { connectMysql } from "../../src/db/mysql/connect.ts";
import { describeIf } from "./needs.ts";

/** An administrator's URL on a MySQL or MariaDB server that tests may create databases and users on. */
export const mysqlUrl = process.env.ENDSTATE_TEST_MYSQL;

export const describeWithMysql = describeIf(mysqlUrl, "needs a MySQL or MariaDB URL in ENDSTATE_TEST_MYSQL");

/** Runs one statement on a connection of its own, and gives its rows. */
export async function queryMysql(url, sql, parameters = []) {
  const connection = await connectMysql(url);
  return connection.query(sql, parameters).finally(() => connection.close());
}

/** A new database on which `script` has run. It is dropped when the test ends. */
export async function scratchMysql(script = "") {
  const name = `scratch_${randomBytes(8).toString("hex")}`;
  await queryMysql(mysqlUrl, `create database ${name}`);
  onTestFinished(() => queryMysql(mysqlUrl, `drop database ${name}`));
  const url = Object.assign(new URL(mysqlUrl), { pathname: `/${name}` }).href;
  const connection = await connectMysql(url);
  await connection.exec(script.replaceAll("$DATABASE", name)).finally(() => connection.close());
  return { name, url };
}
