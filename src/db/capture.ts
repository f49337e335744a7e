// What was written is a multiset of whole rows, each counted +1 as it comes and -1 as it goes. Sums do not depend on
// order, so nested triggers, swapped keys, interleaved transactions and duplicate rows need no care of their own.
import { EndstateError } from "../base/errors.ts";
import { canonicalJson } from "../base/json.ts";
import { type Change, changeBetween } from "../state/changeset.ts";
import { keyOf, type Row } from "../state/rows.ts";
import type { SqlTable } from "./catalog.ts";

export interface RowVersion {
  readonly table: SqlTable;
  readonly row: Row;
  /** Positive for rows that came, negative for rows that went. */
  readonly count: number;
}

/** Call it inside a transaction. Just before the end, what it returns gives that transaction's writes. */
export type Recorder = () => Promise<() => Promise<RowVersion[]>>;

export class Multiset {
  readonly #rows = new Map<string, RowVersion>();

  add({ table, row, count }: RowVersion): void {
    const id = `${table.name}\0${canonicalJson(row)}`;
    const sum = (this.#rows.get(id)?.count ?? 0) + count;
    if (sum === 0) this.#rows.delete(id);
    else this.#rows.set(id, { table, row, count: sum });
  }

  get size(): number {
    return this.#rows.size;
  }

  rows(): RowVersion[] {
    return [...this.#rows.values()];
  }
}

/** What a row is known by. Without a key, that is all that it holds. */
export function identityOf({ key }: SqlTable, row: Row): string {
  return key.length > 0 ? keyOf(row, key) : canonicalJson(row);
}

/** Pairs the rows that went with those that came, by key. Rows that share an identity are numbered. */
export function changesOf(versions: Iterable<RowVersion>): Change[] {
  const groups = new Map<string, { table: string; key: string; rows: RowVersion[] }>();
  for (const one of versions) {
    const key = identityOf(one.table, one.row);
    const id = `${one.table.name}\0${key}`;
    const group = groups.get(id) ?? { table: one.table.name, key, rows: [] };
    groups.set(id, group);
    group.rows.push(one);
  }
  return [...groups.values()].flatMap(({ table, key, rows }) => {
    const net = new Multiset();
    for (const one of rows) net.add(one);
    const copies = (sign: number) =>
      net.rows().flatMap(({ row, count }) => Array.from({ length: count * sign }, () => row));
    const [went, came] = [copies(-1), copies(1)];
    return Array.from({ length: Math.max(went.length, came.length) }).flatMap(
      (_, at) => changeBetween(table, at === 0 ? key : `${key} #${at + 1}`, went[at], came[at]) ?? [],
    );
  });
}

/** What a cascade or a trigger wrote to a table that is not captured would escape every check. */
export function uncapturedTable(table: unknown): EndstateError {
  return new EndstateError("conflict", `A commit may write to ${table}, which the gate cannot watch yet.`, {
    hint: "Open the gate once as the table's owner, and try again. Nothing was committed.",
  });
}
