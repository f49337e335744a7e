// A write on a connection of the application's own would outlast the draft. It is stopped in the driver, and not on the
// socket: only there is it known whose statement it is, since a pool sends one caller's on another's turn.
import Module, { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { isRecord } from "../base/json.ts";
import { ownClients } from "../db/connection.ts";
import { writes } from "../db/writes.ts";
import { running, stop } from "./running-call.ts";

type Method = (this: Instance, ...args: unknown[]) => unknown;
type Instance = Record<string, unknown>;
type Class = { prototype: Instance; new (...args: unknown[]): Record<string, Method> };
/** Gives the error for a call of a driver's method, if it has to be stopped. */
type Judge = (self: Instance, first: unknown) => Error | undefined;
type Fail = (error: Error, self: Instance, args: unknown[]) => unknown;

const HINT =
  "Write through `client` or `db` from the tool's context, or wrap the tool in `existingTool`, which runs after the commit.";

function objectionTo(statement: unknown): Error | undefined {
  const text = isRecord(statement) ? (statement.text ?? statement.sql) : statement;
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
      const args = given.map((arg) =>
        typeof arg === "function"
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
  const texts = new WeakMap<object, unknown>();
  const prepare = Database.prototype.prepare as Method;
  Database.prototype.prepare = function (this: Instance, ...args: unknown[]) {
    const prepared = prepare.apply(this, args) as object;
    texts.set(prepared, args[0]);
    return prepared;
  };
  const textOf = (self: Instance) => self.source ?? self.sourceSQL ?? texts.get(self);
  guard(Database.prototype, ["exec"], byArgument);
  guard(statement, ["run"], (self) => objectionTo(textOf(self)));
  guard(statement, ["get", "all", "iterate"], (self) => objectionTo(textOf(self) ?? ""));
}

function guardPostgresJs({ Query }: { Query: Class }): void {
  const judge: Judge = ({ executed, strings }) => (executed ? undefined : objectionTo([strings].flat().join(" ? ")));
  guard(Query.prototype, ["handle"], judge, (error, query) => {
    query.executed = true;
    return ((query.fail ?? query.reject) as Method).call(query, error);
  });
}

const REDIS_LOOKUP =
  /^([hm]?get(all|range|bit)?|hmget|h?exists|[hsz]?scan|h?keys|hvals|p?ttl|type|\w+len|[sz]card|\w*range(by\w+)?|z(count|m?score|(rev)?rank)|lindex|s(members|m?ismember)|\w+_ro|json\.m?get|info|auth|hello|select|client|cluster|ping|quit|multi|exec|(un)?watch)$/i;

/** A tool that is `readOnly` may fill a cache. */
const byRedisCommand: Judge = (_, command) => {
  const name = String((command as Instance).name);
  return REDIS_LOOKUP.test(name) ? undefined : stop(`sent ${name.toUpperCase()} to Redis`, "maybe", HINT);
};

function guardRedis({ default: { prototype } }: { default: Class }): void {
  guard(prototype, ["connect", "exec"]);
  guard(prototype, ["sendCommand"], byRedisCommand, (error, self, [command]) => {
    // A pipeline would wait for ever for a command that is left out of it.
    if ("_queue" in self) throw error;
    const { reject, promise } = command as { reject(error: Error): void; promise: unknown };
    reject(error);
    return promise;
  });
}

function guardMysql({ prototype }: Class): void {
  guard(prototype, ["getConnection"]);
  guard(prototype, ["query", "execute", "prepare"], byArgument, byCallback(thrown));
}

/** By the end of a file's path, what to do with its exports. Any copy of a driver is found so. */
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
};

function guardIfDriver({ filename, exports }: Pick<Module, "filename" | "exports">): void {
  try {
    DRIVERS[
      String(filename)
        .replaceAll("\\", "/")
        .replace(/.*\/node_modules\//, "")
    ]?.(exports as never);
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
  const modules = Module.prototype as Module & { load(file: string): void };
  const { load } = modules;
  modules.load = function (file) {
    load.call(this, file);
    guardIfDriver(this);
  };

  // No list holds the ES modules that are loaded, so postgres.js is looked for where the application would find it.
  try {
    const entry = require.resolve("postgres", { paths: [process.argv[1] ?? ".", "."] });
    guardPostgresJs(await import(pathToFileURL(entry).href.replace(/(cjs\/)?src\/index.js$/, "src/query.js")));
  } catch {
    // It is not installed.
  }
}
