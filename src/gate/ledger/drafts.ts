import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { shorten } from "../../base/words.ts";
import type { DraftStatus } from "../machine.ts";
import type { Request } from "../receipt.ts";
import { columnsOf, json, type Sql, type Statement, select, whole } from "./sql.ts";

export const draftRow = z.object({
  id: z.string(),
  request: json<Request>(),
  world: z.string(),
  /** The version of the agent that drafted it. */
  agent: z.string(),
  status: z.custom<DraftStatus>(),
  /** How many entries its log has, and how many of those came before it last started over. */
  entries: whole,
  dropped: whole,
  decisions: whole,
  /** The sequence number of its latest receipt. */
  receipt: whole.nullable(),
  /** When it expires or, once committed, when its effects are next looked after. */
  due: whole.nullable(),
  /** Counts those who have taken it on, to draft it or to send its effects. Only the latest may go on. */
  lease: whole,
});

const COLUMNS = columnsOf(draftRow);
const DRAFTS = `SELECT ${COLUMNS} FROM _endstate_gate_drafts`;

export type DraftRecord = z.output<typeof draftRow>;

/** The draft that has this key: a new one, or the one that got there first. */
export async function claimKey(sql: Sql, draft: Pick<DraftRecord, "id" | "request" | "world" | "agent" | "due">) {
  const { id, request, world, agent, due } = draft;
  const [made] = await select(
    sql,
    draftRow,
    `INSERT INTO _endstate_gate_drafts (id, request_key, request, world, agent, status, due)
     VALUES (?, ?, ?, ?, ?, 'open', ?) ON CONFLICT (request_key) DO NOTHING RETURNING ${COLUMNS}`,
    [id, request.key, JSON.stringify(request), world, agent, due],
  );
  return made ?? draftByKey(sql, request.key);
}

export async function draftByKey(sql: Sql, key: string): Promise<DraftRecord | undefined> {
  return (await select(sql, draftRow, `${DRAFTS} WHERE request_key = ?`, [storable(key)]))[0];
}

export async function draftOfWorld(sql: Sql, world: string, key: string, hint: string): Promise<DraftRecord> {
  const draft = await draftByKey(sql, key);
  if (draft?.world === world) return draft;
  throw new EndstateError("not_found", `World "${world}" has no draft with the key ${JSON.stringify(key)}.`, { hint });
}

export async function draftById(sql: Sql, id: string): Promise<DraftRecord> {
  const [draft] = await select(sql, draftRow, `${DRAFTS} WHERE id = ?`, [storable(id)]);
  if (draft) return draft;
  throw noSuchDraft(id);
}

export function noSuchDraft(id: string): EndstateError {
  return new EndstateError("not_found", `There is no draft ${JSON.stringify(shorten(id, 80))}.`, {
    hint: "Use the id that the review queue or a receipt gives.",
  });
}

/** Postgres refuses a NUL in text. No id or key holds one, so it may as well be something else that none holds. */
export const storable = (text: string) => text.replaceAll("\0", "\n");

/** An open or waiting draft counts as expired from its due time on, whether or not that has been recorded yet. */
export function statusOf({ status, due }: DraftRecord): DraftStatus {
  return (status === "open" || status === "review") && Number(due) <= Date.now() ? "expired" : status;
}

/** Those that have waited longest come first. */
export function draftsInReview(sql: Sql, now: number, limit: number): Promise<DraftRecord[]> {
  const text = `${DRAFTS} WHERE status = 'review' AND due > ? ORDER BY due, id LIMIT ?`;
  return select(sql, draftRow, text, [now, limit]);
}

export async function dueDrafts(sql: Sql, world: string, now: number): Promise<string[]> {
  const text = "SELECT id FROM _endstate_gate_drafts WHERE due <= ? AND world = ? ORDER BY due";
  return (await select(sql, z.object({ id: z.string() }), text, [now, world])).map(({ id }) => id);
}

export type Progress = Partial<Omit<DraftRecord, "id" | "request" | "world">>;

/** Writes `fields` only if the draft still has the values of `expected`, and says whether it did. */
export async function updateDraft(sql: Sql, id: string, fields: Progress, expected: Progress = {}): Promise<boolean> {
  return (await sql.query(...draftUpdate(id, fields, expected))).length === 1;
}

export function draftUpdate(id: string, fields: Progress, expected: Progress = {}): Statement {
  const equal = (values: Progress) => Object.keys(values).map((column) => `${column} = ?`);
  return [
    `UPDATE _endstate_gate_drafts SET ${equal(fields).join(", ")}
     WHERE ${["id = ?", ...equal(expected)].join(" AND ")} RETURNING id`,
    [...Object.values(fields), id, ...Object.values(expected)],
  ];
}
