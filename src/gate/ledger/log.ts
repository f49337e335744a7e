// The agent's log: what was said and called. Nothing that the checker found is kept here.
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { redact, redactedJson } from "../../base/secrets.ts";
import type { Changeset } from "../../state/changeset.ts";
import { digest } from "../../state/digest.ts";
import type { Called, Entry } from "../../task/transcript.ts";
import { changesBy, type DraftState, startsOver } from "../machine.ts";
import type { Read } from "../reads.ts";
import type { Receipt } from "../receipt.ts";
import { type DraftRecord, statusOf, updateDraft } from "./drafts.ts";
import { json, type Sql, select } from "./sql.ts";

const MOST_ENTRIES = 2000;

/** A call that wrote a row more than once also keeps each write, since the database may need them in order. */
export type LoggedCall = Called & { readonly steps?: Changeset };

const logRow = z.object({ entry: json<Entry>(), reads: json<readonly Read[]>() });

export type LogLine = z.output<typeof logRow>;

export async function logOf(sql: Sql, { id, entries }: Pick<DraftRecord, "id" | "entries">): Promise<LogLine[]> {
  const text = "SELECT entry, reads FROM _endstate_gate_log WHERE draft = ? AND place < ? ORDER BY place";
  return entries === 0 ? [] : select(sql, logRow, text, [id, entries]);
}

export function stateOf(draft: DraftRecord, log: readonly LogLine[]): DraftState {
  return { ...draft, status: statusOf(draft), log: log.map(({ entry }) => entry) };
}

export function requireRoom({ entries, request }: DraftRecord): void {
  if (entries < MOST_ENTRIES) return;
  throw new EndstateError("too_large", `The draft "${request.key}" already has ${MOST_ENTRIES} calls and messages.`, {
    hint: "Submit or cancel it, and split the work into several requests.",
  });
}

/** False if the draft has moved on since it was read. Call it inside a transaction. */
export async function appendToLog(sql: Sql, draft: DraftRecord, line: LogLine): Promise<boolean> {
  const { id, entries, dropped, decisions, lease } = draft;
  const next = { entries: entries + 1, dropped: startsOver(line.entry) ? entries + 1 : dropped };
  if (!(await updateDraft(sql, id, next, { entries, dropped, decisions, lease }))) return false;
  const values = [id, entries, JSON.stringify(withoutSecrets(line.entry)), JSON.stringify(line.reads)];
  await sql.query("INSERT INTO _endstate_gate_log (draft, place, entry, reads) VALUES (?, ?, ?, ?)", values);
  return true;
}

/** Arguments and changes stay as they are, because they are what gets checked and committed. */
function withoutSecrets(entry: Entry): Entry {
  if (entry.kind !== "call") return { ...entry, text: redact(entry.text) };
  return { ...entry, result: JSON.parse(redactedJson(entry.result)) };
}

export function sealOf(log: readonly LogLine[]) {
  return { entries: log.length, hash: digest(log.map(({ entry }) => entry)) };
}

export interface Work {
  readonly calls: readonly LoggedCall[];
  readonly reads: readonly Read[];
  readonly changes: Changeset;
}

export function workIn(lines: readonly LogLine[]): Work {
  const calls = lines.flatMap(({ entry }) => (entry.kind === "call" ? entry : []));
  return {
    calls,
    reads: lines.flatMap(({ reads }) => reads),
    changes: changesBy(calls),
  };
}

/** The work that a receipt is about. */
export function workDecided(log: readonly LogLine[], { log: { from, entries } }: Receipt): Work {
  return workIn(log.slice(from, entries));
}
