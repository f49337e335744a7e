import { stripVTControlCharacters } from "node:util";
import { errorSummary } from "../../base/error-summary.ts";
import { type RunningProcess, startProcess } from "../../base/process.ts";
import { redact } from "../../base/secrets.ts";
import { shorten } from "../../base/words.ts";
import type { Inheritance, Variables } from "../../db/environment/inheritance.ts";
import type { World } from "../../world/world.ts";
import type { AgentTurn } from "../agent.ts";
import { crashed } from "./exchange.ts";
import type { AgentRequest } from "./protocol.ts";

const MOST_OUTPUT_MB = 16;
const KEPT_LOG = 4000;
const MOST_ECHOED_LINES = 200;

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

export interface AgentProcess extends Pick<RunningProcess, "child" | "end" | "runs"> {
  /** Rejects if it cannot start, or floods its output. */
  readonly exited: Promise<Exit>;
}

export function startAgent({ program, args, env, ipc, echo }: Launch): AgentProcess {
  const onLog = byLine(echo);
  const running = startProcess([program, ...args], { env, ipc, logsToStdout: ipc, onLog });
  const exited = new Promise<Exit>((resolve, reject) => {
    let [stdout, size] = ["", 0];
    for (const stream of [running.child.stdout, running.child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => {
        if (stream === running.child.stdout && !ipc) stdout += text;
        size += text.length;
        if (size <= MOST_OUTPUT_MB * 2 ** 20) return;
        stream.pause();
        reject(crashed(`it printed more than ${MOST_OUTPUT_MB} MB.`));
      });
    }
    running.exited.then(({ code, how }) => {
      onLog("\n");
      resolve({ code, stdout, account: `${how}. ${running.errorSummary() || errorSummary(stdout.slice(-KEPT_LOG))}` });
    }, reject);
  });
  // Nobody waits for it between turns.
  exited.catch(() => {});
  return { ...running, exited };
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

interface Destination {
  readonly world: World;
  readonly request: Pick<AgentRequest, "databaseUrl" | "mcpUrl">;
  readonly turn: Pick<AgentTurn, "ownStandIns">;
}

/** For a command or a module. `own` is what its command line sets. */
export async function environmentFor(
  inheritance: Inheritance,
  { world, request, turn }: Destination,
  own: Variables = {},
): Promise<NodeJS.ProcessEnv> {
  const database = inheritance.databaseVariables(world, request.databaseUrl);
  const { DATABASE_URL } = request.databaseUrl ? database : own;
  const variables = { ...database, ...own, ...(DATABASE_URL && { DATABASE_URL }), ENDSTATE_MCP_URL: request.mcpUrl };
  const standIns = await turn.ownStandIns(inheritance.onceLoaded(variables));
  return inheritance.environment({ ...variables, ...standIns?.variables });
}
