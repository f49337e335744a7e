import { EndstateError, messageOf, Outage, systemCode } from "../../base/errors.ts";
import { WINDOWS } from "../../base/process-tree.ts";
import { redact } from "../../base/secrets.ts";
import { Inheritance } from "../../db/environment/inheritance.ts";
import type { AgentSeat, AgentSource, TrialIdentity } from "../agent.ts";
import { type Answer, readPrinted } from "./answer.ts";
import { codeSettings } from "./code.ts";
import { parseCommandLine } from "./command-line.ts";
import { brief, turnsBy } from "./exchange.ts";
import { type AgentProcess, type Exit, environmentFor, logEcho, startAgent } from "./process.ts";
import { showsOutage } from "./thrown.ts";

const SCRIPT = /^[^-].*\.(py|[cm]?[jt]s|rb|sh|php|pl)$/;
const HOOKED = /(^|[\\/])(node|tsx|python[\d.]*)(\.exe)?$/;
/** A shell's exit codes for a program that it cannot find or run. */
const SHELL_CANNOT_RUN = [126, 127];
const NOT_INSTALLED = /ModuleNotFoundError|No module named|Cannot find (module|package)|can't open file/;

/** A program that is started for each turn: the request is its standard input, and the reply its standard output. */
export function commandAgent(line: string): AgentSource {
  const { program, args, env } = parseCommandLine(line);
  const script = [program, args[0] ?? ""].find((word, at) => SCRIPT.test(word) && (at > 0 || /[\\/]/.test(word)));
  const echo = logEcho();
  const inheritance = new Inheritance(".");
  let hasAnswered = false;

  function read({ code, stdout, account }: Exit): Answer {
    const answer = readPrinted(stdout);
    if (code === 0) hasAnswered = true;
    if (code === 0 || answer.outage !== undefined) return answer;
    if (!hasAnswered && (SHELL_CANNOT_RUN.includes(code ?? 0) || NOT_INSTALLED.test(account))) {
      throw new EndstateError("missing_dependency", `The agent's command cannot start: ${brief(account)}`, {
        hint: "Install what is missing, and check that the command runs by itself from this folder.",
      });
    }
    const why = showsOutage(account) ? { outage: account } : { crash: account };
    return { text: "", usage: answer.usage, ...why };
  }

  function seat({ task }: TrialIdentity): AgentSeat {
    // What a turn leaves in the background may run until the trial ends.
    const started: AgentProcess[] = [];
    return {
      takeTurn: turnsBy(async (request, turn) => {
        const guarded = await environmentFor(inheritance, { world: task.world, request, turn }, env);
        try {
          const running = startAgent({ program, args, env: guarded, echo });
          started.push(running);
          running.child.stdin?.end(`${JSON.stringify(request)}\n`);
          return read(await running.exited);
        } catch (error) {
          throw error instanceof Error && "syscall" in error ? cannotStart(program, error) : error;
        }
      }),
      async background() {
        const busy = started.some((one) => one.runs());
        return { busy, hasLeftProcess: busy };
      },
      unguarded: (url) =>
        inheritance.unguarded({ ...inheritance.databaseVariables(task.world, url), ...env }, HOOKED.test(program)),
      async close() {
        await Promise.all(started.map((one) => one.end()));
      },
    };
  }

  return {
    info: { name: redact(`cmd:${line}`), kind: "custom", ...(script && { settings: codeSettings(script) }) },
    paths: [".", ...[program, ...args, ...Object.values(env)].flatMap((word) => [word, ...word.split(/[\s=:;]+/)])],
    seat,
  };
}

function cannotStart(program: string, cause: Error): Error {
  switch (systemCode(cause)) {
    case "ENOENT":
    case "EINVAL":
      return new EndstateError("not_found", `The agent's command "${program}" was not found.`, {
        hint: `Check its spelling, or give its whole path.${WINDOWS ? ' Start a .cmd file with "cmd:cmd /c …".' : ""}`,
        cause,
      });
    case "EACCES":
    case "ENOEXEC":
      return new EndstateError("bad_option", `The agent's command "${program}" cannot be run.`, {
        hint: 'Make it executable, or name what runs it, as in "cmd:python agent.py".',
        cause,
      });
    default:
      return new Outage(`The agent's command could not be started: ${messageOf(cause)}`, { cause });
  }
}
