// Undoes a committed draft's rows by a new draft, which is checked like any other.

import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { type Change, isEffectTable, rowOf } from "../state/changeset.ts";
import { STAMP } from "../state/instants.ts";
import { changedFields, type Row } from "../state/rows.ts";
import { replyText } from "../world/call.ts";
import { shapesOf } from "../world/world.ts";
import { checked, someText } from "./checked.ts";
import { resumeDraft, startDraft } from "./draft.ts";
import { latestReceipt } from "./ledger/chain.ts";
import { type DraftRecord, draftByKey, draftOfWorld, statusOf } from "./ledger/drafts.ts";
import type { Outgoing } from "./ledger/outbox.ts";
import type { Sql } from "./ledger/sql.ts";
import {
  describeEffect,
  hasArrived,
  isHeld,
  isOutstanding,
  type Receipt,
  revertedDraft,
  revertKey,
} from "./receipt.ts";
import { REVERT, revertTool, type Undoing } from "./revert-tool.ts";
import { isHidden } from "./secret-columns.ts";
import type { Context } from "./settings.ts";
import { amendOutbox } from "./settle.ts";
import type { Catalog } from "./storage/storage.ts";

/** What `revert` takes. */
export interface RevertOptions {
  /** Who asks for it, for the receipt. */
  readonly reviewer?: string;
  readonly reason?: string;
}

const revertOptions = z.strictObject({ reviewer: someText, reason: someText }).partial().default({});

const cannot = (key: string, why: string, hint = "Nothing was changed. Put it right with a draft of your own.") =>
  new EndstateError("conflict", `The request "${key}" cannot be reverted. ${why}`, { hint });

export async function revert(context: Context, key: string, options: unknown, by?: "sender"): Promise<Receipt> {
  const { sql } = context.storage;
  const given = checked(revertOptions, options, "gate.revert", "Give the request's key, and then reviewer or reason.");
  const original = await committedUnder(context, key);
  const reverts = await revertsOf(sql, original.draft);
  const latest = reverts.at(-1);
  if (latest) {
    const earlier = await resumeDraft(context, latest.request.key);
    const receipt = earlier.receipt ?? (await earlier.cancel("Another revert took its place."));
    if (receipt.outcome === "committed" || receipt.outcome === "review") return receipt;
  }
  const rows = await context.storage.onWorld(async (catalog) =>
    original.effects.flatMap(({ change }) => undoingOf(catalog, key, change) ?? []),
  );
  const request = {
    key: revertKey(original.draft, reverts.length + 1),
    request: JSON.parse(JSON.stringify({ revert: key, by, ...given })),
    actor: context.settings.revertAs ?? original.actor,
    facts: original.facts,
  };
  const draft = await startDraft(context, request, { [REVERT]: revertTool });
  if (draft.receipt) return draft.receipt;
  try {
    const reply = await draft.agent.call(REVERT, { rows });
    if (reply.outcome !== "ok") throw cannot(key, String(own(Object(reply.result), "error") ?? replyText(reply)));
    const { effects } = await stopOutbox(context, original.draft);
    const sent = effects.filter(({ id, stage }) => id && hasArrived(stage)).map(({ change }) => describeEffect(change));
    if (by === "sender" && sent.length > 0) {
      await draft.agent.call("ask_for_review", { reason: `A revert cannot take back the ${sent.join(", or the ")}.` });
    }
  } catch (error) {
    await draft.cancel(error instanceof EndstateError ? error.message : undefined);
    throw error;
  }
  const receipt = await draft.submit();
  // No agent will come back to it.
  if (receipt.outcome === "rejected" || receipt.outcome === "conflict") await draft.cancel(receipt.message);
  return receipt;
}

async function committedUnder({ storage: { sql, world } }: Context, key: string): Promise<Receipt> {
  checked(someText, key, "gate.revert", "Give the request's key.");
  const draft = await draftOfWorld(sql, world.name, key, "Give the `key` of a committed receipt.");
  if (draft.status !== "committed")
    throw cannot(key, `It is ${statusOf(draft)}.`, "Only a commit has anything to undo.");
  const receipt = await latestReceipt(sql, draft);
  if (revertedDraft(key)) throw cannot(key, "It is a revert itself.");
  if (receipt.erased) throw cannot(key, "Its record has been erased.");
  return receipt;
}

/** A key commits at most once, so a revert that came to nothing is followed by one under the next number. */
export async function revertsOf(sql: Sql, draft: string) {
  const all: DraftRecord[] = [];
  for (;;) {
    const next = await draftByKey(sql, revertKey(draft, all.length + 1));
    if (!next) return all;
    all.push(next);
  }
}

export async function revertUnderWay(sql: Sql, draft: string): Promise<boolean> {
  const latest = (await revertsOf(sql, draft)).at(-1);
  return latest !== undefined && ["open", "review", "committed"].includes(statusOf(latest));
}

/** While a receiver is being asked, nobody can know what there is to rule on. */
export function requireIdle({ storage }: Context, { world, due }: DraftRecord, outbox: readonly Outgoing[]): void {
  if (world !== storage.world.name) {
    throw new EndstateError("conflict", `That belongs to the world "${world}".`, {
      hint: "Open the gate with that world.",
    });
  }
  const sending = outbox.find(({ status }) => status === "sending");
  if (!sending || Number(due) <= Date.now()) return;
  throw new EndstateError("conflict", `The ${describeEffect(sending.effect)} is being sent at this moment.`, {
    hint: "Wait for its answer, and look again. Nothing was changed.",
  });
}

/** If the revert then does not commit, the effect stays before a person. */
function stopOutbox(context: Context, id: string): Promise<Receipt> {
  return amendOutbox(context, id, (outbox, draft) => {
    requireIdle(context, draft, outbox);
    const next = outbox.find(isOutstanding);
    if (!next || (isHeld(next.status) && next.status !== "unknown")) return [];
    return [{ ...next, status: "stopped", stuck: 1, note: `It was stopped for a revert. ${next.note ?? ""}`.trim() }];
  });
}

/** Nothing for what a trigger inserted, such as an audit record, or for what is made up anew at each write. */
function undoingOf({ world, schema }: Catalog, key: string, change: Change): Undoing | undefined {
  const { op, table, before, after, byTrigger, generated = [] } = change;
  if (isEffectTable(table) || byTrigger) return undefined;
  const shape = own(shapesOf(world), table);
  if (!shape?.key.length) throw cannot(key, `It changed ${table}, which has no key.`);
  const computed = (schema.sqlTables.get(table)?.columns ?? []).flatMap(({ name, made }) =>
    made === "computed" ? name : [],
  );
  const fields = (op === "update" ? changedFields(before, after) : Object.keys(rowOf(change))).filter(
    (field) => !computed.includes(field) && (op === "delete" || !(generated.includes(field) || STAMP.test(field))),
  );
  const hidden = op !== "insert" && Object.keys(before).find((field) => isHidden(before[field]));
  if (hidden) throw cannot(key, `Its receipt does not keep ${table}.${hidden}, which is secret.`);
  const part = (row: Row, names: readonly string[]) =>
    Object.fromEntries(names.map((name) => [name, row[name] ?? null]));
  const compared = fields.filter((field) => !shape.ignore?.includes(field) && !isHidden(own(after, field)));
  const values = shape.key.map((field) => rowOf(change)[field]);
  return {
    table,
    key: values.map((value) => (typeof value === "number" ? value : String(value))),
    from: after && part(after, compared),
    to: before && part(before, fields),
  };
}
