import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { solutionOf } from "../../actors/scripted-agents/index.ts";
import { type JsonObject, own } from "../../base/json.ts";
import { badOption } from "../../base/options.ts";
import { plural, suggest } from "../../base/words.ts";
import { renderTask } from "../../report/suite.ts";
import { paint, printable, wrap } from "../../report/text.ts";
import { taskFinder } from "../../suites/select.ts";
import { isDataFile } from "../../suites/task-files.ts";
import { TASK_DEFAULTS } from "../../task/task.ts";
import { callsOf } from "../../task/transcript.ts";
import { fileOf, idOf } from "../record/files.ts";
import { type Parameter, parametersOf, parseArguments } from "./arguments.ts";
import { saveTask } from "./save.ts";
import type { Session } from "./session.ts";
import { changeLines, listLines, rowLines, textLines, toolLines } from "./show.ts";

interface PromptCommand {
  /** What follows its name. Brackets mean that it may be left out. */
  readonly takes?: string;
  readonly does: string;
  run(session: Session, rest: string): void | Promise<void>;
  /** What its first word may be. */
  choices?(session: Session): readonly string[];
}

const toolNames = ({ seat }: Session) => seat.conversation.tools.map(({ name }) => name);

export const COMMANDS: Readonly<Record<string, PromptCommand>> = {
  "/say": { takes: "TEXT", does: "Answer the customer", run: (session, text) => session.make({ text }) },
  "/sql": {
    takes: "STATEMENT",
    does: "Run SQL on the trial's database, if it has one",
    run: (session, sql) => session.query(sql),
  },
  "/tools": { takes: "[NAME]", does: "List the tools, or show one's arguments", run: showTools, choices: toolNames },
  "/policy": {
    does: "Show what the agent is told",
    run: (session) =>
      session.show(textLines(session.seat.conversation.instructions.join("\n\n") || "Nothing.", session.screen)),
  },
  "/rows": {
    takes: "[TABLE name=value…]",
    does: "List the tables, or show rows as they are now",
    run: showRows,
    choices: ({ task }) => Object.keys(task.world.tables),
  },
  "/result": { takes: "[N]", does: "Show the whole result of the last call, or of call N", run: showResult },
  "/diff": {
    does: "Show all that has changed",
    async run(session) {
      const changes = await session.seat.sandbox.changes();
      session.show(
        changes.length > 0
          ? changes.flatMap((change) => changeLines(change, session.screen))
          : ["Nothing has changed."],
      );
    },
  },
  "/verdict": { does: "Grade the trial as it stands", run: (session) => session.showVerdict() },
  "/expect": {
    does: "Show the task: the customer's facts, the outcome, the solution",
    run: (session) => session.setup.io.print(renderTask(session.seat.prepared, session.screen)),
  },
  "/solve": { does: "Start again and play the task's solution", run: playSolution },
  "/undo": {
    does: "Take back the last call, statement or message",
    async run(session) {
      const last = session.seat.moves.at(-1);
      if (!last) return session.remark("There is nothing to take back.");
      await session.moveTo(await session.seat.withoutLastMove());
      session.remark(
        `Took back ${"tool" in last ? `the call to ${last.tool}` : "sql" in last ? "the last statement" : "the last message"}.`,
      );
    },
  },
  "/reset": { does: "Start again on a fresh sandbox", run: (session) => session.begin(session.task) },
  "/task": {
    takes: "[ID]",
    does: "List the tasks, or go to another",
    choices: ({ setup }) => setup.suite.chosen.map(({ id }) => id),
    run(session, id) {
      const { suite } = session.setup;
      if (id) return session.begin(taskFinder(suite.tasks, suite)(id, "/task"));
      return session.show(
        listLines(
          suite.chosen.map(({ id, user }) => [id, user.says ?? user.brief ?? ""]),
          session.screen,
        ),
      );
    },
  },
  "/new": { takes: "TEXT", does: "Begin a new task on the same rows, with this request", run: beginNewTask },
  "/save": { takes: "NAME", does: "Save what you did as a task", run: save },
  "/help": { takes: "[TOOL]", does: "Show this list", run: showHelp, choices: toolNames },
};

