// A service that the user has started, on what `endstate up` holds.
import type { Socket } from "node:net";
import { EndstateError, Outage } from "../../base/errors.ts";
import { redact } from "../../base/secrets.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { periodOf } from "../../state/period.ts";
import type { Task } from "../../task/task.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { ModelAnswer, StandIns, Traffic } from "../../world/services.ts";
import type { Timers } from "../agent.ts";
import { connectToHolder, type HolderMethods, type HolderStatus, type TrialMethods } from "./held.ts";
import type { AppInstance, AppSetup } from "./instance.ts";
import type { AppState, AppSupply } from "./pool.ts";
import { accepts, notReady } from "./ready.ts";
import { linkOver } from "./rpc.ts";

export class RunningApp implements AppSupply {
  readonly #setup: AppSetup;
  readonly #url: string;
  readonly #turns = new Semaphore(1);
  #wasReady = false;
  #isStuck = false;
  /** Whether it runs on what `up` holds: it has loaded our hook, or has connected to the database. */
  #isOurs: boolean | undefined;

  constructor(setup: AppSetup, url: string) {
    this.#setup = setup;
    this.#url = url;
  }

  async take(task: Task, _upcoming: unknown, signal?: AbortSignal): Promise<AppInstance> {
    const { app, folder, openSandbox } = this.#setup;
    const { world } = task;
    const endTurn = await this.#turns.acquire();
    const socket = await connectToHolder(folder, world);
    const close = async () => {
      socket?.destroy();
      endTurn();
    };
    const giveUp = () => socket?.destroy();
    signal?.addEventListener("abort", giveUp);
    try {
      signal?.throwIfAborted();
      if (!socket) {
        throw new EndstateError("backend_unavailable", `\`endstate up\` is not running for world "${world.name}".`, {
          hint: "Run it in another terminal, and start your service with the variables that it prints.",
        });
      }
      const { take, monitor, standIns } = holderAt(socket);
      await take();
      await this.#requireReady(app.ready);
      const database = await world.backend?.databases?.borrow(world, world.name);
      return {
        origin: new URL(this.#url).origin,
        monitor,
        attach: (turn) => turn.useStandIns(standIns),
        started: () => periodOf(world).from,
        open: async (next, now) => this.#notingOwnership(await openSandbox(next, now, database), standIns),
        reset: async () => true,
        close,
      };
    } catch (error) {
      await close();
      throw error;
    } finally {
      signal?.removeEventListener("abort", giveUp);
    }
  }

  async giveBack(instance: AppInstance, _task: Task, state: AppState): Promise<void> {
    this.#isStuck ||= state === "working";
    await instance.close();
  }

  async close(): Promise<void> {}

  #notingOwnership(sandbox: Sandbox, standIns: StandIns): Sandbox {
    const note = async () => {
      this.#isOurs ||= standIns.isHooked() || (await sandbox.activity?.())?.connected !== false;
    };
    return { ...sandbox, close: () => note().finally(() => sandbox.close()) };
  }

  async #requireReady(path: string | undefined): Promise<void> {
    const app = `The app at ${redact(this.#url)}`;
    if (this.#isStuck) {
      throw new EndstateError("conflict", `${app} is still working on a trial that has ended.`, {
        hint: "What it writes would count against the next. Restart it, and add --resume.",
      });
    }
    if (this.#isOurs === false) {
      throw new EndstateError("conflict", `${app} took a trial without connecting to the trial's database.`, {
        hint: "It may have used its usual database and services. Restart it with the variables that `endstate up` prints.",
      });
    }
    const problem = (await accepts(this.#url))
      ? await notReady(new URL(this.#url).origin, path)
      : "nothing listens there";
    if (problem && this.#wasReady) throw new Outage(`${app} is no longer ready: ${problem}.`);
    if (problem) {
      throw new EndstateError("bad_option", `${app} is not ready: ${problem}.`, {
        hint: "Start it with the variables that `endstate up` prints, and check `app.url`.",
      });
    }
    this.#wasReady = true;
  }
}

/** The holder's stand-ins and monitor, as if they were in this process. They are as fresh as its last answer. */
function holderAt(socket: Socket) {
  const answers: (((answer: ModelAnswer) => Promise<void>) | undefined)[] = [];
  let traffic: Traffic | undefined;
  let status: HolderStatus = { seesServer: false, sending: false, isHooked: false };
  const methods: TrialMethods = {
    async call({ tool, args }) {
      if (!traffic) throw new Error("The trial is over.");
      return traffic.call(tool, args);
    },
    refused: (request) => traffic?.refused({ ...request, url: new URL(request.url) }),
    modelCall: async ({ url, body }) => answers.push(await traffic?.modelCall?.(new URL(url), body)) - 1,
    modelAnswer: async ({ call, answer }) => answers[call]?.(answer),
  };
  const ask = linkOver<HolderMethods>(socket, "`endstate up`", methods);
  const standIns: StandIns = {
    variables: {},
    get busy() {
      return status.sending;
    },
    serve(next) {
      traffic = next;
      ask("serve", next !== undefined).catch(() => {});
    },
    isHooked: () => status.isHooked,
    close: async () => {},
  };
  const monitor = {
    async background() {
      const answer = await ask("background");
      status = answer;
      return answer.work;
    },
    async beginTurn() {
      status = await ask("beginTurn");
    },
    runTimers: (which: Timers) => ask("runTimers", which),
    get seesServer() {
      return status.seesServer;
    },
  };
  return { take: () => ask("take"), monitor, standIns };
}
