// Runs beside an agent's Node code, and tells whether it has work left that no database or server can see yet.
const channels: typeof import("node:diagnostics_channel") = require("node:diagnostics_channel");
const { Socket }: typeof import("node:net") = require("node:net");
const { performance }: typeof import("node:perf_hooks") = require("node:perf_hooks");
const PendingOperations: import("./operations.cjs").PendingOperationsClass = require("./operations.cjs");
const PendingRequests: import("./requests.cjs").PendingRequestsClass = require("./requests.cjs");
const PendingTimers: import("./timers.cjs").PendingTimersClass = require("./timers.cjs");

/** Quick requests may be those of a loop that never ends. */
const LONG_MS = 1000;

interface Started {
  /** Node has no public way to tell whether it keeps its parent alive. */
  readonly process: { readonly _handle: { hasRef(): boolean } | null };
  readonly worker: { readonly threadId: number };
}

/** Libraries start helpers that stay, such as a compiler or a pool's threads. */
function isByOwnCode(): boolean {
  const frames = String(new Error().stack).split("\n").slice(1);
  return frames.find((frame) => !/node:|pending-work\.cjs/.test(frame))?.includes("node_modules") === false;
}

class PendingWork {
  /** From now on, all new work goes to the one that `owner` gives. */
  static watch(owner: () => PendingWork | undefined): void {
    const ofOwner =
      <Part,>(part: (work: PendingWork) => Part) =>
      () => {
        const work = owner();
        return work && part(work);
      };
    PendingTimers.watch(ofOwner((work) => work.#timers));
    PendingRequests.watch(ofOwner((work) => work.#requests));
    PendingOperations.watch(ofOwner((work) => work.#operations));

    channels.subscribe("child_process", (message) => {
      const [work, { process: child }] = [owner(), message as Started];
      if (!work) return;
      const until = performance.now() + work.#helperMs;
      if (isByOwnCode()) work.#addOwn(() => child._handle !== null);
      else work.#children.push(() => child._handle?.hasRef() === true && performance.now() < until);
    });
    channels.subscribe("worker_threads", (message) => {
      const work = owner();
      if (work && isByOwnCode()) work.#addOwn(() => (message as Started).worker.threadId !== -1);
    });

    // A database shows a statement only once it has read it, and a session only once it has logged in.
    const { write } = Socket.prototype;
    Socket.prototype.write = function (this: import("node:net").Socket, ...args: unknown[]) {
      const [work, bytes] = [owner(), args[0]];
      if (work && Buffer.isBuffer(bytes) && this.remotePort === work.#databasePort) {
        // Postgres's login goes on after this step's answer. MySQL does not answer the closing of a statement.
        if (bytes.subarray(5, 11).toString() === "SCRAM-") work.#asking.set(this, Number.POSITIVE_INFINITY);
        else if (!(bytes.length === 9 && bytes[4] === 0x19)) work.#asking.set(this, this.bytesRead);
      }
      return Reflect.apply(write, this, args);
    };
  }

  /** For a process that is the agent's alone. */
  static ofProcess(): PendingWork {
    const work = new PendingWork(process.env.DATABASE_URL);
    PendingWork.watch(() => work);
    return work;
  }

  /** For how long a process that a library starts is taken for a job, and not for a helper that stays. */
  readonly #helperMs: number;
  readonly #timers = new PendingTimers();
  readonly #requests = new PendingRequests();
  readonly #operations = new PendingOperations();
  /** Connections to the trial's database that await its answer, with how much each had read when it asked. */
  readonly #asking = new Map<import("node:net").Socket, number>();
  readonly #databasePort: number;
  /** For each process and thread that was started since the turn began, whether it still runs. */
  #children: (() => boolean)[] = [];
  /** The same for those of its own code, since the first turn. */
  #ownChildren: (() => boolean)[] | undefined;
  /** It had a request open before its first turn, as one that waits for a queue always has. */
  #longPolls: boolean | undefined;

  constructor(address = "", helperMs = Number.POSITIVE_INFINITY) {
    this.#helperMs = helperMs;
    this.#databasePort = Number(/:(\d+)\//.exec(address)?.[1] ?? (address.startsWith("postgres") ? 5432 : 3306));
  }

  beginTurn(): void {
    this.#timers.beginTurn();
    this.#requests.beginTurn();
    this.#operations.beginTurn();
    this.#children = [];
    this.#ownChildren = this.#ownChildren?.filter((runs) => runs()) ?? [];
    this.#longPolls ??= this.#requests.awaited().length > 0;
  }

  isBusy(): boolean {
    return this.#timers.areWaitedFor() || this.isUnderWay();
  }

  /** The same, but for timers. */
  isUnderWay(): boolean {
    return this.#awaitsOthers() || this.#awaitsDatabase() || this.#operations.hasSteps();
  }

  /** Whether it is in a long request or computation, which is sure to be work. */
  isWorking(): boolean {
    const starts = [...this.#operations.computations(), ...(this.#longPolls ? [] : this.#requests.awaited())];
    return starts.some((start) => performance.now() - start > LONG_MS);
  }

  hasLeftProcess(): boolean {
    return this.#ownChildren?.some((runs) => runs()) === true;
  }

  /** A timer may be the time-out of a request or a program that has yet to end. */
  runTimers(which: "job" | "loops"): boolean {
    return !(which === "job" && this.#awaitsOthers()) && this.#timers.run(which);
  }

  #addOwn(runs: () => boolean): void {
    this.#children.push(runs);
    this.#ownChildren?.push(runs);
  }

  #awaitsOthers(): boolean {
    const starts = [...this.#requests.awaited(), ...this.#operations.computations()];
    return starts.length > 0 || this.#children.some((runs) => runs());
  }

  #awaitsDatabase(): boolean {
    const asking = this.#asking;
    for (const [socket, read] of asking) if (socket.destroyed || socket.bytesRead > read) asking.delete(socket);
    return asking.size > 0;
  }
}

export type PendingWorkClass = typeof PendingWork;
module.exports = PendingWork;
