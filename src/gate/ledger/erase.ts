// Removes what a draft recorded. A last receipt keeps the hashes of those that went, so the chain still verifies.

import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { checked } from "../checked.ts";
import type { Receipt, ReceiptBody } from "../receipt.ts";
import { revertsOf } from "../revert.ts";
import type { Context } from "../settings.ts";
import { appendReceipt, listReceipts, lockedDraft } from "./chain.ts";
import { type DraftRecord, draftByKey, statusOf } from "./drafts.ts";
import { sealOf } from "./log.ts";
import { outgoingOf } from "./outbox.ts";
import { json, type Sql, select, whole } from "./sql.ts";

const PAGE = 200;

class Unfinished extends EndstateError {}

/** Its reverts go too, since they hold the same rows. */
export async function erase(context: Context, key: string): Promise<Receipt> {
  const { sql } = context.storage;
  const draft = await draftByKey(sql, checked(z.string(), key, "gate.erase", "Give the request's key."));
  if (!draft) {
    throw new EndstateError("not_found", `There is no draft with the key ${JSON.stringify(key)}.`, {
      hint: "Give the `key` of a receipt.",
    });
  }
  const reverts = await revertsOf(sql, draft.id);
  for (const each of [draft, ...reverts]) await requireFinished(sql, each);
  for (const { id } of reverts) await eraseDraft(context, id);
  return eraseDraft(context, draft.id);
}

export async function prune(context: Context, options: unknown): Promise<{ erased: number; unfinished: number }> {
  const hint = "Give `before` as a Date. What was last recorded before it is erased.";
  const { before } = checked(z.strictObject({ before: z.date() }), options, "gate.prune", hint);
  const { sql, world } = context.storage;
  const row = z.object({ id: z.string(), receipt: whole, body: json<Receipt>() });
  const text = `SELECT d.id, d.receipt, r.body FROM _endstate_gate_drafts d JOIN _endstate_gate_receipts r ON r.sequence = d.receipt
                WHERE d.erased = 0 AND d.receipt > ? AND d.world = ? ORDER BY d.receipt LIMIT ${PAGE}`;
  const counts = { erased: 0, unfinished: 0 };
  for (let after: number | undefined = 0; after !== undefined; ) {
    const page: z.output<typeof row>[] = await select(sql, row, text, [after, world.name]);
    const old = page.filter(({ body }) => Date.parse(body.at) < before.getTime());
    for (const { id } of old) {
      await eraseDraft(context, id).then(
        () => counts.erased++,
        (error: unknown) => (error instanceof Unfinished ? counts.unfinished++ : Promise.reject(error)),
      );
    }
    after = old.length > 0 ? page.at(-1)?.receipt : undefined;
  }
  return counts;
}

async function requireFinished(sql: Sql, draft: DraftRecord): Promise<void> {
  const unsent = (await outgoingOf(sql, draft.id)).some(({ status }) => status !== "sent" && status !== "abandoned");
  if (draft.due === null && !unsent) return;
  const state = draft.status === "committed" ? "has effects that are not through" : `is ${statusOf(draft)}`;
  throw new Unfinished("conflict", `The request "${draft.request.key}" ${state}, so it cannot be erased yet.`, {
    hint: "Submit, cancel or rule on it, or confirm or abandon its effects. Nothing was changed.",
  });
}

function eraseDraft(context: Context, id: string): Promise<Receipt> {
  return context.storage.atomically(async (sql) => {
    const draft = await lockedDraft(sql, id);
    await requireFinished(sql, draft);
    const last = draft.latest();
    if (last.erased && draft.entries === 0) return last;
    const receipts = (await listReceipts(sql, { draft: id, limit: Number.MAX_SAFE_INTEGER })).reverse();
    const links = receipts.map(({ sequence, previous, hash }) => ({ sequence, previous, hash }));
    const { format, key, world, outcome, decision, versions, changeset, readBack, done, revertedBy } = last;
    const request = { key, request: null, actor: "", facts: {} };
    const remains: ReceiptBody = {
      ...{ format, draft: id, world, outcome, decision, versions, changeset, readBack, done, revertedBy },
      ...request,
      ...{ effects: [], findings: [], unconfirmed: [], log: { from: 0, ...sealOf([]) } },
      message: `This request was ${outcome}, and its record has been erased.`,
      erased: [...(last.erased ?? []), ...links],
    };
    for (const table of ["receipts", "log", "outbox", "scenes"]) {
      await sql.query(`DELETE FROM _endstate_gate_${table} WHERE draft = ?`, [id]);
    }
    await sql.query("UPDATE _endstate_gate_drafts SET erased = 1, request = ? WHERE id = ?", [
      JSON.stringify(request),
      id,
    ]);
    return appendReceipt(sql, draft, remains, { entries: 0, dropped: 0 });
  });
}
