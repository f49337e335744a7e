// The agent's log: what was said and called. Nothing that the checker found is kept here.

import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import type { Change, Changeset } from "../../state/changeset.ts";
import { rowId } from "../../state/changeset.ts";
import { digest } from "../../state/digest.ts";
import type { Row, Rows } from "../../state/rows.ts";
import type { Called, Entry, Said } from "../../task/transcript.ts";
import { changesBy, type DraftState, startsOver } from "../machine.ts";
import type { Dependency } from "../reads.ts";
import type { Receipt } from "../receipt.ts";
import type { Fingerprints } from "../secret-columns.ts";
import { type DraftRecord, draftUpdate, statusOf } from "./drafts.ts";
import { json, type Sql, select } from "./sql.ts";

const MOST_ENTRIES = 2000;

/** What it takes to run a call again, and to tell whether it did the same. */
export interface Trace {
  /** The tool's `now`, and the seed of its `random`. */
  readonly at: number;
  readonly seed: string;
  /** From when to when it last ran. */
  readonly ran: readonly [number, number];
  /** By table: what the database made up for each insert, and what `newKey` did. */
  readonly ids: Rows;
  readonly keys: Readonly<Record<string, readonly (string | number)[]>>;
  /** The tokens that the tool drew by itself. One that is not kept is null. */
  readonly drawn: readonly (string | null)[];
  /** The call's arguments, if its entry hides a part of them. */
  readonly args?: Json;
  /** There is a secret among `ids`, `drawn` and `args`. They are deleted once the call cannot be run again. */
  readonly holdsSecrets?: true;
  /** Stand for the secret values that it showed or replaced, so that a change in one is noticed. */
  readonly hidden?: Fingerprints;
  readonly reads: readonly Dependency[];
  /** What its own SQL read. */
  readonly ownReads?: readonly Dependency[];
  /** How its own SQL keeps other writers out. */
  readonly guard?: "locks" | "isolation";
  /** How many columns each of its tables had. */
  readonly columns: Readonly<Record<string, number>>;
  /** The hash of all that the database told it. */
  readonly answers: string;
}

/** A call without a trace did not touch the database. */
export type LoggedCall = Called & { readonly trace?: Trace };

export const logRow = z.object({ entry: json<Entry>(), reads: json<Trace | null | readonly Dependency[]>() });

export type LogLine = z.output<typeof logRow>;

export async function logOf(sql: Sql, { id, entries }: Pick<DraftRecord, "id" | "entries">): Promise<LogLine[]> {
  const text = "SELECT entry, reads FROM _endstate_gate_log WHERE draft = ? AND place < ? ORDER BY place";
  return entries === 0 ? [] : select(sql, logRow, text, [id, entries]);
}

export function stateOf(draft: DraftRecord, log: readonly LogLine[]): DraftState {
  return { ...draft, status: statusOf(draft), log: log.map(asCalled) };
}

const traceOf = ({ reads }: LogLine) => (reads && "seed" in reads ? reads : undefined);

/** With its whole arguments. */
export function asCalled(line: LogLine): Entry {
  const args = traceOf(line)?.args;
  return args === undefined || line.entry.kind !== "call" ? line.entry : { ...line.entry, args };
}

export function withoutSecrets(trace: Trace | undefined): Trace | undefined {
  return trace?.holdsSecrets ? { ...trace, ids: {}, drawn: [], args: undefined, holdsSecrets: undefined } : trace;
}

export function deleteSecrets(sql: Sql, draft: string, log: readonly LogLine[]): Promise<void> {
  const text = "UPDATE _endstate_gate_log SET reads = ? WHERE draft = ? AND place = ?";
  return sql.writeAll(
    log
      .map(traceOf)
      .flatMap((trace, place) =>
        trace?.holdsSecrets ? [[text, [JSON.stringify(withoutSecrets(trace)), draft, place]] as const] : [],
      ),
  );
}

export function requireRoom({ entries, request }: DraftRecord): void {
  if (entries < MOST_ENTRIES) return;
  throw new EndstateError("too_large", `The draft "${request.key}" already has ${MOST_ENTRIES} calls and messages.`, {
    hint: "Submit or cancel it, and split the work into several requests.",
  });
}

/** The draft's row must be locked. With `startOver`, these entries take the place of its work so far. */
export async function appendToLog(
  sql: Sql,
  draft: DraftRecord,
  added: readonly (Said | LoggedCall)[],
  startOver = false,
): Promise<LogLine[]> {
  const { id, entries, dropped } = draft;
  const stored = added.map((one) => {
    const { trace = null, ...entry } = one.kind === "call" ? one : { ...one, text: redact(one.text), trace: undefined };
    return { entry: JSON.stringify(entry), reads: JSON.stringify(trace) };
  });
  const end = entries + added.length;
  const text = "INSERT INTO _endstate_gate_log (draft, place, entry, reads) VALUES (?, ?, ?, ?)";
  await sql.writeAll([
    draftUpdate(id, { entries: end, dropped: startOver ? entries : added.some(startsOver) ? end : dropped }),
    ...stored.map(({ entry, reads }, at) => [text, [id, entries + at, entry, reads]] as const),
  ]);
  return stored.map((line) => logRow.parse(line));
}

export function sealOf(log: readonly LogLine[]) {
  return { entries: log.length, hash: digest(log.map(({ entry }) => entry)) };
}

export interface Work {
  readonly calls: readonly Called[];
  readonly reads: readonly unknown[];
  readonly changes: Changeset;
}

export function workIn(lines: readonly LogLine[]): Work {
  const calls = lines.flatMap(({ entry }) => (entry.kind === "call" ? entry : []));
  return { calls, reads: lines.flatMap<unknown>(({ reads }) => reads), changes: changesBy(withEarlierColumns(calls)) };
}

/** An update is logged with the columns that it changed, so two of one row have to be given the same ones. */
function withEarlierColumns(calls: readonly Called[]): Called[] {
  const rows = new Map<string, Row | undefined>();
  for (const change of calls.flatMap(({ changes }) => changes).reverse()) {
    rows.set(rowId(change), change.before && { ...rows.get(rowId(change)), ...change.before });
  }
  const filled = (change: Change): Change => {
    const before = { ...change.before, ...rows.get(rowId(change)) };
    rows.set(rowId(change), change.after && { ...before, ...change.after });
    return change.op === "update" ? { ...change, before, after: { ...before, ...change.after } } : change;
  };
  return calls.map((call) => ({ ...call, changes: call.changes.map(filled) }));
}

/** The work that a receipt is about. */
export function workDecided(log: readonly LogLine[], { log: { from, entries } }: Receipt): Work {
  return workIn(log.slice(from, entries));
}
