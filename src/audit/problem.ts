import type { Task } from "../task/task.ts";

/** What each kind of problem means and how to fix it, in the order in which they are shown. */
export const PROBLEM_KINDS = {
  broken: { title: "The task cannot be played", fix: "Correct the task's rows, or the tool that throws." },
  solution_call_fails: {
    title: "A call of the solution fails",
    fix: "Correct its arguments or the task's rows, or mark it `fails: true`.",
  },
  solution_rejected: {
    title: "The solution raises a finding",
    fix: "Correct the solution and its answer, or the check that objects to them.",
  },
  idle_passes: {
    title: "An agent that does nothing passes",
    fix: "Expect a change or a handover, or say what the reply must mention.",
  },
  pitfall_passes: { title: "A pitfall passes", fix: "Tighten `expect`, `allow` or `reply` until it fails." },
  weak: {
    title: "A wrong outcome passes",
    fix: "Paste each + line in place of its - line. If a field may hold anything, add it to the world's `ignore`.",
  },
  date_dependent: {
    title: "The verdict depends on today's date",
    fix: "Give the world a `now`, and have tools take the time from their context.",
  },
  duplicate: { title: "A task repeats another", fix: "Delete one, or make them differ." },
  unknowable_value: {
    title: "A required value appears nowhere in the request, the brief, the policy or the data",
    fix: "Tell the customer or the policy the value, or accept more with a matcher or `ignore`.",
  },
  order_dependent: {
    title: "The verdict depends on the order of calls",
    fix: "Unless the policy fixes the order, declare the fields `generated` or `unordered`.",
  },
  solution_writes_nothing: {
    title: "A write of the solution changes nothing",
    fix: "Remove the call, or mark its tool `readOnly` if it never writes.",
  },
  idle_rule: {
    title: "Nothing shows that a rule can apply",
    fix: "Correct the field's name. If only a wrong agent sends it, add a pitfall that does.",
  },
  no_solution: { title: "Nothing shows that the task can be passed", fix: "Add a `solution`." },
  not_mutated: { title: "No wrong outcomes were tried", fix: "Correct its rows, or add a `solution` that passes." },
  ungradable: { title: "The task cannot be graded", fix: "Runs leave it out." },
} as const;

export type ProblemKind = keyof typeof PROBLEM_KINDS;

/** An item of `check --json`, so its names are a contract. */
export interface Problem {
  readonly task: string;
  readonly kind: ProblemKind;
  /** A defect makes verdicts wrong. Advice is worth a look, and may be meant. */
  readonly severity: "defect" | "advice";
  readonly message: string;
  /** For `weak`, what closes the hole. */
  readonly fix?: readonly Edit[];
}

/** A change to a task's `expect` or `allow`. Each line is one effect, in YAML. */
export interface Edit {
  readonly at: string;
  readonly list: "expect" | "allow";
  readonly remove?: string;
  readonly add: readonly string[];
}

export function defect({ id }: Task, kind: ProblemKind, message: string): Problem {
  return { task: id, kind, severity: "defect", message };
}

export function advice({ id }: Pick<Task, "id">, kind: ProblemKind, message: string): Problem {
  return { task: id, kind, severity: "advice", message };
}
