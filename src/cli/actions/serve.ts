import { once } from "node:events";
import { EndstateError } from "../../base/errors.ts";
import { saveFile } from "../../base/files/write.ts";
import { isLoopback } from "../../base/hosts.ts";
import { keepSecret, redactedJson } from "../../base/secrets.ts";
import { plural } from "../../base/words.ts";
import { prepareTask, prepareTasks } from "../../episode/prepare.ts";
import { baseUrlFor } from "../../model/connect.ts";
import { renderFindings } from "../../report/findings.ts";
import { printable, screenOf } from "../../report/text.ts";
import { judgeNamed, userNamed } from "../../run/actors.ts";
import { requireCheckWithoutJudge } from "../../run/trials.ts";
import { unguessable } from "../../serve/guard.ts";
import type { ServedSuite, ServeSetup } from "../../serve/service.ts";
import { type OpenSuite, type SuiteRequest, withSuite } from "../../suites/load.ts";
import { taskFinder } from "../../suites/select.ts";
import { SOUND_KEY } from "../gate/credentials.ts";
import type { Io } from "../io.ts";
import { noteUngradable } from "./run.ts";

export interface ServeOptions extends SuiteRequest {
  readonly seed: number;
  readonly host: string;
  readonly port: number;
  readonly allowHost?: readonly string[];
  readonly proxy?: boolean;
  readonly stdio?: boolean;
  readonly verdict?: string;
  readonly user: string;
  readonly judge: string;
  readonly baseUrl?: string;
  readonly userTemperature?: number;
  readonly judgeTemperature?: number;
  readonly maxSessions: number;
  readonly idleSeconds: number;
  readonly maxSteps?: number;
  readonly maxTurns?: number;
}

const KEY_VARIABLE = "ENDSTATE_SERVE_KEY";
const INCOMPLETE = 3;

export async function serve(options: ServeOptions, io: Io): Promise<number> {
  if (options.verdict !== undefined && !options.stdio) {
    throw new EndstateError("bad_option", "--verdict goes with --stdio.", {
      hint: "Over HTTP, each session's verdict is the answer to its last request.",
    });
  }
  const key = options.stdio ? undefined : givenKey(options.host);
  const stop = io.catchInterrupt();
  return withSuite(options, async (suite) => {
    const setup = await episodeSetup(options, suite, io);
    if (!setup.judge) for (const task of suite.chosen) requireCheckWithoutJudge(task);
    return options.stdio
      ? overStdio(suite, setup, options, { io, stop })
      : overHttp(suite, setup, { ...options, key }, { io, stop });
  });
}

interface Console {
  readonly io: Io;
  readonly stop: AbortSignal;
}

async function overHttp(
  suite: OpenSuite,
  setup: ServeSetup,
  options: ServeOptions & { readonly key?: string },
  { io, stop }: Console,
): Promise<number> {
  noteUngradable(suite, io);
  const { startServer } = await import("../../serve/server.ts");
  const proxy = options.proxy ? (await import("../../suites/thinkingbox/session.ts")).proxyFormat : undefined;
  const key = options.key ?? unguessable();
  const server = await startServer(await served(suite), setup, {
    ...options,
    proxy,
    key,
    allowedHosts: options.allowHost,
  });
  const rubrics = !setup.judge && suite.chosen.some(({ reply }) => reply.rubrics.length > 0);
  const lines = [
    `Serving ${plural(suite.chosen.length, "task")} of ${printable(suite.name)} at ${server.url}/key/${options.key ? `$${KEY_VARIABLE}` : key}`,
    "  MCP          POST /sessions with a task gives a URL for your agent",
    "  OpenEnv      /ws and /mcp",
    ...(options.proxy ? ["  ThinkingBox  /session_create and the rest of its session proxy"] : []),
    `  Customer     ${setup.user.info.name}${setup.user.info.kind === "script" ? " (a script, not a model)" : ""}`,
    `  Judge        ${setup.judge?.info.name ?? "none"}${rubrics ? " (rubrics are skipped: verdicts are state-only)" : ""}`,
    `  Key          ${options.key ? `from ${KEY_VARIABLE}` : `new at each start, unless you set ${KEY_VARIABLE}`}; keep this URL from the agent`,
  ];
  io.print(`${lines.join("\n")}\n`);
  if (!stop.aborted) await once(stop, "abort");
  await server.close();
  return 0;
}

async function overStdio(suite: OpenSuite, setup: ServeSetup, options: ServeOptions, { io, stop }: Console) {
  const [task, ...others] = suite.chosen;
  if (!task || others.length > 0) {
    throw new EndstateError("bad_option", `--stdio serves one task, and ${suite.chosen.length} are chosen.`, {
      hint: `Name one, as in --task ${task?.id}.`,
    });
  }
  const save = (text: string) => {
    if (options.verdict !== undefined) saveFile(options.verdict, text, "Give --verdict a file that you may write.");
  };
  // Emptied first, so that a path that cannot be written fails now and an earlier verdict cannot pass for this one.
  save("");
  const { serveOverStdio } = await import("../../serve/stdio.ts");
  const verdict = await serveOverStdio(await prepareTask(task), setup, stop);
  save(`${redactedJson({ version: 1, task: task.id, ...verdict })}\n`);
  for (const line of renderFindings(verdict.findings, screenOf(process.stderr))) io.note(line);
  return verdict.status === "error" ? INCOMPLETE : 0;
}

export async function served(suite: OpenSuite): Promise<ServedSuite> {
  const tasks = await prepareTasks(suite.chosen);
  const byTask = new Map(tasks.map((prepared) => [prepared.task, prepared]));
  const findTask = taskFinder(suite.chosen, suite);
  return {
    name: suite.name,
    tasks,
    find(id, place) {
      const prepared = byTask.get(findTask(id, place));
      if (!prepared) throw new Error(`Task "${id}" was not prepared.`);
      return prepared;
    },
  };
}

async function episodeSetup(options: ServeOptions, { published }: OpenSuite, io: Io): Promise<ServeSetup> {
  const { user, judge, baseUrl, seed, maxSteps: steps, maxTurns: turns } = options;
  const urlFor = (name: string) => baseUrlFor(name, [user, judge], baseUrl);
  return {
    user: await userNamed(user, { baseUrl: urlFor(user), temperature: options.userTemperature, published }),
    judge: await judgeNamed(judge, { baseUrl: urlFor(judge), temperature: options.judgeTemperature, published }),
    seed,
    limits: { steps, turns },
    log: (line) => io.note(printable(line)),
  };
}

function givenKey(host: string): string | undefined {
  const key = process.env[KEY_VARIABLE] || undefined;
  // The servers that a world starts would inherit it, and an agent reads their replies.
  delete process.env[KEY_VARIABLE];
  const hint = `Set ${KEY_VARIABLE} to 16 or more random letters, digits, - and _.`;
  if (key === undefined && !isLoopback(host)) {
    throw new EndstateError("missing_key", `--host ${host} can be reached from other machines, so it needs a key.`, {
      hint,
    });
  }
  if (key !== undefined && !SOUND_KEY.test(key)) {
    throw new EndstateError("bad_option", `${KEY_VARIABLE} is too short, or cannot be part of a URL.`, { hint });
  }
  return key && keepSecret(key);
}
