import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { fileURLToPath } from "node:url";
import type { Background, Timers } from "../agent.ts";
import { Questions } from "../custom/questions.ts";

const RESTING_MS = 5000;

interface Asked {
  readonly questions: Questions<string, string>;
  isMainThread: boolean;
  hasLeftProcess?: boolean;
}

/** A launcher that waits for its child, or a pool's thread that waits for a job, is blocked but not at work. */
function isResting({ questions: { oldest }, isMainThread }: Asked): boolean {
  if (!oldest || performance.now() - oldest.at < RESTING_MS) return false;
  return oldest.question === "t" || !isMainThread;
}

/**
 * Asks an app's Node and Python processes what they still have to do. Each answers a (at work), b (busy), s (idle,
 * and serves HTTP), i (idle) or w (an idle worker thread): in upper case if a process that it began in a turn runs.
 */
export class Monitor {
  static readonly PRELOAD = fileURLToPath(new URL("./preload.cjs", import.meta.url));

  /** The process that takes the turns is one that can be asked. */
  seesServer = false;

  readonly #processes = new Map<Socket, Asked>();
  readonly #server = createServer({ noDelay: true }, (socket) => {
    const asked: Asked = { questions: new Questions((question) => socket.write(question)), isMainThread: false };
    this.#processes.set(socket, asked);
    socket.setEncoding("utf8").on("data", (answers: string) => {
      asked.isMainThread ||= /[is]/i.test(answers);
      asked.hasLeftProcess = /[A-Z]$/.test(answers);
      for (const answer of answers.toLowerCase()) asked.questions.take(answer);
    });
    socket.on("error", () => {});
    socket.on("close", () => {
      this.#processes.delete(socket);
      asked.questions.answerAll("i");
    });
  });

  async listen(): Promise<number> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return (this.#server.address() as AddressInfo).port;
  }

  async beginTurn(): Promise<void> {
    await this.#ask("t");
  }

  async background(): Promise<Background> {
    const answers = await this.#ask("?");
    this.seesServer ||= answers.includes("s");
    return {
      busy: answers.includes("b"),
      working: answers.includes("a") || answers.includes(undefined),
      hasLeftProcess: [...this.#processes.values()].some((one) => one.hasLeftProcess),
    };
  }

  async runTimers(which: Timers): Promise<boolean> {
    const answers = await this.#ask(which === "job" ? "j" : "l");
    return answers.includes("b") || answers.includes(undefined);
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#processes.keys()) socket.destroy();
  }

  #ask(question: string): Promise<(string | undefined)[]> {
    const awake = [...this.#processes.values()].filter((one) => !isResting(one));
    return Promise.all(awake.map(({ questions }) => questions.ask(question)));
  }
}
