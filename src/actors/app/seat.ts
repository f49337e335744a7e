import { sleep } from "../../base/deadline.ts";
import type { AppConfig } from "../../task/app-config.ts";
import type { Task } from "../../task/task.ts";
import { type AgentSeat, type Background, type Timers, WATCHED_QUIET_MS } from "../agent.ts";
import { turnsBy } from "../custom/exchange.ts";
import { AppExchange, type AppHistory } from "./exchange.ts";
import type { AppInstance } from "./instance.ts";

/** How long a Node server must do nothing, once it has told what it has yet to do. */
const ASKED_QUIET_MS = 30;
const LATE_ANSWER_MS = 60_000;

export class AppSeat implements AgentSeat {
  readonly takeTurn: AgentSeat["takeTurn"];
  readonly #app: AppConfig;
  readonly #instance: AppInstance;
  readonly #abandon = new AbortController();
  #inTurn = false;
  #log: string | undefined;

  constructor(app: AppConfig, instance: AppInstance, task: Task, history: AppHistory) {
    const exchange = new AppExchange(app, instance, task.user.knows, history);
    this.#app = app;
    this.#instance = instance;
    this.takeTurn = turnsBy(async (request, turn) => {
      instance.attach(turn);
      this.#inTurn = true;
      // The request outlasts its trial, since only the answer shows that a service has finished with it.
      return exchange.send(request, { ...turn, signal: this.#abandon.signal }).finally(() => {
        this.#inTurn = false;
      });
    });
  }

  async background(): Promise<Background> {
    const { monitor, processes } = this.#instance;
    const { workers = [], quietSeconds } = this.#app;
    const { busy, ...others } = await monitor.background();
    if (processes?.death) throw processes.faultFor(processes.death);
    const usualMs = monitor.seesServer && workers.length === 0 ? ASKED_QUIET_MS : WATCHED_QUIET_MS;
    const quietMs = quietSeconds === undefined ? usualMs : quietSeconds * 1000;
    return { ...others, busy: busy || this.#inTurn, quietMs };
  }

  runTimers(which: Timers): Promise<boolean> {
    return this.#instance.monitor.runTimers(which);
  }

  unguarded(): readonly string[] | undefined {
    return this.#instance.unguarded?.();
  }

  log(): string | undefined {
    return this.#log ?? this.#instance.processes?.log.text;
  }

  async close(): Promise<void> {
    const { processes } = this.#instance;
    if (!processes || (this.#app.reuse && !this.#inTurn)) return;
    // What it prints as it is ended is no part of the trial.
    this.#log = processes.log.text;
    await processes.end();
  }

  /** Whether it has answered its last request. A service that we cannot end is given time to. */
  async hasAnswered(signal: AbortSignal = new AbortController().signal): Promise<boolean> {
    const deadline = performance.now() + (this.#instance.processes ? 0 : LATE_ANSWER_MS);
    while (this.#inTurn && !signal.aborted && performance.now() < deadline) await sleep(50, signal).catch(() => {});
    const answered = !this.#inTurn;
    this.#abandon.abort();
    return answered;
  }
}
