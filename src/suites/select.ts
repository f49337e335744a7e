import { EndstateError } from "../base/errors.ts";
import { badOption } from "../base/options.ts";
import { shorten, suggest } from "../base/words.ts";
import type { Suite, Task } from "../task/task.ts";
import { finderOf } from "../task/task-ids.ts";

export interface Selection {
  readonly world?: readonly string[];
  /** Globs over task ids. */
  readonly task?: readonly string[];
  readonly tag?: readonly string[];
  /** The ids that --only-failed found. */
  readonly ids?: readonly string[];
}

/** `*` stands for any text and `?` for one character. An id such as `file.py:test_1` also answers to `test_1`. */
export function idMatcher(globs: readonly string[]): (id: string) => boolean {
  const sources = globs.map((glob) =>
    glob
      .replace(/[\\^$.+()[\]{}|]/g, "\\$&")
      .replace(/\*+/g, ".*")
      .replaceAll("?", "."),
  );
  const pattern = new RegExp(`^(?:.*:)?(?:${sources.join("|")})$`, "s");
  return (id) => pattern.test(id);
}

/**
 * Those of a suite's ids that a selection names, for a reader that can leave the rest unread. Nothing if it names
 * none, or if only the whole suite can show a slip in it.
 */
export function idsNamed(
  known: readonly string[],
  { world = [], task = [], tag = [], ids = [] }: Selection,
): Set<string> | undefined {
  if (tag.length > 0 || world.length > 1) return undefined;
  const found =
    task.length > 0 ? task.map((glob) => known.filter(idMatcher([glob]))) : [known.filter((id) => ids.includes(id))];
  return found.every(({ length }) => length > 0) ? new Set(found.flat()) : undefined;
}

/** The chosen tasks. A choice that matches nothing is an error, so that a slip cannot shrink a run in silence. */
export function selectTasks(
  { tasks, name }: Suite,
  { world = [], task = [], tag = [], ids }: Selection,
): readonly Task[] {
  const narrow = (from: readonly Task[], flag: string, wanted: readonly string[], by: Criterion) => {
    const tests = wanted.map((value) => {
      const test = by.test(value);
      if (from.some(test)) return test;
      throw badOption(
        `${flag} ${value} matches no task of ${name}.`,
        suggest(value, [...new Set(from.flatMap(by.known))]),
      );
    });
    return tests.length === 0 ? from : from.filter((one) => tests.some((test) => test(one)));
  };
  const chosen = narrow(narrow(narrow(tasks, "--world", world, BY_WORLD), "--tag", tag, BY_TAG), "--task", task, BY_ID);
  if (!ids) return chosen;
  const wanted = new Set(ids);
  const failed = chosen.filter(({ id }) => wanted.has(id));
  if (failed.length > 0) return failed;
  throw badOption(
    `--only-failed: none of that run's failing tasks is among those chosen of ${name}.`,
    "Name a run of the same suite. Generated tasks also need the same --seed and --tasks.",
  );
}

/** Looks up the task that a file or a client names at `place`, by its id or by the part after the colon. */
export function taskFinder(tasks: readonly Task[], { name, ungradable }: Suite): (id: string, place: string) => Task {
  const find = finderOf(tasks);
  return (id, place) => {
    const task = find(id);
    if (task) return task;
    const reason = ungradable.find((one) => one.id === id)?.reason;
    const problem = reason ? `task "${id}" cannot be graded: ${reason}` : `${name} has no task "${shorten(id, 200)}"`;
    const ids = tasks.map((one) => one.id);
    const hint = reason ? "Leave that task out." : suggest(id, ids);
    throw new EndstateError("not_found", `${place}: ${problem}.`, { hint });
  };
}

interface Criterion {
  test(value: string): (task: Task) => boolean;
  known(task: Task): readonly string[];
}

const BY_WORLD: Criterion = { test: (name) => (task) => task.world.name === name, known: (task) => [task.world.name] };
const BY_TAG: Criterion = { test: (tag) => (task) => task.tags.includes(tag), known: (task) => task.tags };
const BY_ID: Criterion = {
  test(glob) {
    const matches = idMatcher([glob]);
    return (task) => matches(task.id);
  },
  known: (task) => [task.id.replace(/^.*:/, "")],
};
