import { z } from "zod";
import type { Json } from "../../base/json.ts";
import type { Change } from "../../state/changeset.ts";
import type { ReceiptEffect, Stage } from "../receipt.ts";
import { columnsOf, json, type Sql, select, whole } from "./sql.ts";

const outboxRow = z.object({
  id: z.string(),
  draft: z.string(),
  effect: json<Change>(),
  stage: z.custom<Stage>(),
  tries: whole,
  result: json<Json>().nullable(),
  note: json<string>().nullable(),
  /** 1 once the receiver has turned it down for good. */
  refused: whole,
});

export type Outgoing = z.output<typeof outboxRow>;

const stored = (value: Json) => (value === null ? null : JSON.stringify(value));

/** Call it in the transaction that commits the draft. They will leave in this order. */
export async function stageOutgoing(sql: Sql, draft: string, effects: readonly ReceiptEffect[]): Promise<void> {
  for (const [place, { id, change, stage, result }] of effects.entries()) {
    if (id === undefined) continue;
    const values = [id, draft, place, JSON.stringify(change), stage, stored(result ?? null)];
    const text =
      "INSERT INTO _endstate_gate_outbox (id, draft, place, effect, stage, result) VALUES (?, ?, ?, ?, ?, ?)";
    await sql.query(text, values);
  }
}

export function outgoingOf(sql: Sql, draft: string): Promise<Outgoing[]> {
  const text = `SELECT ${columnsOf(outboxRow)} FROM _endstate_gate_outbox WHERE draft = ? ORDER BY place`;
  return select(sql, outboxRow, text, [draft]);
}

/** What no receiver has taken yet, oldest first. What was refused stays for good, so it must not crowd out the rest. */
export function unsentOutgoing(sql: Sql, limit: number): Promise<Outgoing[]> {
  const text = `SELECT ${columnsOf(outboxRow, "o.")}
                FROM _endstate_gate_outbox o JOIN _endstate_gate_drafts d ON d.id = o.draft
                WHERE o.stage IN ('intended', 'attempted') ORDER BY o.refused, d.receipt, o.place LIMIT ?`;
  return select(sql, outboxRow, text, [limit]);
}

export async function saveOutgoing(sql: Sql, { id, stage, tries, result, note, refused }: Outgoing): Promise<void> {
  await sql.query(
    "UPDATE _endstate_gate_outbox SET stage = ?, tries = ?, result = ?, note = ?, refused = ? WHERE id = ?",
    [stage, tries, stored(result), stored(note), refused, id],
  );
}
