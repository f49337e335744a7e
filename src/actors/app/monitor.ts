import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { waitAtMost } from "../../base/deadline.ts";
import type { Timers } from "../agent.ts";

const ANSWER_SECONDS = 1;

/** Asks an app's Node processes what they still have to do. Each answers b (busy), s (idle, and serves HTTP) or i. */
export class Monitor {
  static readonly PRELOAD = fileURLToPath(new URL("./preload.cjs", import.meta.url));

  /** The process that takes the turns is one that can be asked. */
  seesServer = false;

  readonly #processes = new Map<Socket, ((answer: string) => void)[]>();
  readonly #server = createServer({ noDelay: true }, (socket) => {
    const waiting: ((answer: string) => void)[] = [];
    this.#processes.set(socket, waiting);
    socket.setEncoding("utf8").on("data", (answers: string) => {
      for (const answer of answers) waiting.shift()?.(answer);
    });
    socket.on("error", () => {});
    socket.on("close", () => {
      this.#processes.delete(socket);
      for (const resolve of waiting) resolve("i");
    });
  });

  async listen(): Promise<number> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return (this.#server.address() as AddressInfo).port;
  }

  async beginTurn(): Promise<void> {
    await this.#ask("t");
  }

  /** One that does not answer is at work. */
  async busy(): Promise<boolean> {
    const answers = await this.#ask("?");
    this.seesServer ||= answers.includes("s");
    return answers.includes("b");
  }

  async runTimers(which: Timers): Promise<boolean> {
    return (await this.#ask(which === "job" ? "j" : "l")).includes("b");
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#processes.keys()) socket.destroy();
  }

  async #ask(question: string): Promise<string[]> {
    const answers: string[] = [];
    const asked = [...this.#processes].map(async ([socket, waiting], at) => {
      answers[at] = "b";
      socket.write(question);
      answers[at] = await new Promise<string>((resolve) => waiting.push(resolve));
    });
    await waitAtMost(ANSWER_SECONDS, Promise.all(asked));
    return answers;
  }
}
