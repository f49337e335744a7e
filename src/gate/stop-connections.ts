// A write on a connection of the application's own would outlast the draft. It is stopped in the driver, and not on the
// socket: only there is it known whose statement it is, since a pool sends one caller's on another's turn.
import Module, { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { isRecord } from "../base/json.ts";
import { ownClients } from "../db/connection.ts";
import { writes } from "../db/writes.ts";
import { type RunningCall, running, stop, USE_SEND } from "./running-call.ts";

type Method = (this: Instance, ...args: unknown[]) => unknown;
type Instance = Record<string, unknown>;
type Class = { prototype: Instance; new (...args: unknown[]): Record<string, Method> };
/** Gives the error for a call of a driver's method, if it has to be stopped. */
type Judge = (self: Instance, first: unknown) => Error | undefined;
type Fail = (error: Error, self: Instance, args: unknown[]) => unknown;

const HINT =
  "Write through `client` or `db` from the tool's context, or wrap the tool in `existingTool`, which runs after the commit.";

function objectionTo(statement: unknown): Error | undefined {
  // pg's streams keep their text in a cursor.
  const query = isRecord(statement) && isRecord(statement.cursor) ? statement.cursor : statement;
  const text = isRecord(query) ? (query.text ?? query.sql) : query;
  const verdict = typeof text === "string" ? writes(text) : "maybe";
  if (verdict === "no") return undefined;
  return stop(`${verdict === "yes" ? "wrote" : "ran SQL that may write"} on a connection of its own`, verdict, HINT);
}

const byArgument: Judge = (_, statement) => objectionTo(statement);

const thrown: Fail = (error) => {
  throw error;
};
const rejected: Fail = (error) => Promise.reject(error);
const byCallback =
  (otherwise: Fail): Fail =>
  (error, self, args) => {
    const callback = args.at(-1);
    return typeof callback === "function" ? process.nextTick(callback, error) : otherwise(error, self, args);
  };

/** The driver works outside the call, since its sockets and queues go on to serve others. A callback stays its caller's. */
function guard(prototype: Instance, names: readonly string[], judge?: Judge, fail = thrown): void {
  for (const name of names) {
    const method = prototype[name];
    if (typeof method !== "function") continue;
    prototype[name] = function (this: Instance, ...given: unknown[]) {
      if (ownClients.has(this)) return method.apply(this, given);
      const call = running.getStore();
      // A later function is a job's own argument.
      const callback = given.find((arg) => typeof arg === "function");
      const args = given.map((arg) =>
        typeof arg === "function" && arg === callback
          ? function (this: unknown, ...results: unknown[]) {
              return running.run(call, () => arg.apply(this, results));
            }
          : arg,
      );
      const objection = call && judge?.(this, args[0]);
      return objection ? fail(objection, this, args) : running.run(undefined, () => method.apply(this, args));
    };
  }
}

/** better-sqlite3, libsql and node:sqlite are alike. A statement may have been prepared long before the call. */
function guardSqlite(Database: Class): void {
  const sample = new Database(":memory:");
  const statement: Instance = Object.getPrototypeOf(sample.prepare?.("select 1"));
  sample.close?.();
  // Only libsql's do not keep their text.
  const origins = new WeakMap<object, { database: Instance; text: unknown }>();
  const prepare = Database.prototype.prepare as Method;
  Database.prototype.prepare = function (this: Instance, ...args: unknown[]) {
    const prepared = prepare.apply(this, args) as object;
    origins.set(prepared, { database: this, text: args[0] });
    return prepared;
  };
  const judge: Judge = (database, text) => (isInMemory(database) ? undefined : objectionTo(text));
  const byOrigin = (self: Instance, ifUnknown?: string) => {
    const { database = self.database ?? {}, text = self.source ?? self.sourceSQL } = origins.get(self) ?? {};
    return judge(database as Instance, text ?? ifUnknown);
  };
  guard(Database.prototype, ["exec"], judge);
  guard(statement, ["run"], (self) => byOrigin(self));
  guard(statement, ["get", "all", "iterate"], (self) => byOrigin(self, ""));
}

/** Such a database is a cache or a scratch pad, as a variable is. */
const isInMemory = (database: Instance) =>
  database.memory === true || (typeof database.location === "function" && database.location() === null);

function guardPostgresJs({ Query }: { Query: Class }): void {
  const judge: Judge = ({ executed, strings }) => (executed ? undefined : objectionTo([strings].flat().join(" ? ")));
  guard(Query.prototype, ["handle"], judge, (error, query) => {
    query.executed = true;
    return ((query.fail ?? query.reject) as Method).call(query, error);
  });
}

const REDIS_LOOKUP = new RegExp(
  `^(${[
    "[hm]?get(all|range|bit)?|hmget|h?exists|[hsz]?scan|h?keys|hvals|h?p?ttl|type|\\w+len|dbsize|time|lindex|lpos",
    "([lxz]|[xz]rev)range(by\\w+)?|\\w*(card|count)|zm?score|z(rev)?rank|s(members|m?ismember)|[sz](inter|union|diff)",
    "\\w+rand(field|member)|geo(dist|hash|pos|search)|xread|\\w+_ro|json\\.m?get|ft\\.(search|aggregate)",
    "info|auth|hello|select|client|cluster|ping|quit|multi|exec|discard|(un)?watch",
  ].join("|")})$`,
  "i",
);

interface RedisCommand {
  readonly name: string;
  readonly args: readonly unknown[];
  readonly promise: unknown;
  reject(error: Error): void;
}

/** A value that expires is a cache's, unless it is set only if absent, as a lock or an idempotency key is. */
function fillsCache({ name, args }: RedisCommand): boolean {
  const has = (option: RegExp) => args.slice(2).some((arg) => option.test(String(arg)));
  return /^p?setex$/i.test(name) || (/^set$/i.test(name) && has(/^[ep]x(at)?$/i) && !has(/^nx$/i));
}

const byRedisCommand: Judge = (self, first) => {
  const command = first as RedisCommand;
  if (REDIS_LOOKUP.test(command.name) || fillsCache(command)) return undefined;
  const objection = stop(`sent ${command.name.toUpperCase()} to Redis`, "maybe", USE_SEND);
  if (!objection || !("_queue" in self)) return objection;
  // A pipeline may be shared, and matches its answers by place. So the command keeps its place, as one that fails.
  Object.assign(command, { name: "stopped-by-the-gate", args: [] });
  return undefined;
};

function guardRedis({ default: { prototype } }: { default: Class }): void {
  guard(prototype, ["connect", "exec"]);
  guard(prototype, ["sendCommand"], byRedisCommand, (error, _, [first]) => {
    const command = first as RedisCommand;
    command.reject(error);
    return command.promise;
  });
}

function guardMysql({ prototype }: Class): void {
  guard(prototype, ["getConnection"]);
  guard(prototype, ["query", "execute", "prepare"], byArgument, byCallback(thrown));
}

/** A full pool sends a request when another has ended, in that one's context. It stays its first sender's. */
function guardUndici({ prototype }: Class): void {
  const senders = new WeakMap<object, RunningCall | undefined>();
  const dispatch = prototype.dispatch as Method;
  prototype.dispatch = function (this: Instance, options: unknown, handler: object) {
    if (isRecord(handler) && !senders.has(handler)) senders.set(handler, running.getStore());
    return running.run(senders.get(handler), () => dispatch.call(this, options, handler));
  };
}

/** As Bottleneck does, it would start each job in the context of the one before. */
const guardPQueue = ({ default: { prototype } }: { default: Class }) => guard(prototype, ["add"]);

/** By a file's path from its package, what to do with its exports. Any copy is found so, and with * under any alias. */
const DRIVERS: Readonly<Record<string, (exports: never) => void>> = {
  "pg/lib/client.js"({ prototype }: Class) {
    guard(prototype, ["connect"]);
    guard(prototype, ["query"], byArgument, byCallback(rejected));
  },
  "pg-pool/index.js": ({ prototype }: Class) => guard(prototype, ["connect"]),
  "postgres/cjs/src/query.js": guardPostgresJs,
  "mysql2/lib/base/connection.js": guardMysql,
  "mysql2/lib/base/pool.js": guardMysql,
  "better-sqlite3/lib/index.js": guardSqlite,
  "libsql/index.js": guardSqlite,
  "ioredis/built/Redis.js": guardRedis,
  "ioredis/built/Pipeline.js": guardRedis,
  "ioredis/built/cluster/index.js": guardRedis,
  "*/lib/dispatcher/dispatcher-base.js": guardUndici,
  "p-queue/dist/index.js": guardPQueue,
  "bottleneck/lib/Bottleneck.js": ({ prototype }: Class) => guard(prototype, ["schedule", "submit"]),
};

function guardIfDriver({ filename, exports }: Pick<Module, "filename" | "exports">): void {
  const path = String(filename)
    .replaceAll("\\", "/")
    .replace(/.*\/node_modules\//, "");
  try {
    (DRIVERS[path] ?? DRIVERS[path.replace(/^[^/]+/, "*")])?.(exports as never);
  } catch {
    // A native driver that was never built can be loaded, but not used.
  }
}

const require = createRequire(import.meta.url);
let guardedBuiltIn = false;

/** To load node:sqlite would print a warning, so it is guarded once the application has. */
export function guardBuiltInSqlite(): void {
  const { moduleLoadList = [] } = process as { moduleLoadList?: string[] };
  if (guardedBuiltIn || !moduleLoadList.includes("NativeModule sqlite")) return;
  guardedBuiltIn = true;
  guardSqlite(require("node:sqlite").DatabaseSync);
}

/** Those that are loaded, and those that will be. */
export async function guardDrivers(): Promise<void> {
  for (const loaded of Object.values(require.cache)) if (loaded?.loaded) guardIfDriver(loaded);
  const modules = Module.prototype as Module & { load(...args: unknown[]): void };
  const { load } = modules;
  modules.load = function (...args) {
    load.apply(this, args);
    guardIfDriver(this);
  };

  // No list holds the ES modules that are loaded, so these are looked for where the application would find them. One
  // that fails is not installed, or is no ES module.
  const found = async (name: string, file = (entry: string) => entry) =>
    import(file(pathToFileURL(require.resolve(name, { paths: [process.argv[1] ?? ".", "."] })).href));
  await Promise.allSettled([
    found("postgres", (entry) => entry.replace(/(cjs\/)?src\/index.js$/, "src/query.js")).then(guardPostgresJs),
    found("p-queue").then(guardPQueue),
  ]);
}
