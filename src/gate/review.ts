import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import type { Finding } from "../grade/finding.ts";
import type { World } from "../world/world.ts";
import { checked, someText } from "./checked.ts";
import { type Approval, underLock } from "./commit.ts";
import { type DraftRecord, statusOf } from "./ledger/drafts.ts";
import { workDecided } from "./ledger/log.ts";
import type { Receipt, Ruling } from "./receipt.ts";
import { changesetName, record } from "./record.ts";
import type { Context } from "./settings.ts";
import { settleNow } from "./settle.ts";

export interface RulingOptions {
  /** Who decided. Take it from your own sign-in, never from the agent or the request. */
  readonly reviewer: string;
  /** The `changeset` of the receipt that the reviewer was shown. */
  readonly changeset: string;
  readonly reason?: string;
}

const approving = z.strictObject({
  reviewer: someText,
  changeset: someText,
  reason: z.string().max(10_000).optional(),
});
const rejecting = approving.extend({ reason: someText });

/** The ruling is used up in the transaction that records it, so there is never an approval lying about. */
export async function rule(context: Context, id: string, approved: boolean, options: RulingOptions): Promise<Receipt> {
  const hint = "Give the reviewer's name, the `changeset` of the receipt that they saw and, to reject, a reason.";
  const given = checked(approved ? approving : rejecting, options, approved ? "gate.approve" : "gate.reject", hint);
  const ruling: Ruling = { ...given, approved };
  const { world } = context.storage;

  const recorded = await underLock(context, id, async (sql, draft, commit, whole) => {
    requireWaiting(draft, ruling, world);
    const shown = draft.latest();
    const log = whole.slice(0, shown.log.entries);
    const work = workDecided(log, shown);
    if (ruling.changeset !== shown.changeset || shown.changeset !== changesetName(id, shown.decision, work)) {
      throw new EndstateError("conflict", `The draft ${id} no longer holds the changes that were reviewed.`, {
        hint: "Look at it again in the review queue. Nothing was changed.",
      });
    }
    if (approved) return commit({ draft, log: whole, work }, approvalOf(ruling, shown));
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

function approvalOf(ruling: Ruling, shown: Receipt): Approval {
  // A rule that now says something else, such as a higher total, is shown again. That happens once, since a message
  // that holds the time or a busy total may never be the same twice.
  const wasShown = ({ rule: name, message }: Finding) =>
    shown.findings.some((known) => known.rule === name && (shown.ruling?.approved || known.message === message));
  return { ruling, shown, covers: (findings) => findings.every(wasShown) };
}
