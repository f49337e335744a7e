import { on } from "node:events";
import { fileURLToPath } from "node:url";
import { waitAtMost } from "../../base/deadline.ts";
import { EndstateError } from "../../base/errors.ts";
import { requireUnicode } from "../../base/files/module.ts";
import { Inheritance } from "../../db/environment/inheritance.ts";
import type { AgentSource, AgentTurn, Timers } from "../agent.ts";
import { callOne } from "../agent.ts";
import { codeSettings } from "./code.ts";
import { brief, crashed, turnsBy } from "./exchange.ts";
import type { FromModule, ToModule } from "./module-messages.ts";
import { type AgentProcess, environmentFor, type Launch, logEcho, startAgent } from "./process.ts";

const HOST = fileURLToPath(new URL("./module-host.js", import.meta.url));
/** Loading is off the agent's clock for this long, since it depends on how busy we keep the machine. */
const FREE_LOADING_MS = 30_000;
const MOST_SECONDS_FOR_FIRST_LOAD = 10;

/**
 * A module whose default export takes a turn. Each trial loads it in a process of its own, so that an endless loop,
 * an exit or a stray rejection costs that trial alone, and a pool made on import finds that trial's DATABASE_URL.
 */
export function moduleAgent(file: string): AgentSource {
  const settings = codeSettings(file);
  requireUnicode(file);
  const echo = logEcho();
  const inheritance = new Inheritance(".");
  /** It fills the compiler's cache. Trials that began beside it would each compile the same files again. */
  let firstLoad: Promise<void> | undefined;
  return {
    info: { name: file, kind: "custom", settings },
    paths: [".", file],
    seat({ task }) {
      let host: Host | undefined;
      return {
        takeTurn: turnsBy(async (request, turn) => {
          if (!host) {
            const env = await environmentFor(inheritance, { world: task.world, request, turn });
            if (firstLoad && !file.endsWith(".mjs")) {
              await waitAtMost(MOST_SECONDS_FOR_FIRST_LOAD, firstLoad).finally(turn.pauseClock());
            }
            turn.signal.throwIfAborted();
            host = new Host(file, env, turn, echo);
            const loaded = host.loaded(turn);
            firstLoad ??= loaded;
            await loaded;
          }
          host.send({ kind: "turn", request });
          for (;;) {
            const message = await host.next();
            if (message.kind === "answer" || message.kind === "stray") return message.answer;
          }
        }),
        background: async () => ({ busy: await host?.busy() }),
        runTimers: async (which) => (await host?.busy(which)) ?? false,
        unguarded: (url) => inheritance.unguarded(inheritance.databaseVariables(task.world, url), true),
        close: async () => host?.process.end(),
      };
    },
  };
}

class Host {
  readonly process: AgentProcess;
  readonly #file: string;
  readonly #messages: AsyncIterator<unknown[]>;
  #calls = 0;
  #onBusy: (busy: boolean) => void = () => {};

  constructor(file: string, env: NodeJS.ProcessEnv, turn: AgentTurn, echo: Launch["echo"]) {
    this.#file = file;
    this.process = startAgent({ program: process.execPath, args: [HOST, file], env, ipc: true, echo });
    this.#messages = on(this.process.child, "message");
    // A call may also come after the reply.
    this.process.child.on("message", async (message: FromModule) => {
      if (message.kind === "busy") this.#onBusy(message.busy);
      if (message.kind !== "call") return;
      this.#calls++;
      // It fails only once the conversation has ended, which the episode knows.
      const reply = await callOne(turn, message.call).catch(() => undefined);
      if (reply) this.send({ kind: "result", id: message.id, reply });
      this.#calls--;
    });
  }

  /** One that does not answer is at work. With `run`, it says whether it had such a timer to run. */
  async busy(run?: Timers): Promise<boolean> {
    if (!this.process.child.connected) return !run && this.process.runs();
    let busy = true;
    const answered = new Promise<boolean>((resolve) => {
      this.#onBusy = resolve;
    });
    this.send({ kind: "busy?", run });
    await waitAtMost(
      1,
      answered.then((answer) => {
        busy = answer;
      }),
    );
    return busy || this.#calls > 0;
  }

  /** No task has been seen yet, so a failure here is one of set-up. */
  async loaded(turn: AgentTurn): Promise<void> {
    const resume = turn.pauseClock();
    const timer = setTimeout(resume, FREE_LOADING_MS);
    try {
      const message = await this.next((account) => this.#unloadable(account));
      if (message.kind === "unusable") throw new EndstateError(message.code, message.message, { hint: message.hint });
      if (message.kind === "stray") throw this.#unloadable(message.answer.crash ?? message.answer.outage ?? "");
    } finally {
      clearTimeout(timer);
      resume();
    }
  }

  send(message: ToModule): void {
    // If it has died, `next` says how.
    this.process.child.send(message, () => {});
  }

  async next(faultFor: (account: string) => Error = crashed): Promise<FromModule> {
    const died = this.process.exited.then(({ account }) => Promise.reject(faultFor(account)));
    const { value } = await Promise.race([this.#messages.next(), died]);
    return value[0];
  }

  #unloadable(reason: string): EndstateError {
    return new EndstateError("bad_file", `${this.#file}: cannot be loaded: ${brief(reason)}`, {
      hint: "Importing it must only define the agent. If it is a program, run it with --agent cmd:….",
    });
  }
}
