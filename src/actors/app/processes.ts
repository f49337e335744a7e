import { sleep, waitAtMost } from "../../base/deadline.ts";
import { errorSummary } from "../../base/error-summary.ts";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { type RunningProcess, startInShell } from "../../base/process.ts";
import { redact } from "../../base/secrets.ts";
import type { AppConfig } from "../../task/app-config.ts";
import { brief, crashed } from "../custom/exchange.ts";
import { showsOutage } from "../custom/thrown.ts";
import { AppLog } from "./log.ts";
import { accepts, notReady } from "./ready.ts";

const START_SECONDS = 60;
const POLL_MS = 20;

const START_FIXES: readonly (readonly [RegExp, string])[] = [
  [/EADDRINUSE|address already in use/i, "Make it listen on the port in PORT, or pass that on: `--port $PORT`."],
  [
    /(relation|table|type|column) .{1,80} already exists|schema is not empty|non-empty schema/i,
    'It runs migrations that `from` has applied already. Give the backend its own command in place of `from`, as in migrate: "prisma migrate deploy".',
  ],
  [
    /not found$|not recognized as|No module named|Cannot find (module|package)|can't open file/m,
    "Install or build what is missing, and check that the command runs by itself from the config file's folder, or from `app.cwd`.",
  ],
];
const USUAL_FIX =
  "Check that it runs by itself with PORT and DATABASE_URL. Give it any other variable in `app.env`: it inherits no database's address.";

/** An app's server and workers. */
export class AppProcesses {
  readonly log = new AppLog();
  /** How the first of them to die did so. */
  death: string | undefined;

  readonly #app: AppConfig;
  readonly #running: RunningProcess[];
  readonly #died: Promise<void>;

  constructor(app: AppConfig, folder: string, env: NodeJS.ProcessEnv) {
    const commands = [app.start ?? "", ...(app.workers ?? [])];
    this.#app = app;
    this.#running = commands.map((line, at) =>
      startInShell(line, folder, at === 0 ? env : { ...env, ENDSTATE_WORKER: `${at}` }, this.log.add),
    );
    this.#died = new Promise((resolve) => {
      for (const [at, { exited }] of this.#running.entries()) {
        void exited
          .catch((error: unknown) => ({ how: messageOf(error) }))
          .then(({ how }) => {
            this.death ??= `${at === 0 ? "" : "its worker "}\`${redact(commands[at] ?? "")}\` ${how.replace(/^it /, "")}`;
            resolve();
          });
      }
    });
  }

  /** Waits until it is ready, and gives its origin. */
  async ready(port: number, signal: AbortSignal): Promise<string> {
    const { startSeconds = START_SECONDS, ready } = this.#app;
    const deadline = performance.now() + startSeconds * 1000;
    for (let waitMs = POLL_MS; ; waitMs = Math.min(waitMs * 1.1, 250)) {
      // `localhost` is either of these.
      let origin: string | undefined;
      for (const host of ["127.0.0.1", "[::1]"]) {
        if (!origin && (await accepts(`http://${host}:${port}`))) origin = `http://${host}:${port}`;
      }
      const problem = origin ? await notReady(origin, ready) : `nothing listens on PORT (${port})`;
      if (this.death) {
        const fix = START_FIXES.find(([sign]) => sign.test(this.log.text))?.[1];
        throw this.#fault(`stopped before it was ready: ${this.death}`, fix ?? USUAL_FIX);
      }
      if (origin && !problem) return origin;
      if (performance.now() > deadline) {
        const fix = origin ? "Make `app.ready` a path that answers 2xx." : START_FIXES[0]?.[1];
        throw this.#fault(
          `was not ready in ${startSeconds} s: ${problem}`,
          `${fix} If it is only slow, raise \`app.startSeconds\`.`,
        );
      }
      await sleep(waitMs, signal);
    }
  }

  /** A broken connection is noticed before the exit that caused it. */
  async deathSoon(): Promise<string | undefined> {
    await waitAtMost(1, this.#died);
    return this.death;
  }

  /** For a death in the course of a trial. */
  faultFor(death: string): Error {
    const account = `${death}. ${errorSummary(this.log.text)}`;
    // Nothing of its own sends SIGKILL: the machine ran out of memory, or somebody killed it.
    const isOutage = showsOutage(account) || /SIGKILL|code 137/.test(death);
    return isOutage ? new Outage(`The app died: ${brief(account)}`) : crashed(account);
  }

  async end(): Promise<void> {
    this.death ??= "it was ended";
    await Promise.all(this.#running.map((one) => one.end()));
  }

  #fault(problem: string, hint: string): EndstateError {
    return new EndstateError("bad_option", `The app ${problem}.${this.log.lastLines()}`, { hint });
  }
}
