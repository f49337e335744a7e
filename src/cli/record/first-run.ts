import { join } from "node:path";
import type { UserSource } from "../../actors/user.ts";
import { plural } from "../../base/words.ts";
import { limitsFor } from "../../episode/briefing.ts";
import type { EpisodeResult } from "../../episode/episode.ts";
import { type PreparedTask, prepareTask } from "../../episode/prepare.ts";
import { paint } from "../../report/text.ts";
import type { Suite } from "../../task/task.ts";
import type { Io } from "../io.ts";
import { changeLines, customerLines, textLines } from "../play/show.ts";
import { customerOf, type Messages } from "./chat.ts";
import type { PastConversation } from "./conversations.ts";
import { taskFolder } from "./files.ts";
import { givenFor } from "./given.ts";
import { problemsOf, type Recorded, scriptIn } from "./prove.ts";
import type { Starting, StartOptions } from "./start.ts";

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
export type Attempt = (
  task: PreparedTask,
  how: { user?: UserSource; past?: PastConversation },
) => Promise<EpisodeResult>;

export interface FirstRun extends Recorded {
  readonly past?: PastConversation;
}

export interface Session {
  readonly suite: Suite;
  readonly attempt: Attempt;
  readonly start: Starting;
  readonly options: RecordOptions;
  readonly io: Io;
}

export const show = (io: Io, lines: readonly string[]) => io.print(lines.map((line) => `${line}\n`).join(""));

const MOST_CHANGES_SHOWN = 40;

/** Nothing if the conversation is one that no task should expect. */
export async function firstRun(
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
