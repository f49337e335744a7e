import { type AddressKind, plainAddress, serverUrl } from "../address.ts";

export const postgresAddresses: AddressKind = {
  pattern: /^(jdbc:)?(postgres(ql)?|postgis|pgsql|cockroachdb)(\+\w+)?:\/\/|^(\w+=\S*\s+)*dbname=/i,
  server: {
    port: 5432,
    ownVariables: /(^|_)(PG|POSTGRES)/i,
    defaults: ["PGHOST", "PGPORT", "PGUSER", "PGPASSWORD", "PGDATABASE"],
    passwordVariable: "PGPASSWORD",
  },
};

export const isPostgresUrl = (text: string) => /^postgres(ql)?:\/\//i.test(plainAddress(text));

export function parseAddress(text: string | undefined): URL {
  // `postgres://me@/db?host=/run/postgresql` is how a socket is named, but is not a URL without a host.
  const whole = plainAddress(text?.trim() ?? "").replace(/^([^/]*\/\/[^/]*@)\//, "$1localhost/");
  return serverUrl(whole, isPostgresUrl(whole), "Postgres", "postgres://user@localhost:5432/database");
}

/** The same text for two URLs that name their server alike. */
export function serverOf({ hostname, port, searchParams }: URL): string {
  return `${searchParams.get("host") ?? hostname}:${searchParams.get("port") ?? (port || 5432)}`;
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
