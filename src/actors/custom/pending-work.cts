// Runs in the agent's own Node process, and tells whether it has work left that no database or server can see yet.
const asyncHooks: typeof import("node:async_hooks") = require("node:async_hooks");
const channels: typeof import("node:diagnostics_channel") = require("node:diagnostics_channel");
const { Socket }: typeof import("node:net") = require("node:net");

/** Node has no public way to list timers or to read their delays. */
interface Timer {
  _idleTimeout: number;
  readonly _idleStart: number;
  readonly _repeat: number | null;
  readonly _destroyed: boolean;
  hasRef(): boolean;
  refresh(): void;
}

/** Longer ones are not waited for, since most are time-outs. They are run early when the conversation is over. */
const LONGEST_TIMER_MS = 5000;
const SOON_MS = 60_000;
/** A delay that comes back more often than this is a loop's. */
const MOST_EARLY_RUNS = 3;
const UNDER_WAY = /^(FSReq|GetAddrInfoReq|ConnectWrap|Immediate)/;

const timers = new Set<Timer>();
const origins = new WeakMap<Timer, { stack?: string }>();
const requests = new Set<unknown>();
let pruneAt = 1000;
let earlierDelays = new Set<number>();
let earlierChildren = 0;
let owedOneRun: Map<Timer, number> | undefined;
let startUpDelays: Set<number> | undefined;
/** By delay, since the last turn began. */
const earlyRuns = new Map<number, number>();
let loopsHaveRun = false;

function prune(): void {
  for (const timer of timers) if (timer._destroyed) timers.delete(timer);
  pruneAt = 1000 + 2 * timers.size;
}

function shortTimers(): Timer[] {
  prune();
  const isShort = ({ _idleTimeout: delay }: Timer) => delay <= LONGEST_TIMER_MS && !earlyRuns.has(delay);
  return [...timers].filter((timer) => isShort(timer) && (timer.hasRef() || mayBeJob(timer)));
}

/** Node and libraries unref their time-outs and housekeeping. An agent's own code does it to a job as well. */
function mayBeJob(timer: Timer): boolean {
  const stack = String(origins.get(timer)?.stack).split("\n").slice(1);
  const frames = stack.filter((frame) => !/\(<anonymous>\)|pending-work|node:(internal\/)?(async_hooks|timers)/.test(frame));
  const [maker = "node:"] = frames;
  const isOwn = (frame: string) => /:\d+/.test(frame) && !/node:|node_modules/.test(frame);
  // A library may keep a job for it, as `debounce` does.
  return isOwn(maker) || (timer.hasRef() && frames.some(isOwn) && !/node:|pool/i.test(maker));
}

function jobTimers(): Timer[] {
  prune();
  return [...timers].filter(mayBeJob);
}

/** Runs the next job now or, once none is left, each slow loop that may poll for jobs. False if there was neither. */
function runTimers(which: "soon" | "later"): boolean {
  const within = jobTimers().filter(({ _idleTimeout: delay }) => delay <= SOON_MS === (which === "soon"));
  const isLoop = (timer: Timer) =>
    startUpDelays?.has(timer._idleTimeout) || (which === "soon" && timer._repeat !== null);
  const dueAt = (timer: Timer) => timer._idleStart + timer._idleTimeout;
  const jobs = within
    .filter((timer) => !isLoop(timer) && (earlyRuns.get(timer._idleTimeout) ?? 0) < MOST_EARLY_RUNS)
    .sort((one, other) => dueAt(one) - dueAt(other));
  // A later one may be this job's time-out.
  const delay = jobs[0]?._idleTimeout;
  const loops = which === "soon" && !loopsHaveRun ? within.filter(isLoop) : [];
  const chosen = delay
    ? jobs.filter((timer) => timer._idleTimeout === delay)
    : loops.filter((timer) => timer._idleTimeout > LONGEST_TIMER_MS);
  if (delay) earlyRuns.set(delay, (earlyRuns.get(delay) ?? 0) + 1);
  loopsHaveRun = !delay;
  for (const timer of chosen) {
    const { _idleTimeout } = timer;
    timer._idleTimeout = 1;
    timer.refresh();
    timer._idleTimeout = _idleTimeout;
  }
  return chosen.length > 0;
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
  earlyRuns.clear();
  loopsHaveRun = false;
  startUpDelays ??= new Set(jobTimers().map((timer) => timer._idleTimeout));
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

const work = { beginTurn, isBusy, runTimers };
export type PendingWork = typeof work;
module.exports = work;
