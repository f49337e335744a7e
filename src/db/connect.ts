import type { Connection } from "./connection.ts";
import { isMysqlUrl, noGate } from "./mysql/address.ts";
import { isPostgresUrl } from "./postgres/address.ts";
import { connectPostgres } from "./postgres/connect.ts";
import { connectSqlite, type OpenMode } from "./sqlite/connect.ts";

export interface ConnectOptions {
  /** What a server shows as the client's name. */
  readonly name?: string;
  /** A pooler may pass the session on to other clients, so nothing is set on it. */
  readonly shared?: boolean;
  /** How a file is opened. */
  readonly mode?: OpenMode;
}

interface ServerKind {
  accepts(address: string): boolean;
  /** For a database whose dialect has no `live`. */
  noGate?(): Error;
  connect(url: string, name: string | undefined, options: Pick<ConnectOptions, "shared">): Promise<Connection>;
}

const SERVERS: readonly ServerKind[] = [
  { accepts: isPostgresUrl, connect: connectPostgres },
  { accepts: isMysqlUrl, noGate, connect: async (url) => (await import("./mysql/connect.ts")).connectMysql(url) },
];

export const isServerUrl = (address: string) => SERVERS.some(({ accepts }) => accepts(address));

/** Throws for a kind of server that the gate cannot write to. */
export function requireLive(address: string): void {
  const refusal = SERVERS.find(({ accepts }) => accepts(address))?.noGate;
  if (refusal) throw refusal();
}

/** `address` is a server's URL, or else the path of a SQLite file. */
export function connect(address: string, { name, shared, mode }: ConnectOptions = {}): Promise<Connection> {
  const server = SERVERS.find(({ accepts }) => accepts(address));
  return server ? server.connect(address, name, { shared }) : connectSqlite(address, mode);
}
