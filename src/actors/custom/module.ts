import { on } from "node:events";
import { fileURLToPath } from "node:url";
import { waitAtMost } from "../../base/deadline.ts";
import { EndstateError } from "../../base/errors.ts";
import { requireUnicode } from "../../base/files/module.ts";
import { Inheritance } from "../../db/environment/inheritance.ts";
import type { AgentSource, AgentTurn, Background, Timers } from "../agent.ts";
import { callOne } from "../agent.ts";
import { codeSettings } from "./code.ts";
import { brief, crashed, turnsBy } from "./exchange.ts";
import type { FromModule, ToModule } from "./module-messages.ts";
import { type AgentProcess, environmentFor, type Launch, logEcho, startAgent } from "./process.ts";
import { Questions } from "./questions.ts";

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
        background: async () => (await host?.background()) ?? {},
        runTimers: async (which) => (await host?.runTimers(which)) ?? false,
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
  readonly #questions = new Questions<Timers | undefined, Background>((run) => this.send({ kind: "busy?", run }));

  constructor(file: string, env: NodeJS.ProcessEnv, turn: AgentTurn, echo: Launch["echo"]) {
    this.#file = file;
    this.process = startAgent({ program: process.execPath, args: [HOST, file], env, ipc: true, echo });
    this.#messages = on(this.process.child, "message");
    // A call may also come after the reply.
    this.process.child.on("message", async (message: FromModule) => {
      if (message.kind === "busy") this.#questions.take(message);
      if (message.kind !== "call") return;
      // It fails only once the conversation has ended, which the episode knows.
      this.send({ kind: "result", id: message.id, reply: await callOne(turn, message.call).catch(() => undefined) });
    });
    this.process.child.on("disconnect", () => this.#questions.answerAll({ busy: false }));
  }

  async background(): Promise<Background> {
    if (!this.process.child.connected) return { busy: this.process.runs() };
    return (await this.#questions.ask(undefined)) ?? { working: true };
  }

  async runTimers(which: Timers): Promise<boolean> {
    return this.process.child.connected && (await this.#questions.ask(which))?.busy !== false;
  }

  /** No task has been seen yet, so a failure here is one of set-up. */
  async loaded(turn: AgentTurn): Promise<void> {
    const resume = turn.pauseClock();
    const timer = setTimeout(resume, FREE_LOADING_MS);
    try {
      const message = await this.next((account) => this.#unloadable(account));
      if (message.kind === "unusable") throw new EndstateError(message.code, message.message, { hint: message.hint });
      if (message.kind === "stray") throw this.#unloadable(message.answer.crash ?? message.answer.outage ?? "");
    } catch (error) {
      // It would answer no question, and so be waited for as if it were at work.
      await this.process.end();
      throw error;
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
