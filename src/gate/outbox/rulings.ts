// What a person can do about an effect that is not getting through.

import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { redact } from "../../base/secrets.ts";
import { checked, someText } from "../checked.ts";
import type { DraftRecord } from "../ledger/drafts.ts";
import { type Outgoing, outgoingById } from "../ledger/outbox.ts";
import { describeEffect, type EffectRuling, hasArrived, isOutstanding, type Receipt } from "../receipt.ts";
import { requireIdle, revertUnderWay } from "../revert.ts";
import type { Context } from "../settings.ts";
import { amendOutbox } from "../settle.ts";

/** What `retry`, `confirm` and `abandon` take. */
export interface EffectRulingOptions {
  /** Who decided, for the receipt. */
  readonly reviewer?: string;
  readonly reason?: string;
  /** The `tries` that they were shown. If there has been another since, the ruling is refused. */
  readonly tries?: number;
}

type Action = EffectRuling["action"];

const rulingOptions = z.strictObject({ reviewer: someText, reason: someText, tries: z.int() }).partial().default({});

export async function ruleOnEffect(context: Context, action: Action, id: string, options?: unknown): Promise<Receipt> {
  const hint = "Give the effect's id, and then any of reviewer, reason and tries.";
  const { tries, reviewer, reason } = checked(rulingOptions, options, `gate.${action}`, hint);
  const { draft: draftId } = await outgoingById(context.storage.sql, checked(someText, id, `gate.${action}`, hint));
  const ruling = { action, reviewer, reason: reason && redact(reason), at: new Date().toISOString() };

  return amendOutbox(context, draftId, async (outbox, draft, sql) => {
    requireIdle(context, draft, outbox);
    const target = await outgoingById(sql, id);
    const problem =
      (tries !== undefined && tries !== target.tries && "has been tried again since you saw it") ||
      obstacleTo(action, target, outbox, draft) ||
      (action === "retry" &&
        (await revertUnderWay(sql, draft.id)) &&
        "belongs to a draft that is reverted, or about to be");
    if (problem) {
      throw new EndstateError("conflict", `The ${describeEffect(target.effect)} ${problem}.`, {
        hint: "Look at its receipt again. Nothing was changed.",
      });
    }
    const ruled = { ruling, stuck: 0 };
    if (action === "retry") return [{ ...target, ...ruled, status: "waiting", since: null, note: null }];
    if (action === "confirm") {
      const status = hasArrived(target.stage) ? "sent" : "storing";
      return [{ ...target, ...ruled, stage: "verified", status, note: null }];
    }
    return outbox
      .slice(outbox.findIndex((other) => other.id === id))
      .filter(isOutstanding)
      .map((other) => ({ ...other, ...ruled, status: "abandoned" }));
  });
}

function obstacleTo(action: Action, target: Outgoing, outbox: readonly Outgoing[], { due }: DraftRecord) {
  const { id, stage, status } = target;
  if (action === "confirm" ? stage === "verified" && status === "sent" : hasArrived(stage))
    return "has already arrived";
  if (action === "abandon") return status === "abandoned" && "is already abandoned";
  const earlier = outbox.slice(
    0,
    outbox.findIndex((other) => other.id === id),
  );
  const blocker = earlier.find(isOutstanding);
  if (blocker && action === "retry") return `waits for the ${describeEffect(blocker.effect)}, which is ${blocker.id}`;
  return (
    action === "retry" &&
    target.ruling?.action === "retry" &&
    status === "waiting" &&
    due !== null &&
    "is already being retried"
  );
}
