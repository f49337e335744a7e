import { type ChildProcess, spawn } from "node:child_process";
import { delimiter, resolve } from "node:path";
import { waitAtMost } from "./deadline.ts";
import { errorSummary } from "./error-summary.ts";
import { ProcessTree, WINDOWS } from "./process-tree.ts";
import { nextTick } from "./timers.ts";

const KEPT_LOG = 4000;
/** How long output may take to arrive after an exit, when a process left in the background keeps the pipes open. */
const DRAIN_SECONDS = 0.2;

export interface ProcessOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly cwd?: string;
  /** Opens Node's message channel. */
  readonly ipc?: boolean;
  /** Standard output is part of the log. Otherwise the caller must read it. */
  readonly logsToStdout?: boolean;
  onLog?(text: string): void;
}

export interface RunningProcess {
  readonly child: ChildProcess;
  /** Resolves once its output has been read, with `how` as "it exited with code 1". Rejects if it cannot start. */
  readonly exited: Promise<{ readonly code: number | null; readonly how: string }>;
  /** The lines of its log that best say why it died. */
  errorSummary(): string;
  /** Whether it, or anything that it started, is still running. */
  runs(): boolean;
  /** Ends it and all that it started. */
  end(): Promise<void>;
}

/** Starts a user's program, with no shell. Neither it nor its descendants outlive this process. */
export function startProcess([program = "", ...args]: readonly string[], options: ProcessOptions): RunningProcess {
  const { env, cwd, ipc, logsToStdout, onLog } = options;
  const child = spawn(program, args, {
    env,
    cwd,
    stdio: ipc ? ["ignore", "pipe", "pipe", "ipc"] : "pipe",
    detached: !WINDOWS,
    windowsHide: true,
  });
  const tree = child.pid === undefined ? undefined : new ProcessTree(child, child.pid);
  // A program need not read its input.
  child.stdin?.on("error", () => {});

  let log = "";
  for (const stream of logsToStdout ? [child.stdout, child.stderr] : [child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      log = (log + text).slice(-KEPT_LOG);
      onLog?.(text);
    });
  }

  const closed = new Promise((resolve) => child.once("close", resolve));
  const exited: RunningProcess["exited"] = new Promise((resolve, reject) => {
    child.on("error", reject).once("exit", async (code, signal) => {
      await waitAtMost(DRAIN_SECONDS, closed);
      // After a busy spell the timer fires before the pipes are read, and the immediate after.
      await nextTick();
      resolve({ code, how: code === null ? `it was killed by ${signal}` : `it exited with code ${code}` });
    });
  });
  exited.catch(() => {});

  return {
    child,
    exited,
    errorSummary: () => errorSummary(log),
    runs: () => tree?.runs() ?? false,
    async end() {
      await tree?.end();
      for (const stream of child.stdio) stream?.destroy();
    },
  };
}

/** Starts a line as a package's script would: in a shell, with the folder's packages on the PATH. */
export function startInShell(
  line: string,
  cwd: string,
  env: NodeJS.ProcessEnv,
  onLog?: ProcessOptions["onLog"],
): RunningProcess {
  const path = Object.keys(env).find((name) => name.toUpperCase() === "PATH") ?? "PATH";
  const withPackages = {
    PYTHONUNBUFFERED: "1",
    ...env,
    [path]: resolve(cwd, "node_modules/.bin") + delimiter + env[path],
  };
  const command = WINDOWS ? ["cmd", "/c", line] : ["sh", "-c", line];
  return startProcess(command, { cwd, env: withPackages, logsToStdout: true, onLog });
}
