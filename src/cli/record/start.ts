import { badOption } from "../../base/options.ts";
import { plural, suggest } from "../../base/words.ts";
import { withSandbox } from "../../episode/prepare.ts";
import { Anonymizer } from "../../sandbox/personal.ts";
import { namesIn } from "../../sandbox/personal-names.ts";
import type { Rows } from "../../state/rows.ts";
import type { Suite, Task } from "../../task/task.ts";
import { readTask } from "../../task/task-syntax.ts";
import { showPath } from "../../world/issues.ts";
import type { World } from "../../world/world.ts";
import { chosenWorld } from "../chosen-world.ts";
import type { Io } from "../io.ts";
import type { PastConversation } from "./conversations.ts";
import { joinRows, readGiven } from "./given.ts";
import { startingValues } from "./variation.ts";

type PastEntry = PastConversation["entries"][number];

export interface StartOptions {
  readonly world?: string;
  readonly given?: string;
  readonly like?: string;
  readonly row?: readonly string[];
  readonly from?: string;
  readonly say?: readonly string[];
  readonly keepPersonal?: boolean;
}

/** What a recording starts from. */
export interface Starting {
  readonly world: World;
  /** A task that expects nothing yet. */
  task(id: string, says: string): Task;
  /** Puts in a message the stand-ins that the live rows were given. */
  hide(text: string): string;
  hideIn(entry: PastEntry): PastEntry;
}

export async function startingPoint(
  suite: Suite,
  options: StartOptions,
  io: Io,
  past: readonly PastConversation[] = [],
): Promise<Starting> {
  const { row: names = [], from } = options;
  const like = options.like === undefined ? undefined : suite.tasks.find(({ id }) => id === options.like);
  if (options.like !== undefined && !like) {
    throw badOption(
      `--like ${options.like} names no task.`,
      suggest(
        options.like,
        suite.tasks.map(({ id }) => id),
      ),
    );
  }
  if (names.length > 0 !== Boolean(from))
    throw badOption("--row and --from go together.", 'Write them like --from "$DATABASE_URL" --row orders:1042.');
  const world = like?.world ?? chosenWorld(suite.worlds ?? [], options.world);
  const taskWith = (given: Rows, id: string, says: string) => {
    const written = {
      id,
      given,
      user: { says, knows: like?.user.knows },
      instructions: like?.instructions,
      limits: like?.limits,
      expect: [],
    };
    return readTask(written, [world], (path) => showPath(path) || id);
  };

  const stated = options.given === undefined ? {} : readGiven(options.given);
  const hides = (from || past.length > 0) && !options.keepPersonal;
  // What the suite holds already is no secret from it, and a message that names such a row must still find it.
  const kept =
    hides && past.length > 0
      ? await startingValues(taskWith(from ? {} : joinRows(like?.given ?? {}, stated), "seed", "Hello."))
      : [];
  const anonymizer = hides ? new Anonymizer(kept) : undefined;
  let live: Rows = {};
  if (from) {
    const { liveRows } = await import("./live-rows.ts");
    live = await withSandbox(taskWith({}, "seed", "Hello."), ({ rows }) =>
      liveRows(from, names, world, rows, anonymizer),
    );
    const replaced = anonymizer
      ? `, and replaced ${plural(anonymizer.size, "personal value")}. Read the task for others before you commit it`
      : "";
    io.note(
      `Took ${plural(Object.values(live).flat().length, "row")} from ${Object.keys(live).join(", ")}${replaced}.`,
    );
  }
  for (const { entries, results } of past) {
    anonymizer?.learn("", [
      ...results,
      ...entries.map((entry) => (entry.kind === "call" ? (entry.args ?? {}) : entry.text)),
    ]);
  }
  if (anonymizer && past.length > 0)
    io.note("Personal values in the conversations are replaced. Read the drafts for others before you commit them.");
  const named = anonymizer ? (options.say ?? []).flatMap(namesIn) : [];
  const seeded =
    named.length > 0
      ? [...(await startingValues(taskWith(joinRows(like?.given ?? {}, live, stated), "seed", "Hello.")))].join("\n")
      : "";
  for (const name of named) if (!seeded.includes(name)) anonymizer?.learn("person", { name });
  const hide = (text: string) => anonymizer?.text(text) ?? text;
  const hideIn = (entry: PastEntry): PastEntry =>
    entry.kind === "call"
      ? { ...entry, args: anonymizer?.replace("", entry.args ?? {}) ?? entry.args }
      : { ...entry, text: hide(entry.text) };
  const given = joinRows(like?.given ?? {}, live, stated);
  return { world, task: (id, says) => taskWith(given, id, says), hide, hideIn };
}
