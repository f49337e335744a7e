// The many ways in which a variable spells the address of a database.
import { unescape as percentDecoded } from "node:querystring";
import { plainAddress } from "../address.ts";

export type Engine = "postgres" | "mysql" | "sqlite" | "other";

const ENGINES: readonly (readonly [Engine, RegExp])[] = [
  ["postgres", /^(jdbc:)?(postgres(ql)?|postgis|pgsql|cockroachdb)(\+\w+)?:\/\/|^(\w+=\S*\s+)*dbname=/i],
  ["mysql", /^(jdbc:)?(mysql2?|mariadb)(\+\w+)?:\/\//i],
  ["sqlite", /^(jdbc:)?sqlite3?(\+\w+)?:(?!\/*:memory:)|^(?!https?:)\S.*\.(db3?|sqlite3?)(\?.*)?$/i],
  [
    "other",
    /^(jdbc:|(mongodb|rediss?|valkeys?|(py)?amqps?|nats|mssql|sqlserver|oracle|clickhouse|libsql|prisma|neo4j)(\+\w+)?:\/\/|(pgsql|mysql):host=)|(^|;)\s*(Database|Initial Catalog)\s*=.*;|;\s*Database\s*=|@(tcp|unix)\(.*\)\//i,
  ],
];

export function engineOf(value: string): Engine | undefined {
  return ENGINES.find(([, pattern]) => pattern.test(value.trim()))?.[0];
}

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
  const engine = engineOf(address);
  if (engine === "sqlite") return database && /^(\w+_)?(DB|DATABASE)_/i.test(name) ? address : undefined;
  if ((engine === "postgres" ? /MYSQL|MARIADB/i : /(^|_)(PG|POSTGRES)/i).test(name)) return undefined;
  const url = new URL(address);
  // The server's password may be in a variable and not in its URL.
  if (password && !url.password)
    return url.searchParams.get("password") ?? (engine === "postgres" ? process.env.PGPASSWORD : undefined);
  const part =
    (host && (url.searchParams.get("host") ?? url.hostname.replace(/^\[|\]$/g, ""))) ??
    (port && (url.port || (engine === "postgres" ? "5432" : "3306"))) ??
    (user && url.username) ??
    (password && url.password) ??
    (database && url.pathname.slice(1));
  return part ? decodeURIComponent(part) : undefined;
}

/** The name or the path of the database that a variable leads to. */
export function databaseIn(name: string, value = ""): string | undefined {
  const engine = engineOf(value);
  if (!engine) return (PART_NAME.exec(name)?.groups?.database && value) || undefined;
  if (engine === "sqlite") return plainAddress(value);
  const [, keyed, path, user] = /\bdbname=([^\s&]+)|:\/\/[^/]*\/([^?]+)|:\/\/([^:@]+).*@/.exec(value) ?? [];
  return engine === "other" ? undefined : percentDecoded(keyed ?? path ?? user ?? "") || undefined;
}
