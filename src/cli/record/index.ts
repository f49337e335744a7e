import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentSource } from "../../actors/agent.ts";
import { scriptedUser } from "../../actors/scripted-user.ts";
import { EndstateError } from "../../base/errors.ts";
import { badOption } from "../../base/options.ts";
import { plural } from "../../base/words.ts";
import { runEpisode } from "../../episode/episode.ts";
import { replayTrial } from "../../episode/replay.ts";
import { paint, printable } from "../../report/text.ts";
import { createActors } from "../../run/actors.ts";
import { lazyMcpHost } from "../../serve/lazy-mcp-host.ts";
import { withSuite } from "../../suites/load.ts";
import type { Suite } from "../../task/task.ts";
import { toolNamesOf } from "../../world/world.ts";
import type { Io } from "../io.ts";
import { chatMessages, listedMessages } from "./chat.ts";
import { type PastConversation, readConversations } from "./conversations.ts";
import { draftOf, requireFree, taskFolder } from "./files.ts";
import { type Attempt, type FirstRun, firstRun, type RecordOptions, type Session, show } from "./first-run.ts";
import { proveAll } from "./save.ts";
import { type Starting, startingPoint } from "./start.ts";

const NOT_PASSED = 1;
const ID = /^[\p{L}\d][\p{L}\d._-]{0,99}$/u;

export async function record(options: RecordOptions, io: Io): Promise<number> {
  checkOptions(options);
  const signal = io.catchInterrupt();
  const past = options.conversations === undefined ? undefined : await readConversations(options.conversations);
  try {
    const runs = await withAgent(options, signal, async (suite, attempt) => {
      const session = { suite, attempt, options, io, start: await startingPoint(suite, options, io, past) };
      return past ? recordPast(session, past) : recordOne(session, signal);
    });
    // The suite is loaded afresh, so that what a database draws as it is set up cannot pass for a constant.
    const passed =
      runs.length === 0
        ? 0
        : await withAgent(options, signal, (suite, attempt) => proveAll(runs, suite, attempt, options, io));
    if (past) {
      io.print(
        `${plural(runs.length, "draft")} from ${plural(past.length, "conversation")}, of which ${passed} passed again. They count once you have read them and run \`endstate accept\` on their files.\n`,
      );
    }
    return runs.length > 0 && (past || passed === runs.length) ? 0 : NOT_PASSED;
  } catch (error) {
    if (!signal.aborted) throw error;
    io.note("Stopped.");
    return 130;
  }
}

function checkOptions({ agent, conversations, id, say = [] }: RecordOptions): void {
  if (agent === undefined && conversations === undefined)
    throw badOption("There is no agent to record.", "Name one with --agent, such as app, ./agent.ts or openai:gpt-5.");
  if (agent?.startsWith("scripted:"))
    throw badOption(
      `${agent} only follows a task's solution, and there is no task yet.`,
      "Name your own agent, or make the calls yourself in `endstate play`.",
    );
  if (id !== undefined && !ID.test(id))
    throw badOption(
      `--id ${id} cannot name a file.`,
      "Use up to 100 letters, digits, dots, _ and -, and start with a letter or digit.",
    );
  if (say.some((text) => text.trim() === ""))
    throw badOption("--say is empty.", "Give the customer's message, in quotes.");
}

function withAgent<Result>(
  options: RecordOptions,
  signal: AbortSignal,
  use: (suite: Suite, attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  const { source, agent: name, baseUrl } = options;
  const spec = { source, baseUrl, seed: 1, user: "scripted", judge: "none" };
  const run = async (suite: Suite) => {
    taskFolder(suite);
    const mcp = lazyMcpHost();
    const agent: AgentSource | undefined =
      name === undefined ? undefined : (await createActors({ ...spec, agent: name }, suite)).agent;
    const attempt: Attempt = async (prepared, { user, past }) => {
      if (!agent) return replayTrial(prepared, { entries: past?.entries ?? [], ending: "user_done" });
      await agent.preflight?.([prepared.task]);
      const setup = {
        agent,
        user: user ?? scriptedUser(),
        seed: 1,
        mcpHost: mcp.host,
        ...(user && { limits: { turns: Infinity } }),
      };
      return runEpisode(prepared, setup, (episode) => episode.converse(), { signal });
    };
    try {
      return await use(suite, attempt);
    } finally {
      await agent?.close?.();
      await mcp.close();
    }
  };
  return withSuite(spec, run, { mayBeEmpty: true });
}

const slugOf = (text: string) =>
  (text.toLowerCase().match(/[\p{L}\d]+/gu) ?? ["task"]).slice(0, 6).join("-").slice(0, 60);

async function recordOne(session: Session, signal: AbortSignal): Promise<FirstRun[]> {
  const { suite, options, start, io } = session;
  const claim = (id: string) => {
    const hint = "Give another --id, or add --force to write over it. `endstate accept` changes only what it expects.";
    requireFree(suite, id, join(taskFolder(suite), `${id}.yaml`), hint, options.force);
    return id;
  };
  if (options.id !== undefined) claim(options.id);
  const messages = options.say ? listedMessages(options.say) : chatMessages(signal);
  try {
    if (messages.typed) io.note("You are the customer. An empty line ends the conversation, and Ctrl-C drops it.");
    const says = await messages.next();
    signal.throwIfAborted();
    if (says === undefined) {
      throw new EndstateError("bad_option", "Nothing was said, so there is nothing to record.", {
        hint: 'Add --say "the message".',
      });
    }
    const id = options.id ?? claim(slugOf(start.hide(says)));
    const run = await firstRun(session, id, says, messages);
    return run ? [run] : [];
  } finally {
    messages.close?.();
  }
}

async function recordPast(session: Session, conversations: readonly PastConversation[]): Promise<FirstRun[]> {
  const { suite, start, options, io } = session;
  if (options.agent === undefined) for (const one of conversations) requireTools(one, start);
  const taken = new Set(options.force ? [] : suite.tasks.map(({ id }) => id));
  const isFree = (id: string) => {
    const file = join(taskFolder(suite), `${id}.yaml`);
    return !taken.has(id) && (options.force || (!existsSync(file) && !existsSync(draftOf(file))));
  };
  const runs: FirstRun[] = [];
  for (const past of conversations) {
    const [says = "", ...rest] = past.entries.flatMap((entry) => (entry.kind === "user" ? entry.text : []));
    const name =
      past.id !== undefined && ID.test(past.id)
        ? start.hide(past.id).replace(/[^\p{L}\d._-]+/gu, "-")
        : slugOf(start.hide(says));
    let id = name;
    for (let n = 2; !isFree(id); n++) id = `${name}-${n}`;
    taken.add(id);
    show(io, [paint(io.screen, "bold", printable(`${past.place}  ${id}`))]);
    const run = await firstRun(session, id, says, listedMessages(rest), past);
    if (run) runs.push(run);
  }
  return runs;
}

function requireTools({ place, entries }: PastConversation, { world }: Starting): void {
  const tools = toolNamesOf(world);
  const stray = entries.find((entry) => entry.kind === "call" && !tools.includes(entry.tool));
  if (tools.length > 0 && !stray) return;
  const lacks = stray?.kind === "call" ? `no tool "${stray.tool}"` : "no tools";
  throw new EndstateError(
    "bad_file",
    `${place}: world "${world.name}" has ${lacks}, so the calls cannot be made again.`,
    {
      hint: "Add --agent, and your agent answers the same messages.",
    },
  );
}
