import { cached, groupBy } from "../../base/maps.ts";
import type { VerdictRecord } from "../../episode/records.ts";
import type { Parting } from "./parting.ts";

/** Failures that part from the passes of their own tasks in the same way. */
export interface PartingGroup {
  /** Follows "In 31 failures it". */
  readonly what: string;
  readonly failures: readonly { readonly task: string; readonly trial: number }[];
}

type Parted = Pick<Parting, "what" | "leftOut"> & PartingGroup["failures"][number];

interface Calls {
  passes: number;
  /** In how many of the passes each tool was called. */
  readonly used: Map<string, number>;
  readonly failures: Map<number, ReadonlySet<string>>;
}

/** Finds the tools that all of a task's passes called and a failure never did. It needs no transcript. */
export class SkippedTools {
  readonly #byTask = new Map<string, Calls>();

  /** Takes the verdicts of one condition. */
  add({ task, trial, status, facts }: VerdictRecord): void {
    const calls = cached(this.#byTask, task, (): Calls => ({ passes: 0, used: new Map(), failures: new Map() }));
    const tools = new Set(facts.actions);
    if (status === "fail") calls.failures.set(trial, tools);
    if (status !== "pass") return;
    calls.passes++;
    for (const tool of tools) calls.used.set(tool, (calls.used.get(tool) ?? 0) + 1);
  }

  in(task: string, trial: number): string[] {
    const { passes, used = [], failures } = this.#byTask.get(task) ?? {};
    const called = failures?.get(trial);
    return [...used].flatMap(([tool, times]) => (times === passes && called?.has(tool) === false ? tool : [])).sort();
  }

  /** The largest first, and with them those of `partings`, less each that only says again that a tool was never called. */
  groups(partings: readonly Parted[] = []): PartingGroup[] {
    const tasks = [...this.#byTask];
    // One pass alone may have called a tool by chance, as is likely if passes of another task do without it.
    const optional = new Set(
      tasks.flatMap(([, { used, passes }]) => [...used].flatMap(([tool, times]) => (times < passes ? tool : []))),
    );
    const telling = (task: string, trial: number) =>
      this.in(task, trial).filter((tool) => this.#byTask.get(task)?.passes !== 1 || !optional.has(tool));
    const never = tasks.flatMap(([task, { failures }]) =>
      [...failures.keys()].flatMap((trial) =>
        telling(task, trial).map((tool) => ({
          task,
          trial,
          what: `never called \`${tool}\`; in the passes it always did`,
        })),
      ),
    );
    const others = partings.filter(({ task, trial, leftOut }) => !leftOut || !telling(task, trial).includes(leftOut));
    // Verdicts come in the order in which trials ended, which differs from run to run.
    const all = [...never, ...others].sort((a, b) =>
      a.task === b.task ? a.trial - b.trial : a.task < b.task ? -1 : 1,
    );
    return [...groupBy(all, ({ what }) => what)]
      .map(([what, alike]) => ({ what, failures: alike.map(({ task, trial }) => ({ task, trial })) }))
      .sort((a, b) => b.failures.length - a.failures.length || (a.what < b.what ? -1 : 1));
  }
}
