import { createHash } from "node:crypto";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { canonicalJson } from "../../base/json.ts";
import type { Receipt, ReceiptBody } from "../receipt.ts";
import { type DraftRecord, draftRow, draftUpdate, noSuchDraft, type Progress, storable } from "./drafts.ts";
import { requireKnown } from "./migrations.ts";
import { columnsOf, type Sql, select, whole } from "./sql.ts";

export const headRow = z.object({ sequence: whole, hash: z.string() });

/** The latest receipt's place and hash. */
export type ChainHead = z.output<typeof headRow>;

/** The text itself is hashed, so that checking it never depends on how a later release would write it. */
export const hashOf = (body: string) => createHash("sha256").update(body).digest("hex");

const withHash = (body: string): Receipt => ({ ...JSON.parse(body), hash: hashOf(body) });

const damaged = (what: string) =>
  new EndstateError("conflict", `The gate's ${what} is missing.`, {
    hint: "Run `endstate gate verify`, and restore the gate's tables from a backup.",
  });

/** A draft as it stands under the gate's lock, which keeps two receipts from claiming one place. */
export interface LockedDraft extends DraftRecord {
  readonly head: ChainHead;
  latest(): Receipt;
}

const lockedRow = draftRow.extend({
  sequence: whole.nullable(),
  hash: z.string().nullable(),
  body: z.string().nullable(),
  version: whole,
});

export async function lockedDraft(sql: Sql, id: string): Promise<LockedDraft> {
  const text = `SELECT ${columnsOf(draftRow, "d.")}, h.sequence, h.hash, r.body,
                  (SELECT max(version) FROM _endstate_gate_versions) AS version
                FROM _endstate_gate_drafts d
                LEFT JOIN _endstate_gate_head h ON h.id = 1 LEFT JOIN _endstate_gate_receipts r ON r.sequence = d.receipt
                WHERE d.id = ?`;
  const [found] = await select(sql, lockedRow, text, [storable(id)]);
  if (!found) throw noSuchDraft(id);
  const { sequence, hash, body, version, ...draft } = found;
  // During an upgrade, a later release may migrate the tables under a gate that is still open.
  requireKnown(version);
  if (sequence === null || hash === null) throw damaged("chain head");
  const latest = () => {
    if (body === null) throw damaged(`receipt ${draft.receipt}`);
    return withHash(body);
  };
  return { ...draft, head: { sequence, hash }, latest };
}

/** Adds the draft's next receipt to the chain, and gives the draft its next state. */
export async function appendReceipt(
  sql: Sql,
  { id, head }: LockedDraft,
  content: ReceiptBody,
  next: Progress,
): Promise<Receipt> {
  const sequence = head.sequence + 1;
  const body = canonicalJson({
    ...content,
    sequence,
    previous: head.hash,
    at: new Date().toISOString(),
    hash: undefined,
  });
  const receipt = withHash(body);
  await sql.writeAll([
    ["INSERT INTO _endstate_gate_receipts (sequence, draft, body) VALUES (?, ?, ?)", [sequence, id, body]],
    ["UPDATE _endstate_gate_head SET sequence = ?, hash = ?", [sequence, receipt.hash]],
    draftUpdate(id, { ...next, receipt: sequence }),
  ]);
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
