import Big from "big.js";
import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { redact } from "../base/secrets.ts";
import type { Finding } from "../grade/finding.ts";
import type { Change, Changeset } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import { STAMP } from "../state/instants.ts";
import { shapesOf, type World } from "../world/world.ts";
import { type Approval, underLock } from "./commit.ts";
import { type DraftRecord, statusOf } from "./ledger/drafts.ts";
import { logOf, workDecided } from "./ledger/log.ts";
import type { Receipt, Ruling } from "./receipt.ts";
import { changesetName, record } from "./record.ts";
import { type Context, checked } from "./settings.ts";
import { settleNow } from "./settle.ts";
import type { Storage } from "./storage/storage.ts";

export interface RulingOptions {
  /** Who decided. Take it from your own sign-in, never from the agent or the request. */
  readonly reviewer: string;
  /** The `changeset` of the receipt that the reviewer was shown. */
  readonly changeset: string;
  readonly reason?: string;
}

const text = z.string().trim().min(1).max(10_000);
const approving = z.strictObject({ reviewer: text, changeset: text, reason: z.string().max(10_000).optional() });
const rejecting = approving.extend({ reason: text });

/** The ruling is used up in the transaction that records it, so there is never an approval lying about. */
export async function rule(context: Context, id: string, approved: boolean, options: RulingOptions): Promise<Receipt> {
  const hint = "Give the reviewer's name, the `changeset` of the receipt that they saw and, to reject, a reason.";
  const given = checked(approved ? approving : rejecting, options, approved ? "gate.approve" : "gate.reject", hint);
  const ruling: Ruling = { ...given, approved };
  const { world } = context.storage;

  const recorded = await underLock(context, id, async (sql, draft, commit) => {
    requireWaiting(draft, ruling, world);
    const shown = draft.latest();
    const log = await logOf(sql, { id, entries: shown.log.entries });
    const work = workDecided(log, shown);
    if (ruling.changeset !== shown.changeset || shown.changeset !== changesetName(id, shown.decision, work)) {
      throw new EndstateError("conflict", `The draft ${id} no longer holds the changes that were reviewed.`, {
        hint: "Look at it again in the review queue. Nothing was changed.",
      });
    }
    if (approved) return commit({ draft, log, work }, approvalOf(ruling, shown, context.storage));
    const message = `A reviewer rejected your changes, so nothing was done: ${ruling.reason}`;
    const changes = shown.effects.map(({ change }) => change);
    return record(
      context,
      sql,
      { draft, log, work },
      { outcome: "declined", findings: shown.findings, message, changes, ruling },
    );
  });
  return settleNow(context, recorded);
}

function requireWaiting(draft: DraftRecord, { reviewer, approved }: Ruling, world: World): void {
  const refuse = (problem: string, hint: string) => {
    throw new EndstateError("conflict", `The draft ${draft.id} ${problem}.`, { hint });
  };
  const status = statusOf(draft);
  if (draft.world !== world.name) refuse(`belongs to the world "${draft.world}"`, "Open the gate with that world.");
  if (status !== "review")
    refuse(`is not waiting for a review: it is ${status}`, "Its latest receipt says what became of it.");
  if (approved && reviewer === draft.request.actor)
    refuse(`was made by "${reviewer}"`, "Someone else has to approve it.");
}

function approvalOf(ruling: Ruling, shown: Receipt, storage: Storage): Approval {
  const seen = shown.effects.map(({ change }) => change);
  // A rule that now says something else, such as a higher total, is shown again. That happens once, since a message
  // that holds the time or a busy total may never be the same twice.
  const wasShown = ({ rule: name, message }: Finding) =>
    shown.findings.some(
      (known) => known.rule === name && (shown.ruling?.approved || known.message === redact(message)),
    );
  return {
    ruling,
    covers: (changes, { findings }) =>
      footprint(changes, storage) === footprint(seen, storage) && findings.every(wasShown),
  };
}

/**
 * The draft's own values are fixed by its name. Triggers and cascades make up new ids and times on every run, so what
 * they do is compared by the rows that it touches and the money that it moves.
 */
function footprint(changes: Changeset, storage: Storage): string {
  const marks = changes.map((change) => {
    const { key = [] } = own(storage.world.tables, change.table) ?? {};
    const money = moneyIn(change.table, storage);
    const row = change.op === "insert" || key.length === 0 ? "" : change.key;
    return JSON.stringify([change.op, change.table, row, money.map((field) => moved(change, field))]);
  });
  return digest(marks.sort());
}

/** A table that was found in the database declares no money, so its decimal columns count as that. */
function moneyIn(table: string, { world, columns }: Storage): string[] {
  const { money = [], ignore = [], generated = [] } = own(shapesOf(world), table) ?? {};
  const decimals = columns(table)
    .filter(({ type, nested, made }) => /^(numeric|decimal)\b/i.test(type) && !nested && made !== "clock")
    .flatMap(({ name }) => (ignore.includes(name) || generated.includes(name) || STAMP.test(name) ? [] : name));
  return [...money, ...decimals];
}

function moved({ before, after }: Change, field: string): string {
  const [from, to] = [own(before, field) ?? 0, own(after, field) ?? 0];
  try {
    return new Big(String(to)).minus(String(from)).toString();
  } catch {
    return JSON.stringify([from, to]);
  }
}
