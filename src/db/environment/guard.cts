// Refuses a Node process every database but its trial's: in an agent's own process, and in a test runner's.
type OtherDatabases = import("./other-databases.ts", { with: { "resolution-mode": "import" }}).OtherDatabases;
type Socket = import("node:net").Socket;
type Opener = () => unknown;

const fs: typeof import("node:fs") = require("node:fs");
const net: typeof import("node:net") = require("node:net");

/** Gives what holds for the code that is running now, or nothing outside a trial. */
type Current = () => OtherDatabases | undefined;

/** The database that a client asks for, if these bytes are its login to Postgres or MySQL. Under TLS too. */
function databaseAskedFor(bytes: Buffer): string | undefined {
  if (bytes.length > 12 && bytes.readUInt32BE() === bytes.length && bytes.readUInt16BE(4) === 3) {
    const field = (name: string) => new RegExp(`^(?:[^\\0]*\\0[^\\0]*\\0)*?${name}\\0([^\\0]+)`);
    const text = bytes.toString("utf8", 8);
    return (field("database").exec(text) ?? field("user").exec(text))?.[1];
  }
  // MySQL's comes second in its exchange, and has the user's name after a run of zeros.
  if (bytes.length <= 36 || bytes.readUIntLE(0, 3) !== bytes.length - 4 || bytes[3] === 0) return undefined;
  if (bytes.subarray(13, 32).some(Boolean)) return undefined;
  const textAt = (at: number) => bytes.toString("utf8", at, bytes.indexOf(0, at));
  const proof = bytes.indexOf(0, 36) + 1;
  const namesOne = (bytes[4] ?? 0) & 8;
  return (namesOne && textAt(proof + 1 + (bytes[proof] ?? 0))) || textAt(36);
}

/** Whether these bytes start with a statement for Postgres or MySQL. */
function isStatement(bytes: Buffer): boolean {
  if (bytes.length < 6) return false;
  const isPostgres = /[QPB]/.test(bytes.toString("latin1", 0, 1)) && bytes[bytes.readUInt32BE(1)] !== undefined;
  return isPostgres || (bytes.readUInt32LE() === bytes.length - 4 && [0x03, 0x16, 0x17].includes(bytes[4] ?? 0));
}

function refusal({ notes, fix }: OtherDatabases, name: string): Error {
  fs.appendFileSync(notes, `${name}\n`);
  return new Error(`endstate refused a connection to the database "${name}", which is not the trial's. ${fix}.`);
}

/** With `isLate`, connections may be open already. Their logins were not seen, so they are known by their servers. */
function guardServers(current: Current, isLate = false): void {
  const logins = new WeakMap<Socket, string>();
  const { write } = net.Socket.prototype;
  net.Socket.prototype.write = function (this: Socket, ...args: unknown[]) {
    const [bytes] = args;
    if (!Buffer.isBuffer(bytes)) return Reflect.apply(write, this, args);
    const others = current();
    const isEarlier = () => isLate && others && isStatement(bytes);
    const name =
      logins.get(this) ?? databaseAskedFor(bytes) ?? (isEarlier() && `${this.remoteAddress}:${this.remotePort}`);
    if (name) logins.set(this, name);
    if (!name || !others || others.allowed.includes(name)) return Reflect.apply(write, this, args);
    this.destroy(refusal(others, name));
    return false;
  };
}

function guardFiles(current: Current): void {
  const checked = (args: unknown[]) => {
    const [others, given] = [current(), String(args[0])];
    const { unescape: decoded }: typeof import("node:querystring") = require("node:querystring");
    const path = given.startsWith("file:") ? decoded(given.replace(/^file:|\?.*/g, "")) : given;
    if (others && fs.existsSync(path) && others.files.includes(fs.realpathSync(path))) throw refusal(others, path);
    return args;
  };
  const guard = (exports: object | undefined, name: string) => {
    const open: unknown = exports && Reflect.get(exports, name);
    if (!exports || typeof open !== "function") return;
    const checking: ProxyHandler<Opener> = {
      apply: (target, self, args) => Reflect.apply(target, self, checked(args)),
      construct: (target, args, kind) => Reflect.construct(target, checked(args), kind),
    };
    Reflect.set(exports, name, new Proxy(open as Opener, checking));
  };
  // better-sqlite3, sqlite3 and libsql are native, and open a file through one of these.
  const { dlopen, emitWarning } = process;
  process.dlopen = (...args) => {
    Reflect.apply(dlopen, process, args);
    for (const name of ["Database", "databaseOpen"]) guard((args[0] as { exports?: object }).exports, name);
  };
  // It warns that it is experimental, which is no news to give an agent that does not use it.
  process.emitWarning = () => {};
  guard(process.getBuiltinModule("node:sqlite"), "DatabaseSync");
  process.emitWarning = emitWarning;
  require("node:module").syncBuiltinESMExports();
}

const guards = { guardServers, guardFiles };
export type Guards = typeof guards;
module.exports = guards;
