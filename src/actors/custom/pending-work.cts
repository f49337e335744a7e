// Runs in the agent's own Node process, and tells whether it has work left that no database or server can see yet.
const channels: typeof import("node:diagnostics_channel") = require("node:diagnostics_channel");
const { Socket }: typeof import("node:net") = require("node:net");
const PendingTimers: import("./timers.cjs").PendingTimersClass = require("./timers.cjs");

const UNDER_WAY = /^(FSReq|GetAddrInfoReq|ConnectWrap|Immediate)/;

const timers = new PendingTimers();
const requests = new Set<unknown>();
let earlierChildren = 0;

PendingTimers.watch(() => timers);

const children = () => process.getActiveResourcesInfo().filter((kind) => kind === "ProcessWrap").length;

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
  timers.beginTurn();
  earlierChildren = children();
}

const awaitsOthers = () => requests.size > 0 || children() > earlierChildren;

function isBusy(): boolean {
  return (
    timers.areWaitedFor() ||
    awaitsOthers() ||
    awaitsDatabase() ||
    process.getActiveResourcesInfo().some((kind) => UNDER_WAY.test(kind))
  );
}

/** A timer may be the time-out of a request or a program that has yet to end. */
const runTimers: typeof timers.run = (which) => !(which === "job" && awaitsOthers()) && timers.run(which);

const work = { beginTurn, isBusy, runTimers };
export type PendingWork = typeof work;
module.exports = work;
