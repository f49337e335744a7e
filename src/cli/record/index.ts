import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentSource } from "../../actors/agent.ts";
import { scriptedUser } from "../../actors/scripted-user.ts";
import type { UserSource } from "../../actors/user.ts";
import { EndstateError } from "../../base/errors.ts";
import { badOption } from "../../base/options.ts";
import { plural, quotedPath } from "../../base/words.ts";
import { limitsFor } from "../../episode/briefing.ts";
import { type EpisodeResult, runEpisode } from "../../episode/episode.ts";
import { type PreparedTask, prepareTask } from "../../episode/prepare.ts";
import { replayTrial } from "../../episode/replay.ts";
import { paint, printable } from "../../report/text.ts";
import { createActors } from "../../run/actors.ts";
import { lazyMcpHost } from "../../serve/lazy-mcp-host.ts";
import { withSuite } from "../../suites/load.ts";
import type { Suite, Task } from "../../task/task.ts";
import { toolNamesOf } from "../../world/world.ts";
import type { Io } from "../io.ts";
import { changeLines, customerLines, textLines } from "../play/show.ts";
import { chatMessages, customerOf, listedMessages, type Messages } from "./chat.ts";
import { type PastConversation, readConversations } from "./conversations.ts";
import { DRAFTS, draftOf, requireFree, taskFolder, writeDraft, writeTask } from "./files.ts";
import { givenFor } from "./given.ts";
import { type Proof, problemsOf, proveTask, type Recorded, scriptIn } from "./prove.ts";
import { type Starting, type StartOptions, startingPoint } from "./start.ts";

export interface RecordOptions extends StartOptions {
  readonly source: string;
  readonly agent?: string;
  readonly id?: string;
  readonly force?: boolean;
  readonly mention?: readonly string[];
  readonly conversations?: string;
  readonly baseUrl?: string;
}

/** Runs a task once: with the agent, or without one by making a past conversation's calls again. */
type Attempt = (task: PreparedTask, how: { user?: UserSource; past?: PastConversation }) => Promise<EpisodeResult>;

interface FirstRun extends Recorded {
  readonly past?: PastConversation;
}

const NOT_PASSED = 1;
const MOST_CHANGES_SHOWN = 40;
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

interface Session {
  readonly suite: Suite;
  readonly attempt: Attempt;
  readonly start: Starting;
  readonly options: RecordOptions;
  readonly io: Io;
}

const show = (io: Io, lines: readonly string[]) => io.print(lines.map((line) => `${line}\n`).join(""));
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

/** Nothing if the conversation is one that no task should expect. */
async function firstRun(
  session: Session,
  id: string,
  says: string,
  messages: Messages,
  earlier?: PastConversation,
): Promise<FirstRun | undefined> {
  const { suite, attempt, start, options, io } = session;
  const { screen } = io;
  const past = earlier && { ...earlier, entries: earlier.entries.map(start.hideIn) };
  const task = start.task(id, start.hide(says));
  const echo = (text: string) => past || messages.typed || show(io, customerLines(text, screen));
  let answered = 0;
  const showReply = (texts: readonly string[]) => {
    if (!past)
      show(
        io,
        texts.slice(answered).flatMap((text) => textLines(text, screen, "Agent     ")),
      );
    answered = texts.length;
  };
  const user: UserSource = {
    info: { name: "recorded", kind: "script" },
    seat: () => async (said) => {
      showReply(said.flatMap(({ role, content }) => (role === "assistant" ? content : [])));
      const next = await messages.next();
      const text = next && start.hide(next);
      if (text) echo(text);
      return { text };
    },
  };
  echo(start.hide(says));
  const outcome = await attempt(await prepareTask(task), { user, past });
  const { changes, transcript, verdict } = outcome;
  showReply(transcript.entries.flatMap((entry) => (entry.kind === "agent" ? entry.text : [])));
  show(
    io,
    changes.slice(0, MOST_CHANGES_SHOWN).flatMap((change) => changeLines(change, screen)),
  );
  if (changes.length > MOST_CHANGES_SHOWN)
    show(io, [`  and ${plural(changes.length - MOST_CHANGES_SHOWN, "more change")}`]);
  if (changes.length === 0) show(io, [paint(screen, "dim", "  Nothing changed.")]);

  const problems = problemsOf({ ...verdict, findings: verdict.findings.filter(({ by }) => by !== "state") });
  if (problems.length > 0) {
    show(io, [
      `${paint(screen, "red", "✗")} Not recorded, since no task would pass this conversation.`,
      ...problems.flatMap((text) => textLines(text, screen, "  ")),
    ]);
    if (outcome.log) io.note(outcome.log);
    return undefined;
  }
  const customer = await customerOf(task, transcript);
  const turns = customer.followUps.length + 2;
  const limits = turns > limitsFor(task).turns ? { ...task.limits, turns } : task.limits;
  const world = (suite.worlds?.length ?? 0) > 1 ? task.world.name : undefined;
  return {
    task: { ...task, user: customer },
    outcome,
    past,
    file: join(taskFolder(suite), `${id}.yaml`),
    head: { id, world, given: await givenFor(task, outcome), user: customer, instructions: task.instructions, limits },
    tail: { reply: { mentions: options.mention?.map(start.hide) } },
    script: scriptIn(transcript, task.world),
  };
}

/** Returns how many were passed again. */
async function proveAll(
  runs: readonly FirstRun[],
  suite: Suite,
  attempt: Attempt,
  options: RecordOptions,
  io: Io,
): Promise<number> {
  let passed = 0;
  for (const run of runs) {
    const world = suite.worlds?.find(({ name }) => name === run.task.world.name) ?? run.task.world;
    const task: Task = { ...run.task, world };
    const proof = await proveTask({ ...run, task, config: suite.paths?.config }, (saved) =>
      attempt(saved, { past: run.past }),
    );
    if (proof.problems.length === 0) passed++;
    save(run, proof, options, io);
  }
  return passed;
}

function save(
  { file, past }: FirstRun,
  { yaml, problems, notes }: Proof,
  { force, agent }: RecordOptions,
  io: Io,
): void {
  const { screen } = io;
  const indented = (texts: readonly string[]) => texts.flatMap((text) => textLines(text, screen, "  "));
  if (problems.length > 0) {
    const draft = writeDraft(file, yaml, force);
    const fix = `The agent, or a starting row with a random id, varies. Files in ${DRAFTS} do not count: edit this one, and run \`endstate accept ${quotedPath(draft)}\`.`;
    show(io, [
      `${paint(screen, "red", "✗")} Not passed again, so ${printable(draft)} is only a draft.`,
      ...indented(past ? problems : [...problems, fix]),
    ]);
    return;
  }
  if (!past) writeTask(file, yaml, force);
  const written = past ? writeDraft(file, yaml, force) : file;
  const who = agent === undefined ? "The same calls" : "The agent";
  show(io, [
    `${paint(screen, "green", "✓")} Wrote ${printable(written)}. ${who} passed it again on a fresh sandbox.`,
    ...indented(notes),
  ]);
}
