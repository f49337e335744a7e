import { unescape as percentDecoded } from "node:querystring";
import { EndstateError } from "../../base/errors.ts";
import { keepPassword } from "../../base/secrets.ts";
import type { AddressKind } from "../address.ts";

const SCHEME = /^(mysql2?|mariadb)(\+\w+)?:\/\//i;

export const mysqlAddresses: AddressKind = {
  pattern: /^(jdbc:)?(mysql2?|mariadb)(\+\w+)?:\/\//i,
  server: { port: 3306, ownVariables: /MYSQL|MARIADB/i, defaults: [] },
};

export const isMysqlUrl = (text: string) => SCHEME.test(text);

export const userOf = (url: URL) => percentDecoded(url.username);

/** Checks a connection string, and has its password hidden from here on. The text itself is never echoed. */
export function parseMysqlAddress(text: string | undefined): URL {
  const whole = text?.trim();
  if (!whole || !isMysqlUrl(whole) || !URL.canParse(whole)) {
    throw new EndstateError("bad_option", `The MySQL URL is ${whole ? "not valid" : "not set"}.`, {
      hint: whole
        ? "Write it like mysql://user@localhost:3306/database, and percent-encode #, / and ? in a password."
        : "If it comes from an environment variable such as DATABASE_URL, set that variable.",
    });
  }
  const url = new URL(whole.replace(SCHEME, "mysql://"));
  for (const password of [url.password, url.searchParams.get("password") ?? ""]) {
    keepPassword(percentDecoded(keepPassword(password)));
  }
  return url;
}

export function noGate(): EndstateError {
  return new EndstateError("bad_option", "The gate cannot stand in front of MySQL or MariaDB.", {
    hint: "It works on Postgres and SQLite. Tests without the gate work on MySQL.",
  });
}
