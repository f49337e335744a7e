// The plugin sends one line of JSON, and waits for its one answer: `result`, `failure` or `error`.
import split from "split2";
import { z } from "zod";
import { redact } from "../../base/secrets.ts";
import { explain } from "../../serve/service.ts";
import { describeIssues } from "../../world/issues.ts";
import { AssertionFailure } from "../failure.ts";

/** Starts each answer, so that what a suite's code prints cannot pass for one. */
const RECORD_SEPARATOR = "\x1e";

const request = z.discriminatedUnion("method", [
  z.strictObject({ method: z.literal("taskIds") }),
  z.strictObject({ method: z.literal("assertChanges"), expected: z.looseObject({}) }),
  z.strictObject({
    method: z.literal("assertPasses"),
    task: z.unknown(),
    /** Without one, each turn is offered to the plugin. */
    agent: z.string().optional(),
    k: z.number(),
    user: z.string().optional(),
    judge: z.string().optional(),
    baseUrl: z.string().optional(),
  }),
  z.strictObject({ method: z.literal("call"), tool: z.string(), args: z.unknown() }),
  /** Gives back a sandbox or a turn. */
  z.strictObject({ method: z.literal("end"), reply: z.unknown().optional(), raised: z.string().optional() }),
]);

export type Request = z.infer<typeof request>;

export class Channel {
  /** Aborted once the plugin has gone, in whatever way, or this process is told to stop. */
  readonly closed: AbortSignal;
  readonly #lines: AsyncIterator<string>;

  constructor(stop: AbortSignal) {
    const closing = new AbortController();
    const lines = process.stdin.pipe(split(), { end: false });
    const close = () => {
      closing.abort();
      lines.end();
    };
    process.stdin.once("end", close).once("error", close);
    stop.addEventListener("abort", close);
    if (stop.aborted) close();
    this.closed = closing.signal;
    this.#lines = lines[Symbol.asyncIterator]();
  }

  async next(): Promise<Request> {
    const { value, done } = await this.#lines.next();
    if (done) throw new Error("endstate was stopped.");
    const message: unknown = JSON.parse(value);
    const { data, error } = request.safeParse(message);
    if (data) return data;
    const fix = "Check its arguments, and that pytest-endstate and endstate are of one version.";
    throw new Error(`endstate cannot read the plugin's request: ${describeIssues(error, message)} ${fix}`);
  }

  /** Not redacted: a sandbox's address holds its password. */
  send(result: unknown): void {
    this.#write({ result });
  }

  async answer(work: () => Promise<unknown>): Promise<void> {
    try {
      this.send(await work());
    } catch (error) {
      this.#write(error instanceof AssertionFailure ? { failure: redact(error.message) } : { error: explain(error) });
    }
  }

  #write(answer: object): void {
    process.stdout.write(`${RECORD_SEPARATOR}${JSON.stringify(answer)}\n`);
  }
}