/** Does what a line says: a command, or a call of a tool. */
export async function runLine(session: Session, line: string): Promise<void> {
  const [, word = "", rest = ""] = /^([^\s{]*)\s*(.*)$/s.exec(line) ?? [];
  if (!word.startsWith("/")) {
    const parameters = parametersOf(toolNamed(session, word).inputSchema);
    return session.make({ tool: word, args: parseArguments(rest, parameters) });
  }
  const command = own(COMMANDS, word);
  if (!command) throw badOption(`There is no command ${word}.`, suggest(word, Object.keys(COMMANDS)));
  const isMissing = !rest && command.takes !== undefined && !command.takes.startsWith("[");
  if (isMissing || (rest && !command.takes)) {
    throw badOption(`${word} takes ${command.takes ?? "nothing more"}.`, `Write ${word} ${command.takes ?? "alone"}.`);
  }
  return command.run(session, rest);
}

function toolNamed(session: Session, name: string) {
  const tool = session.seat.conversation.tools.find((one) => one.name === name);
  if (tool) return tool;
  const guess = suggest(name, toolNames(session));
  const hint = guess.startsWith("Did")
    ? guess
    : "/tools lists them, /say TEXT answers the customer, and /help shows the rest.";
  throw badOption(`There is no tool "${name}".`, hint);
}

function showHelp(session: Session, tool: string): void {
  const commands = Object.entries(COMMANDS).map(([name, { takes = "", does }]) => [`${name} ${takes}`, does] as const);
  const calling = [["TOOL name=value…", 'Call a tool. TOOL {"name": "value"} works too']] as const;
  if (tool) showTools(session, tool);
  else session.show(listLines([...calling, ...commands, ["/quit", "Leave, as Ctrl-D does"]], session.screen));
}

function showTools(session: Session, name: string): void {
  const { screen, seat } = session;
  if (name) session.show(toolLines(toolNamed(session, name), screen));
  else
    session.show(
      listLines(
        seat.conversation.tools.map((tool) => [tool.name, tool.description]),
        screen,
      ),
    );
}

/** A table's fields, as the arguments that pick its rows. */
export function columnsOf({ task }: Session, name: string): Parameter[] {
  const table = own(task.world.tables, name);
  return table ? parametersOf(z.toJSONSchema(table.row, { unrepresentable: "any" }) as JsonObject) : [];
}

async function showRows(session: Session, text: string): Promise<void> {
  const { screen, task, seat } = session;
  const { rows } = seat.sandbox;
  const tables = Object.keys(task.world.tables);
  const [table = ""] = text.split(/\s/);
  if (!table) {
    const counts: [string, string][] = [];
    for (const name of tables) counts.push([name, plural(await rows.count(name), "row")]);
    return session.show(listLines(counts, screen));
  }
  if (!tables.includes(table)) throw badOption(`There is no table "${table}".`, suggest(table, tables));
  const found = await rows.find(table, parseArguments(text.slice(table.length).trim(), columnsOf(session, table)));
  session.show(rowLines(found, screen));
  if (found.length === 0) session.remark("No row.");
}

function showResult(session: Session, number: string): void {
  const calls = callsOf(session.seat.conversation);
  const call = number ? calls[Number(number) - 1] : calls.at(-1);
  if (!call)
    throw badOption(
      "There is no such call.",
      `So far there ${calls.length === 1 ? "is" : "are"} ${plural(calls.length, "call")}.`,
    );
  session.show(
    textLines(typeof call.result === "string" ? call.result : JSON.stringify(call.result, null, 2), session.screen),
  );
}

async function playSolution(session: Session): Promise<void> {
  const { task, screen } = session;
  if (!task.solution) throw badOption("This task has no solution.", "Solve it yourself, and /save what you did.");
  const { calls, answer = "" } = solutionOf(task);
  await session.begin(task);
  for (const move of [...calls, { text: answer }]) {
    if (session.seat.conversation.ending) break;
    const typed = "tool" in move ? `${move.tool} ${JSON.stringify(move.args ?? {})}` : `/say ${move.text}`;
    session.show(wrap(paint(screen, "bold", printable(typed)), screen.width, "> "));
    await session.make(move);
  }
  if (session.verdictIsDue) await session.showVerdict();
}

function requireOwnSuite({ task }: Session): void {
  if (!task.origin) return;
  throw badOption(`${task.origin.name} takes no tasks of yours.`, "`endstate init` starts a suite of your own.");
}

function beginNewTask(session: Session, says: string): Promise<void> {
  requireOwnSuite(session);
  const { world, given, locate, user } = session.task;
  const customer = { says, knows: user.knows, followUps: [] };
  return session.begin({ ...TASK_DEFAULTS, id: "new task", world, given, locate, user: customer });
}

async function save(session: Session, name: string): Promise<void> {
  requireOwnSuite(session);
  const file = /\.ya?ml$/i.test(name) ? name : join(taskFolder(session), `${name}.yaml`);
  if (session.setup.suite.tasks.some(({ id }) => id === idOf(file))) {
    throw badOption(`The suite already has a task "${idOf(file)}".`, "Save it under another name.");
  }
  const notes = await saveTask(session.seat, file, session.setup.suite.paths?.config);
  session.show([
    `${paint(session.screen, "green", "✓")} Saved ${printable(file)}. Your moves pass it on a fresh sandbox.`,
  ]);
  for (const note of notes) session.remark(note);
  if (session.isUnwritten) session.verdictIsDue = false;
}

/** Beside the task that is being played if that is a YAML file of the user's, and else in the suite's `tasks`. */
function taskFolder({ task, setup: { source } }: Session): string {
  const found = statSync(source, { throwIfNoEntry: false });
  if (!found) return "tasks";
  const file = fileOf(task);
  return isDataFile(file) ? dirname(file) : join(found.isDirectory() ? source : dirname(source), "tasks");
}
