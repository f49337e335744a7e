import { canonicalJson } from "../base/json.ts";
import type { Finding } from "../grade/finding.ts";
import { digest } from "../state/digest.ts";
import type { Row } from "../state/rows.ts";
import type { RowReader } from "../world/db.ts";

export type Query =
  | { readonly kind: "get"; readonly table: string; readonly key: string }
  | { readonly kind: "find" | "count"; readonly table: string; readonly where?: Row };

/** A question put to the live data, and the hash of its answer. Asking again finds new rows as well as changed ones. */
export type Read = Query & { readonly answer: string };

/** Reads `live`, and adds to `reads` what it saw. */
export function recordingReads(live: RowReader, reads: Read[]): RowReader {
  const seen = new Set<string>();
  const record = <Answer>(query: Query, answer: Answer) => {
    const read = { ...query, answer: digest(answer ?? null) };
    const text = canonicalJson(read);
    if (!seen.has(text)) reads.push(read);
    seen.add(text);
    return answer;
  };
  return {
    get: async (table, key) => record({ kind: "get", table, key }, await live.get(table, key)),
    find: async (table, where) => record({ kind: "find", table, where }, await live.find(table, where)),
    count: async (table, where) => record({ kind: "count", table, where }, await live.count(table, where)),
  };
}

/** A finding for each read that would now be answered differently. */
export async function staleReads(reads: readonly Read[], live: RowReader): Promise<Finding[]> {
  const answers = new Map<string, string>();
  const stale = new Map<string, Finding>();
  for (const { answer, ...query } of reads) {
    const text = canonicalJson(query);
    const current = answers.get(text) ?? digest((await ask(live, query)) ?? null);
    answers.set(text, current);
    if (current !== answer) stale.set(text, findingOf(query));
  }
  return [...stale.values()];
}

function ask(live: RowReader, query: Query) {
  return query.kind === "get" ? live.get(query.table, query.key) : live[query.kind](query.table, query.where);
}

function findingOf(query: Query): Finding {
  const base = { kind: "rule_broken", by: "rules", rule: "unchanged-since-read", table: query.table } as const;
  if (query.kind === "get") {
    return { ...base, key: query.key, message: `${query.table} ${query.key} has changed since it was read.` };
  }
  const which = query.where && Object.keys(query.where).length > 0 ? ` with ${canonicalJson(query.where)}` : "";
  return { ...base, message: `The rows of ${query.table}${which} have changed since they were read.` };
}
