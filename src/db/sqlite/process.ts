// SQLite runs in a child process. Its locks belong to a process, so a second copy of SQLite in ours, such as an
// agent's better-sqlite3, would write straight through them. The native library also aborts on text that is not UTF-8.
import { type ChildProcess, spawn } from "node:child_process";
import { createRequire } from "node:module";
import type Database from "libsql";
import { Outage } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";

export type Stored = null | string | number | bigint | Uint8Array | ArrayBuffer;

type StoredStatement = readonly [sql: string, parameters: readonly Stored[], unread?: boolean];

export type Request = { readonly handle: number } & (
  | { readonly op: "open"; readonly path: string }
  | { readonly op: "exec"; readonly sql: string }
  | { readonly op: "query"; readonly statements: readonly StoredStatement[] }
  | { readonly op: "close" }
);

export interface Answer {
  /** The rows of each statement, up to one that failed. */
  readonly results: readonly (readonly Readonly<Record<string, Stored>>[])[];
  readonly inTransaction: boolean;
  readonly error?: { readonly code: string; readonly message: string };
}

/** All that the child runs. It is passed as source text, so it must use nothing else from this module. */
function serve(Sqlite: typeof Database): void {
  const databases = new Map<number, Database.Database>();
  const perform = (request: Request, results: unknown[][]) => {
    if (request.op === "open") databases.set(request.handle, new Sqlite(request.path).defaultSafeIntegers());
    const database = databases.get(request.handle);
    if (request.op === "exec") database?.exec(request.sql);
    if (request.op === "close" && databases.delete(request.handle)) database?.close();
    if (request.op !== "query" || !database) return;
    const prepared = new Map<string, Database.Statement>();
    for (const [sql, parameters, unread] of request.statements) {
      const statement = prepared.get(sql) ?? database.prepare(sql);
      prepared.set(sql, statement);
      const rows = statement.all(parameters);
      results.push(unread ? [] : rows);
    }
  };
  process.on("message", (request: Request) => {
    const answer: { results: unknown[][]; error?: object } = { results: [] };
    try {
      perform(request, answer.results);
    } catch (thrown) {
      const { code = "", message } = Object(thrown);
      answer.error = { code, message };
    }
    const send = () => process.send?.({ ...answer, inTransaction: databases.get(request.handle)?.inTransaction });
    if (request.op !== "close" && !answer.error) return send();
    // A statement keeps its file open, and after an error its locks, until it is collected.
    globalThis.gc?.();
    return setImmediate(send);
  });
  // Ctrl-C reaches the whole group, but the parent still has sandboxes to read and close.
  process.on("SIGINT", () => {}).on("disconnect", () => process.exit());
}

const LONGEST_QUERY_MS = 120_000;

export class SqliteProcess {
  static #shared: SqliteProcess | undefined;

  static shared(): SqliteProcess {
    if (!SqliteProcess.#shared || SqliteProcess.#shared.#ended) SqliteProcess.#shared = new SqliteProcess();
    return SqliteProcess.#shared;
  }

  readonly #child: ChildProcess;
  readonly #inOrder = oneAtATime();
  #waiting: { resolve(answer: Answer): void; reject(error: Error): void } | undefined;
  #ended: Outage | undefined;
  #handles = 0;

  private constructor() {
    const library = createRequire(import.meta.url).resolve("libsql");
    this.#child = spawn(process.execPath, ["--expose-gc", "-e", `(${serve})(require(process.argv[1]))`, library], {
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      serialization: "advanced",
      env: { ...process.env, NODE_OPTIONS: "" },
      windowsHide: true,
    });
    const end = (reason: unknown) => {
      this.#ended ??= new Outage(`The SQLite process ended: ${reason}.`);
      this.#waiting?.reject(this.#ended);
    };
    this.#child.on("message", (answer: Answer) => this.#waiting?.resolve(answer));
    this.#child.on("error", end).on("exit", (code, signal) => end(signal ?? `exit code ${code}`));
    this.#child.unref();
    this.#child.channel?.unref();
  }

  newHandle(): number {
    return ++this.#handles;
  }

  ask(request: Request): Promise<Answer> {
    return this.#inOrder(() => this.#send(request));
  }

  async #send(request: Request): Promise<Answer> {
    if (this.#ended) throw this.#ended;
    this.#child.ref();
    // A migration may take as long as it likes.
    const watchdog = setInterval(() => request.op === "query" && this.#child.kill("SIGKILL"), LONGEST_QUERY_MS);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting = { resolve, reject };
        this.#child.send(request);
      });
    } finally {
      clearInterval(watchdog);
      this.#child.unref();
    }
  }
}
