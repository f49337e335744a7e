import { unescape as percentDecoded } from "node:querystring";
import { EndstateError } from "../../base/errors.ts";
import type { AddressKind } from "../address.ts";
import { serverUrl } from "../address.ts";

const SCHEME = /^(mysql2?|mariadb)(\+\w+)?:\/\//i;

export const mysqlAddresses: AddressKind = {
  pattern: /^(jdbc:)?(mysql2?|mariadb)(\+\w+)?:\/\//i,
  server: { port: 3306, ownVariables: /MYSQL|MARIADB/i, defaults: [] },
};

export const isMysqlUrl = (text: string) => SCHEME.test(text);

export const userOf = (url: URL) => percentDecoded(url.username);

export function parseMysqlAddress(text: string | undefined): URL {
  const whole = text?.trim().replace(SCHEME, "mysql://") ?? "";
  return serverUrl(whole, isMysqlUrl(whole), "MySQL", "mysql://user@localhost:3306/database");
}

export function noGate(): EndstateError {
  return new EndstateError("bad_option", "The gate cannot stand in front of MySQL or MariaDB.", {
    hint: "It works on Postgres and SQLite. Tests without the gate work on MySQL.",
  });
}
