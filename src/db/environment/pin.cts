// Loaded into an agent's Node processes, so that nothing leads them back to a database that is not their trial's.
type Pinned = import("./inheritance.ts", { with: { "resolution-mode": "import" }}).Pinned;

/** Not even a .env file that is loaded with `override`, or by the script that started this process, replaces these. */
function pinValues({ values }: Pinned): void {
  // It may respell the address that it was given, or add options to it.
  const keeps = (given: string, value: unknown) => given && String(value).includes(given.replace(/^[\w+]+:\/*/, ""));
  for (const [name, given] of Object.entries(values)) if (!keeps(given, process.env[name])) process.env[name] = given;
  process.env = new Proxy(process.env, {
    set(env, name: string, value) {
      if (!Object.hasOwn(values, name) || keeps(values[name] ?? "", value)) env[name] = value;
      return true;
    },
  });
}

function closePorts({ closed }: Pinned): void {
  if (Object.keys(closed).length === 0) return;
  const { Socket }: typeof import("node:net") = require("node:net");
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (this: import("node:net").Socket, ...args: unknown[]) {
    const [first] = args.flat();
    const port = Number((first as { port?: unknown } | null)?.port ?? first);
    const reason = closed[port];
    if (!reason) return Reflect.apply(connect, this, args);
    const error = Object.assign(new Error(`connect ECONNREFUSED to port ${port}: ${reason}`), { code: "ECONNREFUSED" });
    // Its client must see a connection that is under way, and then fails.
    const lookup = (_host: string, _options: unknown, done: (error: Error) => void) => setImmediate(done, error);
    return Reflect.apply(connect, this, [{ host: "closed.invalid", port, lookup }]);
  };
}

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

function refuseOtherDatabases({ allowed, files, notes, fix }: NonNullable<Pinned["others"]>): void {
  const fs: typeof import("node:fs") = require("node:fs");
  const { Socket }: typeof import("node:net") = require("node:net");
  const refusal = (name: string) => {
    fs.appendFileSync(notes, `${name}\n`);
    return new Error(`endstate refused a connection to the database "${name}", which is not the trial's. ${fix}.`);
  };
  const { write } = Socket.prototype;
  Socket.prototype.write = function (this: import("node:net").Socket, ...args: unknown[]) {
    const name = Buffer.isBuffer(args[0]) ? databaseAskedFor(args[0]) : undefined;
    if (name === undefined || allowed.includes(name)) return Reflect.apply(write, this, args);
    this.destroy(refusal(name));
    return false;
  };
  if (files.length === 0) return;

  const checked = ([given, ...rest]: unknown[]) => {
    const path = String(given).replace(/^file:|\?.*/g, "");
    if (fs.existsSync(path) && files.includes(fs.realpathSync(path))) throw refusal(path);
    return [given, ...rest];
  };
  const checking: ProxyHandler<() => unknown> = {
    apply: (open, self, args) => Reflect.apply(open, self, checked(args)),
    construct: (open, args, kind) => Reflect.construct(open, checked(args), kind),
  };
  // better-sqlite3, sqlite3 and libsql are native, and open a file through one of these.
  const { dlopen } = process;
  process.dlopen = (...args) => {
    Reflect.apply(dlopen, process, args);
    const { exports } = args[0] as { exports: Record<string, unknown> };
    for (const name of ["Database", "databaseOpen"]) {
      const open = exports?.[name];
      if (typeof open === "function") Reflect.set(exports, name, new Proxy(open as () => unknown, checking));
    }
  };
}

if (process.env.ENDSTATE_PINNED) {
  const pinned: Pinned = JSON.parse(process.env.ENDSTATE_PINNED);
  pinValues(pinned);
  closePorts(pinned);
  if (pinned.others) refuseOtherDatabases(pinned.others);
}
