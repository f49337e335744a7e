import { canonicalJson, isJsonObject, type Json, own, sameJson } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import type { Random } from "../../base/random.ts";
import { type Change, type Changeset, rowOf } from "../../state/changeset.ts";
import { changedFields } from "../../state/rows.ts";
import { matchersIn } from "../../task/effect.ts";
import { looksFailed, playCalls } from "../../task/script.ts";
import { isGradedTable, type Task } from "../../task/task.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { Call } from "../../world/call.ts";
import { shapesOf } from "../../world/world.ts";
import { candidateSlips, type Habits, habitsOf, type SlipKind } from "./candidates.ts";

export const SLIP_KINDS: readonly SlipKind[] = ["wrong_value", "extra_effect", "missing_effect"];

const MOST_TRIED = 40;

export type OpenSandbox = (task: Task) => Promise<Sandbox>;

interface Played {
  readonly changes: Changeset;
  readonly failedCalls: number;
  readonly wrote: readonly boolean[];
}

/**
 * Finds single mistakes in a task's solution. Many edits change nothing that counts, so each is tried on a sandbox
 * of its own. The matcher is not asked, or "every slip fails" would be true by construction and test nothing.
 */
export class Slips {
  readonly #suite: readonly Task[];
  readonly #open: OpenSandbox;
  #habits: Habits | undefined;
  readonly #solved = new Map<Task, Promise<Played | undefined>>();

  constructor(suite: readonly Task[], open: OpenSandbox) {
    this.#open = open;
    this.#suite = suite;
  }

  /** The solution's calls with one slip of this kind, if the task has room for one. */
  async draw(task: Task, kind: SlipKind, random: Random): Promise<readonly Call[] | undefined> {
    const right = await cached(this.#solved, task, () => play(this.#open, task, task.solution?.calls ?? []));
    if (!right) return undefined;

    this.#habits ??= habitsOf(this.#suite);
    const candidates = candidateSlips(kind, { task, wrote: right.wrote, habits: this.#habits, random });
    for (const calls of random.shuffle(candidates).slice(0, MOST_TRIED)) {
      const slipped = await play(this.#open, task, calls);
      if (!slipped || slipped.failedCalls > right.failedCalls) continue;
      if (kindOfSlip(task, right.changes, slipped.changes) === kind) return calls;
    }
    return undefined;
  }
}

async function play(open: OpenSandbox, task: Task, calls: readonly Call[]): Promise<Played | undefined> {
  const sandbox = await open(task);
  try {
    const results = await playCalls(calls, (tool, args, number) => sandbox.call(tool, args, number));
    const wrote = results.map(({ changes }) => changes.length > 0);
    return { changes: await sandbox.changes(), failedCalls: results.filter(looksFailed).length, wrote };
  } catch {
    // An edit that breaks a tool would give an error, and no verdict on the script.
    return undefined;
  } finally {
    await sandbox.close();
  }
}

/** What a change wrote, but for values that may differ between two right trials. */
function substance(task: Task, change: Change): Record<string, Json | undefined> {
  const {
    ignore = [],
    generated = [],
    references = {},
    unordered = [],
  } = own(shapesOf(task.world), change.table) ?? {};
  const loose = [...ignore, ...generated, ...(change.generated ?? []), ...Object.keys(references), ...unordered];
  const fields = changedFields(change.before ?? {}, change.after ?? {}).filter((field) => !loose.includes(field));
  return Object.fromEntries(fields.map((field) => [field, own(rowOf(change), field)]));
}

function kindOfSlip(task: Task, right: Changeset, slipped: Changeset): SlipKind | undefined {
  const place = ({ op, table, key }: Change) => `${op} ${table} ${op === "insert" ? "" : key}`;
  const without = (changes: Changeset, others: Changeset) => {
    const texts = others.map((change) => place(change) + canonicalJson(substance(task, change)));
    return changes.filter((change) => {
      const at = texts.indexOf(place(change) + canonicalJson(substance(task, change)));
      if (at !== -1) texts.splice(at, 1);
      return at === -1 && counts(task, change);
    });
  };
  const [lost, gained] = [without(right, slipped), without(slipped, right)];
  if (gained.length === 0) return lost.some((change) => isRequired(task, change)) ? "missing_effect" : undefined;
  if (lost.length === 0) return gained.every((change) => isUnwanted(task, change)) ? "extra_effect" : undefined;

  const [was] = lost;
  const [is] = gained;
  if (!was || !is || lost.length + gained.length > 2 || place(was) !== place(is)) return undefined;
  const fields = changedFields(rowOf(was), rowOf(is)).filter((field) => field in substance(task, was));
  return fields.some((field) => isPinned(task, is, field)) ? "wrong_value" : undefined;
}

function counts(task: Task, change: Change): boolean {
  if (!isGradedTable(task, change.table)) return false;
  return change.op !== "update" || Object.keys(substance(task, change)).length > 0;
}

const about = (change: Change) => (effect: { op: string; table: string }) =>
  effect.op === change.op && effect.table === change.table;

function isRequired({ expect, allow }: Task, change: Change): boolean {
  return expect ? expect.every((effects) => effects.some(about(change))) : !allow.some(about(change));
}

function isUnwanted({ expect = [], allow }: Task, change: Change): boolean {
  const expectedCounts = new Set(expect.map((effects) => effects.filter(about(change)).length));
  return !allow.some(about(change)) && expectedCounts.size <= 1;
}

/** Whether every outcome wants a particular value in this field, and none wants the one that it now has. */
function isPinned({ expect, allow }: Task, change: Change, field: string): boolean {
  if (!expect) return !allow.some(about(change));
  const value = own(change.after, field);
  const rulesOut = (wanted: Json | undefined) => {
    const options = isJsonObject(wanted) && Array.isArray(wanted.oneOf) ? wanted.oneOf : [wanted];
    return options.every((option) => option !== undefined && !matchersIn(option).length && !sameJson(option, value));
  };
  return expect.every((effects) => {
    const relevant = effects.filter(about(change));
    return relevant.length > 0 && relevant.every((effect) => rulesOut(own(effect.with, field)));
  });
}
