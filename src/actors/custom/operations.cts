// What Node does for an agent beside its thread: hashing and compressing, files, lookups and connections.
const asyncHooks: typeof import("node:async_hooks") = require("node:async_hooks");
const { performance }: typeof import("node:perf_hooks") = require("node:perf_hooks");
const { isPromise }: typeof import("node:util/types") = require("node:util/types");

const STEP = /^(FSREQPROMISE|FILEHANDLECLOSEREQ|GETADDRINFO|TCPCONNECTWRAP|PIPECONNECTWRAP|Immediate)/;
/** The same, as Node lists them. */
const ACTIVE_STEP = /^(FSReq|CloseReq|GetAddrInfoReq|ConnectWrap|Immediate)/;
/** Those of other addons may never end. */
const ADDON_JOB = /^(bcrypt|argon2):/;

/** Node lists none of the thread pool's computations, and makes the same objects for those that it runs at once. */
function whenQueued(type: string, job: object, queued: () => void): void {
  if (ADDON_JOB.test(type)) queued();
  const name = type === "ZLIB" ? "write" : "run";
  const start: unknown = (type === "ZLIB" || type.endsWith("REQUEST")) && Reflect.get(job, name);
  if (typeof start !== "function") return;
  Reflect.set(job, name, (...args: unknown[]) => {
    const result: unknown = Reflect.apply(start, job, args);
    if (type === "ZLIB" || Reflect.get(job, "ondone") || isPromise(result)) queued();
    return result;
  });
}

class PendingOperations {
  /** From now on, each new operation goes to the one that `owner` gives. */
  static watch(owner: () => PendingOperations | undefined): void {
    const lists = new Map<number, Map<number, number>>();
    const add = (id: number, list: Map<number, number>) => lists.set(id, list.set(id, performance.now()));
    const init = (id: number, type: string, _trigger: number, resource: object) => {
      const operations = type !== "PROMISE" && owner();
      if (!operations) return;
      if (type === "FSREQCALLBACK") add(id, operations.#files);
      else if (STEP.test(type)) add(id, operations.#steps);
      else whenQueued(type, resource, () => add(id, operations.#computations));
    };
    const before = (id: number) => lists.get(id)?.delete(id) && lists.delete(id);
    asyncHooks.createHook({ init, before }).enable();
  }

  readonly #computations = new Map<number, number>();
  /** Node 26 does not list the reading or writing of a whole file. */
  readonly #files = new Map<number, number>();
  readonly #steps = new Map<number, number>();

  /** One that Node refused for its arguments never calls back. */
  beginTurn(): void {
    this.#files.clear();
  }

  /** When each began. */
  computations(): number[] {
    return [...this.#computations.values()];
  }

  /** One that was cancelled never calls back, and what Node lists may be another's. */
  hasSteps(): boolean {
    if (this.#files.size > 0) return true;
    return this.#steps.size > 0 && process.getActiveResourcesInfo().some((kind) => ACTIVE_STEP.test(kind));
  }
}

export type PendingOperationsClass = typeof PendingOperations;
module.exports = PendingOperations;
