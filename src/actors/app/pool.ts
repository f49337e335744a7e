import { availableParallelism } from "node:os";
import { EndstateError, Outage } from "../../base/errors.ts";
import { Semaphore } from "../../base/semaphore.ts";
import type { Task } from "../../task/task.ts";
import { type AppInstance, type AppSetup, startInstance } from "./instance.ts";

/** Where a trial gets its app. */
export interface AppSupply {
  /** `upcoming` are the tasks of the trials that will start next. */
  take(task: Task, upcoming: () => readonly Task[], signal?: AbortSignal): Promise<AppInstance>;
  /** With `fit`, it has ended its turns and gone quiet. */
  giveBack(instance: AppInstance, task: Task, fit: boolean): Promise<void>;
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
  #waiting = 0;
  #first: Promise<unknown> | undefined;

  constructor(setup: AppSetup) {
    this.#setup = setup;
  }

  async take(task: Task, upcoming: () => readonly Task[], signal?: AbortSignal): Promise<AppInstance> {
    const spare = this.#spares.find((one) => this.#suits(one, task));
    this.#spares = this.#spares.filter((one) => one !== spare);
    // A spare holds connections that this trial may be waiting for.
    if (!spare) for (const unwanted of this.#spares.splice(0)) this.#discard(unwanted);
    this.#waiting++;
    const { instance: starting, cancel } = spare ?? this.#start(task);
    const giveUp = () => cancel.abort(signal?.reason);
    signal?.addEventListener("abort", giveUp);
    const instance = await starting.finally(() => {
      this.#waiting--;
      signal?.removeEventListener("abort", giveUp);
    });
    if (spare && instance.processes?.death) {
      await instance.close();
      return this.take(task, upcoming, signal);
    }
    if (!this.#setup.app.reuse && this.#waiting === 0) this.#startAhead(upcoming());
    return instance;
  }

  async giveBack(instance: AppInstance, task: Task, fit: boolean): Promise<void> {
    if (!this.#setup.app.reuse || !fit || !(await instance.reset().catch(() => false))) return instance.close();
    instance.processes?.log.clear();
    this.#spares.push({ task, instance: Promise.resolve(instance), cancel: new AbortController() });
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
