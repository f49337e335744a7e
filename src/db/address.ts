// Each library spells a database's address in its own way.

import { unescape as percentDecoded } from "node:querystring";
import { fileURLToPath } from "node:url";
import { badOption } from "../base/options.ts";
import { keepPassword } from "../base/secrets.ts";

const FILE_SCHEME = /^(file:|(?:jdbc:)?sqlite3?(?:\+\w+)?:(?:\/\/\/)?)/i;
const SERVER_SCHEME = /^(jdbc:)?([a-z]+2?)(\+\w+)?:\/\//i;

/** A server's URL without SQLAlchemy's driver or JDBC's prefix, or the path in a URL of a SQLite file. */
export function plainAddress(text: string): string {
  if (!FILE_SCHEME.test(text)) return text.replace(SERVER_SCHEME, "$2://");
  return /^file:\/\/\//i.test(text) ? fileURLToPath(text) : text.replace(FILE_SCHEME, "").replace(/\?.*/, "");
}

/** A trial's address, with the driver or the scheme of the one that an application is usually given. */
export function spelledLike(address: string, usual: string): string {
  const [, , engine = ""] = SERVER_SCHEME.exec(address) ?? [];
  if (!engine) return (FILE_SCHEME.exec(usual)?.[0] ?? "") + address;
  const [scheme = "", jdbc, theirs = ""] = SERVER_SCHEME.exec(usual) ?? [];
  const isSameEngine = theirs !== "" && engine.startsWith(theirs.toLowerCase().replace(/mariadb|mysql2/, "mysql"));
  return isSameEngine && !jdbc ? address.replace(SERVER_SCHEME, scheme) : address;
}

/** Checks a server's URL, and has its password hidden from here on. The text itself is never echoed. */
export function serverUrl(text: string, fits: boolean, engine: string, example: string): URL {
  if (!fits || !URL.canParse(text)) {
    const hint = text
      ? `Write it like ${example}, and percent-encode #, / and ? in a password.`
      : "If it comes from an environment variable such as DATABASE_URL, set that variable.";
    throw badOption(`The ${engine} URL is ${text ? "not valid" : "not set"}.`, hint);
  }
  const url = new URL(text);
  for (const password of [url.password, url.searchParams.get("password") ?? ""]) {
    keepPassword(percentDecoded(keepPassword(password)));
  }
  return url;
}

export function passwordOf(url: URL): string {
  return url.searchParams.get("password") ?? percentDecoded(url.password);
}

export function databaseOf(url: URL): string {
  return percentDecoded(url.pathname.slice(1));
}

export function withoutPassword(url: URL): string {
  const safe = new URL(url);
  safe.password = "";
  for (const secret of ["password", "sslpassword"]) if (safe.searchParams.has(secret)) safe.searchParams.delete(secret);
  return safe.href;
}

/** How variables spell the addresses of one engine's databases. */
export interface AddressKind {
  readonly pattern: RegExp;
  /** For an engine with a server. */
  readonly server?: {
    readonly port: number;
    /** Fits the names of variables that are for this engine alone. */
    readonly ownVariables: RegExp;
    /** What a client reads when it is given no address. */
    readonly defaults: readonly string[];
    /** Holds the password, if the URL does not. */
    readonly passwordVariable?: string;
  };
}
