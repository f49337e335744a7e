import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { messageWithHint } from "../../base/errors.ts";
import { decodeStream } from "../../base/files/text.ts";
import { plural } from "../../base/words.ts";
import { baseUrlFor } from "../../model/connect.ts";
import { paint, printable, wrap } from "../../report/text.ts";
import { judgeNamed, userNamed } from "../../run/actors.ts";
import { type SuiteRequest, withSuite } from "../../suites/load.ts";
import { selectTasks } from "../../suites/select.ts";
import { BAD_INPUT } from "../conventions.ts";
import type { Io } from "../io.ts";
import { runLine } from "./commands.ts";
import { complete } from "./complete.ts";
import { Session } from "./session.ts";

export interface PlayOptions extends SuiteRequest {
  readonly seed: number;
  readonly user: string;
  readonly judge: string;
  readonly baseUrl?: string;
}

const PROMPT = "> ";

export async function play(options: PlayOptions, io: Io): Promise<number> {
  const { source, seed, baseUrl } = options;
  const judgeUrl = baseUrlFor(options.judge, [options.user, options.judge], baseUrl);
  const signal = io.catchInterrupt();
  // `/task` may go on to any task, so --task must not narrow what is read.
  return withSuite({ ...options, task: undefined }, async (whole) => {
    const suite = { ...whole, chosen: selectTasks(whole, options) };
    const [task] = suite.chosen;
    if (!task) return BAD_INPUT;
    const { published } = suite;
    const actors = {
      seed,
      user: await userNamed(options.user, { baseUrl, published }),
      judge: await judgeNamed(options.judge, { baseUrl: judgeUrl, published }),
    };
    const session = await Session.start({ source, suite, actors, io }, task);
    try {
      const understood = await takeLines(session, signal);
      if (session.verdictIsDue) await session.showVerdict();
      return understood ? 0 : BAD_INPUT;
    } finally {
      await session.seat.episode.close();
    }
  });
}

/** A person can fix a mistake. Piped lines stop at the first, since the rest would build on it. */
async function takeLines(session: Session, signal: AbortSignal): Promise<boolean> {
  const { screen } = session;
  const typed = process.stdin.isTTY === true;
  const terminal = typed && process.stdout.isTTY === true;
  const reader = createInterface({
    input: typed ? process.stdin : Readable.from(decodeStream(process.stdin)),
    output: typed ? process.stdout : undefined,
    terminal,
    signal,
    prompt: PROMPT,
    historySize: 1000,
    completer: (line: string) => complete(session, line),
  });
  let open = !signal.aborted;
  reader.on("close", () => {
    open = false;
  });
  reader.on("SIGINT", () => {
    if (reader.line === "") return reader.close();
    reader.write(null, { ctrl: true, name: "e" });
    reader.write(null, { ctrl: true, name: "u" });
  });
  // Lines that were pasted or typed ahead wait their turn, and are shown again beside their answers.
  let waiting = 0;
  let prompted = false;
  reader.on("line", () => waiting++);
  const prompt = () => {
    prompted = typed && open && waiting === 0;
    if (prompted) reader.prompt(true);
  };

  if (typed) {
    const { length } = session.setup.suite.chosen;
    const others = length > 1 ? ` /task lists all ${plural(length, "task")}.` : "";
    session.remark(
      `\nYou are the agent. Call a tool as TOOL name=value, and answer with /say. Tab completes; /help shows more.${others}`,
    );
  }
  try {
    prompt();
    for await (const text of reader) {
      waiting--;
      const line = text.trim();
      if (line === "/quit" || signal.aborted) return true;
      if (line && !line.startsWith("#")) {
        if (!prompted) session.show(wrap(paint(screen, "bold", printable(line)), screen.width, PROMPT));
        if (!(await attempt(session, line)) && !typed) return false;
      }
      prompt();
    }
    if (typed) session.show([""]);
    return true;
  } finally {
    reader.close();
  }
}

/** Nothing that goes wrong with one line may cost the moves made so far. */
async function attempt(session: Session, line: string): Promise<boolean> {
  const { screen, setup } = session;
  try {
    await runLine(session, line);
    return true;
  } catch (error) {
    const text = messageWithHint(error);
    setup.io.note(wrap(printable(text), screen.width, paint(screen, "yellow", "! ")).join("\n"));
    return false;
  }
}
