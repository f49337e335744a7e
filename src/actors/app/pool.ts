import { availableParallelism } from "node:os";
import { EndstateError, Outage } from "../../base/errors.ts";
import { Semaphore } from "../../base/semaphore.ts";
import type { Task } from "../../task/task.ts";
import { type AppInstance, type AppSetup, startInstance } from "./instance.ts";

/** After a trial: it has no work left, it has at least answered, or not even that. */
export type AppState = "quiet" | "answered" | "working";

/** Where a trial gets its app. */
export interface AppSupply {
  /** `upcoming` are the tasks of the trials that will start next. */
  take(task: Task, upcoming: () => readonly Task[], signal?: AbortSignal): Promise<AppInstance>;
  giveBack(instance: AppInstance, task: Task, state: AppState): Promise<void>;
  close(): Promise<void>;
}

interface Spare {
  readonly task: Task;
  readonly instance: Promise<AppInstance>;
  readonly cancel: AbortController;
}

/** Starts apps ahead of their trials or, with `reuse`, passes them from one trial to the next. */
export class AppPool implements AppSupply {
  readonly #setup: AppSetup;
  readonly #starts = new Semaphore(availableParallelism());
  readonly #starting = new Set<Spare>();
  readonly #closing = new Set<Promise<void>>();
  #spares: Spare[] = [];
  readonly #waiting = new Map<Spare, (instead: AppInstance) => void>();
  #first: Promise<unknown> | undefined;

  constructor(setup: AppSetup) {
    this.#setup = setup;
  }

  async take(task: Task, upcoming: () => readonly Task[], signal?: AbortSignal): Promise<AppInstance> {
    signal?.throwIfAborted();
    const spare = this.#spares.find((one) => this.#suits(one, task));
    this.#spares = this.#spares.filter((one) => one !== spare);
    // A spare holds connections that this trial may be waiting for.
    if (!spare) for (const unwanted of this.#spares.splice(0)) this.#discard(unwanted);
    const own = spare ?? this.#start(task);
    const instance = await this.#waitFor(own, signal);
    if (spare && instance.processes?.death) {
      await instance.close();
      return this.take(task, upcoming, signal);
    }
    if (!this.#setup.app.reuse && this.#waiting.size === 0) this.#startAhead(upcoming());
    return instance;
  }

  async giveBack(instance: AppInstance, task: Task, state: AppState): Promise<void> {
    if (!this.#setup.app.reuse || state !== "quiet" || !(await instance.reset().catch(() => false))) {
      return instance.close();
    }
    instance.processes?.log.clear();
    const [waiting, handOver] = [...this.#waiting].findLast(([one]) => this.#suits(one, task)) ?? [];
    if (waiting && handOver) {
      this.#waiting.delete(waiting);
      handOver(instance);
      this.#discard(waiting);
    } else if (this.#waiting.size > 0) await instance.close();
    else this.#spares.push({ task, instance: Promise.resolve(instance), cancel: new AbortController() });
  }

  /** The trial takes its own app, or one that another trial has done with, whichever comes first. */
  async #waitFor(own: Spare, signal?: AbortSignal): Promise<AppInstance> {
    const giveUp = () => own.cancel.abort(signal?.reason);
    signal?.addEventListener("abort", giveUp);
    return new Promise<AppInstance>((resolve, reject) => {
      this.#waiting.set(own, resolve);
      own.instance.then(
        (instance) => this.#waiting.delete(own) && resolve(instance),
        (error: unknown) => this.#waiting.delete(own) && reject(error),
      );
    }).finally(() => signal?.removeEventListener("abort", giveUp));
  }

  async close(): Promise<void> {
    for (const spare of new Set([...this.#spares.splice(0), ...this.#starting])) this.#discard(spare);
    await Promise.all(this.#closing);
  }

  #suits(spare: Spare, task: Task): boolean {
    return this.#setup.app.reuse ? spare.task.world === task.world : spare.task === task;
  }

  #startAhead(upcoming: readonly Task[]): void {
    const unmatched = [...this.#spares];
    const lacking = upcoming.filter((task) => {
      // Such a backend may have only one sandbox to give.
      if (task.world.backend && (!task.world.backend.databases || task.world.backend.databases.takeTurns)) return false;
      const at = unmatched.findIndex((spare) => this.#suits(spare, task));
      return at === -1 || !unmatched.splice(at, 1);
    });
    for (const spare of unmatched) this.#discard(spare);
    this.#spares = [...this.#spares.filter((one) => !unmatched.includes(one)), ...lacking.map((t) => this.#start(t))];
  }

  /** The first starts alone: it fills the caches, and its failure is one of set-up. A later one's may pass. */
  #start(task: Task): Spare {
    const cancel = new AbortController();
    const start = () => startInstance(this.#setup, task, this.#starts.run, cancel.signal);
    const instance = this.#first?.then(() => start().catch(asOutage)) ?? start();
    this.#first ??= instance;
    const spare = { task, instance, cancel };
    this.#starting.add(spare);
    void instance.catch(() => {}).then(() => this.#starting.delete(spare));
    return spare;
  }

  #discard({ instance, cancel }: Spare): void {
    cancel.abort();
    const closing = instance.then((ready) => ready.close()).catch(() => {});
    this.#closing.add(closing);
    void closing.then(() => this.#closing.delete(closing));
  }
}

function asOutage(cause: unknown): never {
  throw cause instanceof EndstateError ? new Outage(cause.message, { cause }) : cause;
}
