import { keyOf, type Row } from "../state/rows.ts";
import type { RowReader } from "../world/db.ts";
import type { TableShapes } from "../world/table.ts";

const MOST_KEYS = 10;

/** A read that a commit relies on. Of a search, it has the fields that must be equal. */
export type Dependency = (
  | { readonly kind: "get"; readonly table: string; readonly key: string }
  | { readonly kind: "find" | "count"; readonly table: string; readonly where?: Row }
) & {
  /** The keys of the rows that it gave, if they were few. */
  readonly found?: readonly string[];
  /** It may have found rows that are not listed. */
  readonly many?: true;
  /** It read the rows whose key is in this column of those others. */
  readonly through?: { readonly table: string; readonly column: string; readonly where: Row };
  /** The tool may go on to lock the rows for update. */
  readonly exclusive?: boolean;
  /** A rule made it, or a call that wrote. Otherwise the agent only looked. */
  readonly decides?: boolean;
};

export interface Read {
  readonly dependency: Dependency;
  readonly answer: unknown;
  /** Puts the same question to `rows`. */
  ask(rows: RowReader): unknown;
}

/** Reads `rows`, and adds to `reads` what it saw. */
export function recordingReads(rows: RowReader, shapes: TableShapes, reads: Read[]): RowReader {
  const record = async <Answer>(query: Dependency, ask: (rows: RowReader) => Answer | Promise<Answer>) => {
    const answer = await ask(rows);
    const given = (query.kind === "count" ? [] : [answer ?? []].flat()) as Row[];
    const key = shapes[query.table]?.key ?? [];
    const found = key.length > 0 && given.length <= MOST_KEYS ? given.map((row) => keyOf(row, key)) : [];
    const many = given.length > found.length || (query.kind === "count" && answer !== 0);
    reads.push({ dependency: { ...query, ...(found.length > 0 && { found }), ...(many && { many }) }, answer, ask });
    return answer;
  };
  return {
    searches: rows.searches,
    get: (table, key) => record({ kind: "get", table, key }, (on) => on.get(table, key)),
    find: (table, where, search) => record({ kind: "find", table, where }, (on) => on.find(table, where, search)),
    count: (table, where, search) => record({ kind: "count", table, where }, (on) => on.count(table, where, search)),
  };
}
