// The many ways in which a variable spells the address of a database.

import { unescape as percentDecoded } from "node:querystring";
import { withoutBrackets } from "../../base/hosts.ts";
import { type AddressKind, plainAddress } from "../address.ts";
import { mysqlAddresses } from "../mysql/address.ts";
import { postgresAddresses } from "../postgres/address.ts";
import { sqliteAddresses } from "../sqlite/address.ts";

/** A store that no backend of ours copies. */
export const OTHER_STORE: AddressKind = {
  pattern:
    /^(jdbc:|(mongodb|rediss?|valkeys?|(py)?amqps?|nats|mssql|sqlserver|oracle|clickhouse|libsql|prisma|neo4j)(\+\w+)?:\/\/|(pgsql|mysql):host=)|(^|;)\s*(Database|Initial Catalog)\s*=.*;|;\s*Database\s*=|@(tcp|unix)\(.*\)\//i,
};
const ENGINES = [postgresAddresses, mysqlAddresses, sqliteAddresses];

export function engineOf(value: string): AddressKind | undefined {
  return [...ENGINES, OTHER_STORE].find(({ pattern }) => pattern.test(value.trim()));
}

export const isFile = (value: string) => engineOf(value) === sqliteAddresses;

const USUAL_PORTS = { redis: 6379, valkey: 6379, mongo: 27017, amqp: 5672, rabbit: 5672, nats: 4222 };

/** Whether a variable such as REDIS_HOST names the host of a store that no backend of ours copies. */
export const namesOtherHost = (name: string) =>
  /(^|_)(REDIS|VALKEY|MONGO(DB)?|RABBIT(MQ)?|AMQP)_HOST(NAME)?$/i.test(name);

/** The ports at which such a store is, or at which its client looks when it is given no address. */
export function portsOfStore(name: string, env: NodeJS.Dict<string>): number[] {
  const value = env[name] ?? "";
  const isHost = namesOtherHost(name);
  const kind = (isHost ? name : (value.split(":")[0] ?? "")).toLowerCase();
  const usual = Object.entries(USUAL_PORTS).find(([store]) => kind.includes(store))?.[1];
  const given = Number(isHost ? env[name.replace(/HOST(NAME)?$/i, "PORT")] : URL.parse(value)?.port);
  // On the port of HTTPS, there is much else.
  return usual ? [usual, given].filter((port) => port > 443) : [];
}

const PART_NAME =
  /^(?:\w+_)?(?:PG_?|(?:POSTGRES(?:QL)?|MYSQL|MARIADB|DB|DATABASE|SQL|RDS)_+)(?:(?<host>HOST(?:NAME)?|SERVER)|(?<port>(?:TCP_)?PORT)|(?<user>USER(?:NAME)?)|(?<password>(?:ROOT_)?PASS(?:WORD)?|PWD)|(?<database>NAME|DB|DBNAME|DATABASE)|HOSTADDR|SERVICE(?:FILE)?|SOCKET|UNIX_PORT)$/i;

/** Whether a variable such as PGHOST or DB_NAME holds a part of an address. */
export const namesAPart = (name: string) => PART_NAME.test(name);

/** That part of `address`, if it has one. */
export function partOf(address: string, name: string): string | undefined {
  const { host, port, user, password, database } = PART_NAME.exec(name)?.groups ?? {};
  const { server } = engineOf(address) ?? {};
  if (!server) return database && /^(\w+_)?(DB|DATABASE)_/i.test(name) ? address : undefined;
  if (ENGINES.some((other) => other.server !== server && other.server?.ownVariables.test(name))) return undefined;
  const url = new URL(address);
  // The server's password may be in a variable and not in its URL.
  if (password && !url.password)
    return url.searchParams.get("password") ?? (server.passwordVariable && process.env[server.passwordVariable]);
  const part =
    (host && (url.searchParams.get("host") ?? withoutBrackets(url.hostname))) ??
    (port && (url.port || String(server.port))) ??
    (user && url.username) ??
    (password && url.password) ??
    (database && url.pathname.slice(1));
  return part ? decodeURIComponent(part) : undefined;
}

/** The name or the path of the database that a variable leads to. */
export function databaseIn(name: string, value = ""): string | undefined {
  const engine = engineOf(value);
  if (!engine) return (PART_NAME.exec(name)?.groups?.database && value) || undefined;
  if (isFile(value)) return plainAddress(value);
  const [, keyed, path, user] = /\bdbname=([^\s&]+)|:\/\/[^/]*\/([^?]+)|:\/\/([^:@]+).*@/.exec(value) ?? [];
  return (engine.server && percentDecoded(keyed ?? path ?? user ?? "")) || undefined;
}
