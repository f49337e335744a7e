import { type ChildProcess, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { lastWords } from "../../base/last-words.ts";
import { ProcessTree, WINDOWS } from "../../base/process-tree.ts";
import { keepSecret, redact } from "../../base/secrets.ts";
import { shorten } from "../../base/words.ts";
import { crashed } from "./exchange.ts";
import type { AgentRequest } from "./protocol.ts";

const MOST_OUTPUT_MB = 16;
const KEPT_LOG = 4000;
const MOST_ECHOED_LINES = 200;
/** How long output may take to arrive after an exit, when a process left in the background keeps the pipes open. */
const DRAIN_MS = 200;

export interface Launch {
  readonly program: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  /** It talks over Node's message channel, so its standard output is only a log. */
  readonly ipc?: boolean;
  echo(line: string): void;
}

export interface Exit {
  readonly code: number | null;
  readonly stdout: string;
  /** How it ended, and the last of its log. */
  readonly account: string;
}

export interface AgentProcess {
  readonly child: ChildProcess;
  /** Rejects if it cannot start, or floods its output. */
  readonly exited: Promise<Exit>;
  /** Ends it and all that it started. */
  end(): Promise<void>;
}

export function startProcess({ program, args, env, ipc, echo }: Launch): AgentProcess {
  const child = spawn(program, args, {
    env,
    stdio: ipc ? ["ignore", "pipe", "pipe", "ipc"] : "pipe",
    detached: !WINDOWS,
    windowsHide: true,
  });
  const tree = child.pid === undefined ? undefined : new ProcessTree(child, child.pid);
  // A program need not read its input.
  child.stdin?.on("error", () => {});

  const exited = new Promise<Exit>((resolve, reject) => {
    let [stdout, log, size] = ["", "", 0];
    const read = (stream: Readable | null, take: (text: string) => void) =>
      stream?.setEncoding("utf8").on("data", (text: string) => {
        size += text.length;
        if (size <= MOST_OUTPUT_MB * 2 ** 20) return take(text);
        stream.pause();
        reject(crashed(`it printed more than ${MOST_OUTPUT_MB} MB.`));
      });
    const echoLines = byLine(echo);
    const toLog = (text: string) => {
      log = (log + text).slice(-KEPT_LOG);
      echoLines(text);
    };
    const toStdout = (text: string) => {
      stdout += text;
    };
    read(child.stdout, ipc ? toLog : toStdout);
    read(child.stderr, toLog);

    child.on("error", reject).once("exit", (code, signal) => {
      const finish = () => {
        clearTimeout(drained);
        echoLines("\n");
        const how = code === null ? `it was killed by ${signal}` : `it exited with code ${code}`;
        resolve({ code, stdout, account: `${how}. ${lastWords(log.trim() || stdout.slice(-KEPT_LOG))}` });
      };
      // After a busy spell the timer fires before the pipes are read, and the immediate after.
      const drained = setTimeout(() => setImmediate(finish), DRAIN_MS);
      child.once("close", finish);
    });
  });
  // Nobody waits for it between turns.
  exited.catch(() => {});

  return {
    child,
    exited,
    async end() {
      await tree?.end();
      for (const stream of child.stdio) stream?.destroy();
    },
  };
}

function byLine(take: (line: string) => void): (text: string) => void {
  let unfinished = "";
  return (text) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop()?.slice(0, KEPT_LOG) ?? "";
    for (const line of lines) if (line.trim()) take(line);
  };
}

/** Shows the start of what an agent logs in a run, so that it can be debugged and yet cannot bury the results. */
export function logEcho(): Launch["echo"] {
  let lines = 0;
  return (line) => {
    if (++lines > MOST_ECHOED_LINES + 1) return;
    const text = redact(stripVTControlCharacters(line)).replace(/\p{Cc}/gu, " ");
    console.error(
      lines > MOST_ECHOED_LINES ? "The rest of the agent's log is not shown." : `agent: ${shorten(text, 1000)}`,
    );
  };
}

/** Ours, pointed at the trial, so that a program which reads DATABASE_URL needs no change and cannot miss its sandbox. */
export function environmentFor({ mcpUrl, databaseUrl }: AgentRequest, own: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const env = { PYTHONIOENCODING: "utf-8", ...process.env, ...own };
  // The agent's log or last words may quote its keys.
  for (const [name, value = ""] of Object.entries(env)) {
    if (/(API_?KEY|TOKEN|SECRET)$/i.test(name) && value.length >= 16) keepSecret(value);
  }
  return { ...env, ENDSTATE_MCP_URL: mcpUrl, ...(databaseUrl && { DATABASE_URL: databaseUrl }) };
}
