import { EndstateError } from "../../base/errors.ts";
import { keepPassword } from "../../base/secrets.ts";
import { plainAddress } from "../address.ts";

export const isPostgresUrl = (text: string) => /^postgres(ql)?:\/\//i.test(plainAddress(text));

/** Checks a connection string, and has its password hidden from here on. The text itself is never echoed. */
export function parseAddress(text: string | undefined): URL {
  // `postgres://me@/db?host=/run/postgresql` is how a socket is named, but is not a URL without a host.
  const whole = plainAddress(text?.trim() ?? "").replace(/^([^/]*\/\/[^/]*@)\//, "$1localhost/");
  if (!whole || !isPostgresUrl(whole) || !URL.canParse(whole)) {
    throw new EndstateError("bad_option", `The Postgres URL is ${whole ? "not valid" : "not set"}.`, {
      hint: whole
        ? "Write it like postgres://user@localhost:5432/database, and percent-encode #, / and ? in a password."
        : "If it comes from an environment variable such as DATABASE_URL, set that variable.",
    });
  }
  const url = new URL(whole);
  for (const password of [passwordOf(url), url.password]) keepPassword(password);
  return url;
}

export function passwordOf(url: URL): string {
  return url.searchParams.get("password") ?? percentDecoded(url.password);
}

export function databaseOf(url: URL): string {
  return percentDecoded(url.pathname.slice(1));
}

/** The same text for two URLs that name their server alike. */
export function serverOf({ hostname, port, searchParams }: URL): string {
  return `${searchParams.get("host") ?? hostname}:${searchParams.get("port") ?? (port || 5432)}`;
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function withoutPassword(url: URL): string {
  const safe = new URL(url);
  safe.password = "";
  for (const secret of ["password", "sslpassword"]) if (safe.searchParams.has(secret)) safe.searchParams.delete(secret);
  return safe.href;
}

/** The same server and role, and another database. */
export function addressOf(server: URL, database: string): URL {
  const url = new URL(server);
  // SQLAlchemy takes no other spelling, and every other client takes this one.
  url.protocol = "postgresql:";
  url.pathname = `/${encodeURIComponent(database)}`;
  // Other clients let this parameter win over the path, which would lead them to the source.
  if (url.searchParams.has("dbname")) url.searchParams.delete("dbname");
  return url;
}
