import { createHash } from "node:crypto";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { canonicalJson } from "../../base/json.ts";
import type { Receipt, ReceiptBody } from "../receipt.ts";
import { type DraftRecord, storable } from "./drafts.ts";
import { type Sql, select, whole } from "./sql.ts";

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

/** Call it only while holding the gate's lock, or two receipts could claim one place. */
export async function appendReceipt(sql: Sql, content: ReceiptBody): Promise<Receipt> {
  const [head] = await select(sql, headRow, "SELECT sequence, hash FROM _endstate_gate_head");
  if (!head) throw damaged("chain head");
  const place = { sequence: head.sequence + 1, previous: head.hash, at: new Date().toISOString() };
  const body = canonicalJson({ ...content, ...place, hash: undefined });
  const receipt = withHash(body);
  await sql.query("INSERT INTO _endstate_gate_receipts VALUES (?, ?, ?)", [place.sequence, content.draft, body]);
  await sql.query("UPDATE _endstate_gate_head SET sequence = ?, hash = ?", [place.sequence, receipt.hash]);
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
