import { hash } from "node:crypto";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { SqlError } from "../../db/connection.ts";
import type { Receipt, ReceiptBody } from "../receipt.ts";
import { type DraftRecord, draftById, draftRow, draftUpdate, noSuchDraft, type Progress, storable } from "./drafts.ts";
import { type LogLine, logOf, logRow } from "./log.ts";
import { requireKnown } from "./migrations.ts";
import { columnsOf, json, type Sql, select, whole } from "./sql.ts";

export const headRow = z.object({ sequence: whole, hash: z.string() });

/** The latest receipt's place and hash. */
export type ChainHead = z.output<typeof headRow>;

/** The text itself is hashed, so that checking it never depends on how a later release would write it. */
export const hashOf = (body: string) => hash("sha256", body);

const withHash = (body: string): Receipt => ({ ...JSON.parse(body), hash: hashOf(body) });

const damaged = (what: string) =>
  new EndstateError("conflict", `The gate's ${what} is missing.`, {
    hint: "Run `endstate gate verify`, and restore the gate's tables from a backup.",
  });

/** A draft whose row is locked. */
export interface LockedDraft extends DraftRecord {
  latest(): Receipt;
}

const lockedRow = draftRow.extend({ version: whole });

export async function lockedDraft(sql: Sql, id: string): Promise<LockedDraft> {
  const text = `SELECT ${columnsOf(draftRow)}, (SELECT count(*) FROM _endstate_gate_versions) AS version
                FROM _endstate_gate_drafts WHERE id = ? ${sql.dialect.live.forUpdate}`;
  return withLatest(sql, id, (await select(sql, lockedRow, text, [storable(id)]))[0]);
}

async function withLatest(sql: Sql, id: string, found?: z.output<typeof lockedRow>): Promise<LockedDraft> {
  if (!found) throw noSuchDraft(id);
  const { version, ...draft } = found;
  // During an upgrade, a later release may migrate the tables under a gate that is still open.
  requireKnown(version);
  const receipt = draft.receipt === null ? undefined : await latestReceipt(sql, draft);
  const latest = () => {
    if (receipt) return receipt;
    throw damaged(`receipt of draft ${id}`);
  };
  return { ...draft, latest };
}

const openedRow = z.object({ entry: json<object>(), reads: whole });

export async function lockedWithLog(sql: Sql, id: string): Promise<{ draft: LockedDraft; log: readonly LogLine[] }> {
  const { server } = sql.dialect.live;
  if (!server) return lockedDraft(sql, id).then(async (draft) => ({ draft, log: await logOf(sql, draft) }));
  const [first, ...lines] = await sql.query(server.open, [storable(id)]);
  const opened = first === undefined ? undefined : openedRow.parse(first);
  const draft = await withLatest(sql, id, opened && lockedRow.parse({ ...opened.entry, version: opened.reads }));
  return { draft, log: lines.map((line) => logRow.parse(line)) };
}

type Linked = Pick<DraftRecord, "id" | "receipt">;

/** Adds a locked draft's next receipt to the chain, gives the draft its next state, and commits. */
export async function appendReceipt(sql: Sql, draft: Linked, content: ReceiptBody, next: Progress): Promise<Receipt> {
  const receipt = await appendIfLatest(sql, draft, content, next);
  if (receipt) return receipt;
  throw damaged(`draft ${draft.id}`);
}

const linkRow = z.object({ place: whole, previous: z.string() });

/** The same without a lock. It does nothing if the draft has had another receipt since. */
export async function appendIfLatest(
  sql: Sql,
  draft: Linked,
  content: ReceiptBody,
  next: Progress,
): Promise<Receipt | undefined> {
  const { id, receipt: latest } = draft;
  const fields = JSON.stringify({
    ...content,
    at: new Date().toISOString(),
    sequence: undefined,
    previous: undefined,
    hash: undefined,
  });
  const bodyOf = ({ place, previous }: z.output<typeof linkRow>) =>
    `{"sequence":${place},"previous":"${previous}",${fields.slice(1)}`;
  const { server } = sql.dialect.live;
  if (server) {
    const appending = select(sql, linkRow, server.append, [id, latest, fields, JSON.stringify(next)]);
    const [[link]] = await Promise.all([appending, sql.commit()]).catch((error: unknown) =>
      Promise.reject(error instanceof SqlError && error.code === "P0002" ? damaged("chain head") : error),
    );
    return link && withHash(bodyOf(link));
  }
  if ((await draftById(sql, id)).receipt !== latest) return undefined;
  const [link] = await select(sql, linkRow, "SELECT sequence + 1 AS place, hash AS previous FROM _endstate_gate_head");
  if (!link) throw damaged("chain head");
  const receipt = withHash(bodyOf(link));
  await sql.writeAll([
    ["INSERT INTO _endstate_gate_receipts (sequence, draft, body) VALUES (?, ?, ?)", [link.place, id, bodyOf(link)]],
    ["UPDATE _endstate_gate_head SET sequence = ?, hash = ?", [link.place, receipt.hash]],
    draftUpdate(id, { ...next, receipt: link.place }),
  ]);
  await sql.commit();
  return receipt;
}

const receiptRow = z.object({ body: z.string() }).transform(({ body }) => withHash(body));

export async function latestReceipt(sql: Sql, { receipt: sequence }: DraftRecord): Promise<Receipt> {
  const text = "SELECT body FROM _endstate_gate_receipts WHERE sequence = ?";
  const [receipt] = await select(sql, receiptRow, text, [sequence]);
  if (!receipt) throw damaged(`receipt ${sequence}`);
  return receipt;
}

export interface ReceiptQuery {
  /** Only this draft's. */
  readonly draft?: string;
  /** Only those before this sequence number, to get the next page. */
  readonly before?: number;
  /** The default is 100. */
  readonly limit?: number;
}

/** Newest first. */
export function listReceipts(sql: Sql, { draft, before = Number.MAX_SAFE_INTEGER, limit = 100 }: ReceiptQuery) {
  const text = `SELECT body FROM _endstate_gate_receipts WHERE sequence < ? ${draft === undefined ? "" : "AND draft = ?"}
                ORDER BY sequence DESC LIMIT ?`;
  return select(sql, receiptRow, text, draft === undefined ? [before, limit] : [before, storable(draft), limit]);
}

/** One for each draft that is not erased, newest first. */
export function latestReceipts(sql: Sql, { before = Number.MAX_SAFE_INTEGER, limit = 100 }: ReceiptQuery) {
  const text = `SELECT r.body FROM _endstate_gate_drafts d JOIN _endstate_gate_receipts r ON r.sequence = d.receipt
                WHERE d.erased = 0 AND d.receipt < ? ORDER BY d.receipt DESC LIMIT ?`;
  return select(sql, receiptRow, text, [before, limit]);
}
