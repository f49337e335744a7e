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

if (process.env.ENDSTATE_PINNED) {
  const pinned: Pinned = JSON.parse(process.env.ENDSTATE_PINNED);
  pinValues(pinned);
  closePorts(pinned);
  const { guardServers, guardFiles }: import("./guard.cjs").Guards = require("./guard.cjs");
  if (pinned.others) guardServers(() => pinned.others);
  if (pinned.others?.files.length) guardFiles(() => pinned.others);
}
