// Runs in the agent's own Node process, and tells whether it has work left that no database or server can see yet.
const asyncHooks: typeof import("node:async_hooks") = require("node:async_hooks");
const channels: typeof import("node:diagnostics_channel") = require("node:diagnostics_channel");
const { Socket }: typeof import("node:net") = require("node:net");

/** Node has no public way to list timers or to read their delays. */
interface Timer {
  readonly _idleTimeout: number;
  readonly _idleStart: number;
  readonly _repeat: number | null;
  readonly _destroyed: boolean;
  hasRef(): boolean;
}

/** Longer ones are time-outs, and pools closing idle connections. */
const LONGEST_TIMER_MS = 5000;
const UNDER_WAY = /^(FSReq|GetAddrInfoReq|ConnectWrap|Immediate)/;

const timers = new Set<Timer>();
const origins = new WeakMap<Timer, { stack?: string }>();
const requests = new Set<unknown>();
let pruneAt = 1000;
let earlierDelays = new Set<number>();
let earlierChildren = 0;
let owedOneRun: Map<Timer, number> | undefined;

function prune(): void {
  for (const timer of timers) if (timer._destroyed) timers.delete(timer);
  pruneAt = 1000 + 2 * timers.size;
}

function shortTimers(): Timer[] {
  prune();
  return [...timers].filter((timer) => timer._idleTimeout <= LONGEST_TIMER_MS && (timer.hasRef() || isOwn(timer)));
}

/** Node and libraries unref their time-outs and housekeeping. An agent's own code does it to a job as well. */
function isOwn(timer: Timer): boolean {
  const frames = String(origins.get(timer)?.stack).split("\n").slice(1);
  const maker = frames.find((frame) => !/pending-work|node:(internal\/)?(async_hooks|timers)/.test(frame));
  return maker !== undefined && !/node:|node_modules/.test(maker);
}

const children = () => process.getActiveResourcesInfo().filter((kind) => kind === "ProcessWrap").length;

asyncHooks
  .createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Timeout") return;
      const origin = {};
      Error.captureStackTrace(origin);
      origins.set(resource as Timer, origin);
      if (timers.add(resource as Timer).size > pruneAt) prune();
    },
  })
  .enable();

const requestIn = (message: unknown) => (message as { request: NodeJS.EventEmitter }).request;
channels.subscribe("undici:request:create", (message) => requests.add(requestIn(message)));
// A body that nobody reads never ends, so the answer's headers must do.
for (const end of ["undici:request:headers", "undici:request:error"]) {
  channels.subscribe(end, (message) => requests.delete(requestIn(message)));
}
channels.subscribe("http.client.request.start", (message) => {
  const request = requestIn(message);
  requests.add(request);
  request.once("close", () => requests.delete(request));
});
channels.subscribe("http.client.response.finish", (message) => requests.delete(requestIn(message)));

/** Connections to the trial's database that await its answer, with how much each had read when it asked. */
const asking = new Map<import("node:net").Socket, number>();
const address = process.env.DATABASE_URL ?? "";
const databasePort = Number(/:(\d+)\//.exec(address)?.[1] ?? (address.startsWith("postgres") ? 5432 : 3306));

// A database shows a statement only once it has read it, and a session only once it has logged in.
const { write } = Socket.prototype;
Socket.prototype.write = function (this: import("node:net").Socket, ...args: unknown[]) {
  const [bytes] = args;
  if (Buffer.isBuffer(bytes) && this.remotePort === databasePort) {
    // Postgres's login goes on after this step's answer. MySQL does not answer the closing of a statement.
    if (bytes.subarray(5, 11).toString() === "SCRAM-") asking.set(this, Number.POSITIVE_INFINITY);
    else if (!(bytes.length === 9 && bytes[4] === 0x19)) asking.set(this, this.bytesRead);
  }
  return Reflect.apply(write, this, args);
};

function awaitsDatabase(): boolean {
  for (const [socket, read] of asking) if (socket.destroyed || socket.bytesRead > read) asking.delete(socket);
  return asking.size > 0;
}

function beginTurn(): void {
  earlierDelays = new Set(shortTimers().map((timer) => timer._idleTimeout));
  earlierChildren = children();
  owedOneRun = undefined;
}

/** A timer that repeats may be polling for jobs, so it is waited for once after each reply. */
function isBusy(): boolean {
  const live = shortTimers();
  const repeats = (timer: Timer) => timer._repeat !== null || earlierDelays.has(timer._idleTimeout);
  owedOneRun ??= new Map(live.filter(repeats).map((timer) => [timer, timer._idleStart]));
  return (
    live.some((timer) => !repeats(timer) || owedOneRun?.get(timer) === timer._idleStart) ||
    requests.size > 0 ||
    awaitsDatabase() ||
    children() > earlierChildren ||
    process.getActiveResourcesInfo().some((kind) => UNDER_WAY.test(kind))
  );
}

const work = { beginTurn, isBusy };
export type PendingWork = typeof work;
module.exports = work;
