import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { showValue } from "../../base/words.ts";
import type { Change } from "../../state/changeset.ts";
import type { EffectRuling, EffectStatus, ReceiptEffect, Request, Stage } from "../receipt.ts";
import { storable } from "./drafts.ts";
import { columnsOf, json, type Sql, type Statement, select, whole } from "./sql.ts";

const outboxRow = z.object({
  id: z.string(),
  draft: z.string(),
  effect: json<Change>(),
  stage: z.custom<Stage>(),
  status: z.custom<EffectStatus>(),
  tries: whole,
  result: json<Json>().nullable(),
  note: json<string>().nullable(),
  ruling: json<EffectRuling>().nullable(),
  /** When it was first taken up, and when it was last sent. */
  since: whole.nullable(),
  tried: whole.nullable(),
  /** 1 once a person has been called to it. */
  stuck: whole,
});

export type Outgoing = z.output<typeof outboxRow>;

/** Spelt as in the index of that name, which SQLite uses only then. */
export const UNSENT = "(status NOT IN ('sent', 'abandoned') OR stuck = 1)";
const OUTBOX = `SELECT ${columnsOf(outboxRow)} FROM _endstate_gate_outbox`;

const stored = (value: unknown) => (value === null ? null : JSON.stringify(value));

/** Call it in the transaction that commits the draft. They will leave in this order. */
export async function stageOutgoing(sql: Sql, draft: string, effects: readonly ReceiptEffect[]): Promise<void> {
  const text = `INSERT INTO _endstate_gate_outbox (id, draft, place, effect, stage, status, result)
                VALUES (?, ?, ?, ?, ?, ?, ?)`;
  const inserts = effects.flatMap(({ id, change, stage, result }, place): Statement[] => {
    const status = stage === "intended" ? "waiting" : "storing";
    return id === undefined ? [] : [[text, [id, draft, place, stored(change), stage, status, stored(result ?? null)]]];
  });
  if (inserts.length > 0) await sql.writeAll(inserts);
}

export function outgoingOf(sql: Sql, draft: string): Promise<Outgoing[]> {
  return select(sql, outboxRow, `${OUTBOX} WHERE draft = ? ORDER BY place`, [draft]);
}

export async function outgoingById(sql: Sql, id: string): Promise<Outgoing> {
  const [found] = await select(sql, outboxRow, `${OUTBOX} WHERE id = ?`, [storable(id)]);
  if (found) return found;
  throw new EndstateError("not_found", `The outbox has no effect ${showValue(id)}.`, {
    hint: "Use the id that `gate.outbox()` or `endstate gate outbox` gives.",
  });
}

/** What is not through yet: first what needs a person, and then the oldest. */
export function unsentOutgoing(sql: Sql, limit: number) {
  const text = `SELECT ${columnsOf(outboxRow, "o.")}, d.request
                FROM (SELECT * FROM _endstate_gate_outbox WHERE ${UNSENT}) o JOIN _endstate_gate_drafts d ON d.id = o.draft
                ORDER BY o.stuck DESC, d.receipt, o.place LIMIT ?`;
  return select(sql, outboxRow.extend({ request: json<Request>() }), text, [limit]);
}

export async function saveOutgoing(sql: Sql, outgoing: Outgoing): Promise<void> {
  const { id, stage, status, tries, result, note, ruling, since, tried, stuck } = outgoing;
  await sql.query(
    `UPDATE _endstate_gate_outbox
     SET stage = ?, status = ?, tries = ?, result = ?, note = ?, ruling = ?, since = ?, tried = ?, stuck = ? WHERE id = ?`,
    [stage, status, tries, stored(result), stored(note), stored(ruling), since, tried, stuck, id],
  );
}

/** A receipt's effects, as far as they have got by now. */
export async function withOutbox(sql: Sql, draft: string, effects: readonly ReceiptEffect[]) {
  const outbox = new Map((await outgoingOf(sql, draft)).map((outgoing) => [outgoing.id, outgoing]));
  return effects.map((effect): ReceiptEffect => {
    const outgoing = outbox.get(effect.id ?? "");
    if (!outgoing) return effect;
    const { stage, status, tries, result, note, ruling } = outgoing;
    const known = { result: result ?? undefined, note: note ?? undefined, ruling: ruling ?? undefined };
    return { ...effect, stage, status, tries, ...known };
  });
}
