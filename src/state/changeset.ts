import { changedFields, type Row } from "./rows.ts";

interface ChangeBase {
  readonly table: string;
  readonly key: string;
  /** The number, from 1, of the call that first made this change. Absent when it was not made through a tool. */
  readonly call?: number;
  /** Fields that a later call wrote, with that call's number. */
  readonly rewrittenBy?: Readonly<Record<string, number>>;
  /** Fields whose new value the backend saw the database make up, such as a `now()` default. */
  readonly generated?: readonly string[];
  /** At the gate: a trigger inserted this row, and no statement of the call's. */
  readonly byTrigger?: boolean;
}

/** One row inserted, updated or deleted, with the whole row before and after. */
export type Change = ChangeBase &
  (
    | { readonly op: "insert"; readonly before?: undefined; readonly after: Row }
    | { readonly op: "update"; readonly before: Row; readonly after: Row }
    | { readonly op: "delete"; readonly before: Row; readonly after?: undefined }
  );

/** All that an agent did: at most one change for each row, in the order the rows were first touched. */
export type Changeset = readonly Change[];

// Effects that are not rows of the world are rows of these tables, so one matcher and one set of rules serve all.
export const MESSAGES = "$messages";
export const HANDOVERS = "$handovers";
/** Calls of outside tools that the gate holds until the commit. */
export const CALLS = "$calls";
/** Writing requests to the world's services. */
export const REQUESTS = "$requests";
export const SCHEMA = "$schema";

/** The tables of outgoing effects, with how their rows are compared. `$schema` holds changes to the state itself. */
export const EFFECT_TABLES = {
  [MESSAGES]: { key: ["id"], generated: ["id"], ignore: ["subject", "body"], irreversible: true },
  [HANDOVERS]: { key: ["id"], generated: ["id"], ignore: ["reason"] },
  [CALLS]: { key: ["id"], generated: ["id"], irreversible: true },
  [REQUESTS]: {
    key: ["id"],
    generated: ["id"],
    comparisons: { query: "request", body: "request" } as const,
    money: ["body.amount", "body.amount_cents", "body.amount.value", "body.amount_money.amount"],
    irreversible: true,
  },
};

export function isEffectTable(table: string): boolean {
  return Object.hasOwn(EFFECT_TABLES, table);
}

/** The change between two states of a row, or nothing if they are equal. */
export function changeBetween(table: string, key: string, before?: Row, after?: Row): Change | undefined {
  if (!before) return after && { op: "insert", table, key, after };
  if (!after) return { op: "delete", table, key, before };
  return changedFields(before, after).length > 0 ? { op: "update", table, key, before, after } : undefined;
}

/** Tells a row from those of every table. */
export function rowId({ table, key }: { readonly table?: string; readonly key?: string }): string {
  return `${table}\0${key}`;
}

/** The row that a change is about: as it was left, or as it was when it was deleted. */
export function rowOf(change: Change): Row {
  return change.op === "delete" ? change.before : change.after;
}

/** The call that gave `field` its final value. */
export function callThatWrote(change: Change, field?: string): number | undefined {
  return (field === undefined ? undefined : change.rewrittenBy?.[field]) ?? change.call;
}

/** Folds changes, in the order they happened, into their net effect. What was done and then undone leaves nothing. */
export function netChanges(history: Iterable<Change>): Changeset {
  const net = new Map<string, Change>();
  for (const change of history) {
    const row = rowId(change);
    const earlier = net.get(row);
    const merged = earlier ? merge(earlier, change) : change;
    if (merged) net.set(row, merged);
    else net.delete(row);
  }
  return [...net.values()];
}

/** The changes that lead from one net changeset to a later one of the same trial. */
export function stepBetween(earlier: Changeset, later: Changeset): Change[] {
  const before = new Map(earlier.map((change) => [rowId(change), change]));
  const stillChanged = new Set(later.map(rowId));
  const undone = earlier
    .filter((change) => !stillChanged.has(rowId(change)))
    .flatMap(({ table, key, before, after }) => changeBetween(table, key, after, before) ?? []);
  const done = later.flatMap((change) => {
    const { table, key, after, generated } = change;
    const last = before.get(rowId(change));
    const step = changeBetween(table, key, last ? last.after : change.before, after);
    return step ? { ...step, ...(generated && { generated }) } : [];
  });
  return [...undone, ...done];
}

/** The changes to rows in a net changeset that `history` does not account for. */
export function changesBeyond(history: readonly Change[], net: Changeset): Change[] {
  return stepBetween(netChanges(history), net).filter(({ table }) => !isEffectTable(table));
}

function merge(earlier: Change, later: Change): Change | undefined {
  const merged = changeBetween(later.table, later.key, earlier.before, later.after);
  if (!merged) return undefined;
  if (merged.op === "delete") return { ...merged, call: later.call };

  const rewritten = changedFields(rowOf(earlier), merged.after);
  const writers = Object.entries(earlier.rewrittenBy ?? {}).filter(([field]) => !rewritten.includes(field));
  const { call } = later;
  if (call !== undefined && call !== earlier.call) for (const field of rewritten) writers.push([field, call]);
  const stillGenerated = (earlier.generated ?? []).filter((field) => !rewritten.includes(field));
  const generated = [...new Set([...stillGenerated, ...(later.generated ?? [])])];
  return {
    ...merged,
    ...(earlier.call !== undefined && { call: earlier.call }),
    ...(writers.length > 0 && { rewrittenBy: Object.fromEntries(writers) }),
    ...(generated.length > 0 && { generated }),
  };
}
