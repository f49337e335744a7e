import type { Json, JsonObject } from "../base/json.ts";
import type { Finding } from "../grade/finding.ts";
import { CALLS, type Change, HANDOVERS, MESSAGES } from "../state/changeset.ts";

/** After `rejected` and `conflict` the agent may try again. `review` waits for a person. The others are final. */
export type DraftOutcome = "committed" | "rejected" | "conflict" | "review" | "declined" | "cancelled" | "expired";

/**
 * How far an effect got: staged, tried with no answer, taken by the database or the receiver, or found there by a
 * separate look. Only `verified` counts as done.
 */
export type Stage = "intended" | "attempted" | "accepted" | "verified";

export const hasArrived = (stage: Stage) => stage === "accepted" || stage === "verified";

/**
 * Where a message, a handover or a held call stands in the outbox. `unknown` may or may not have arrived, `stopped` is
 * held for a revert, and `storing` has arrived and waits for `onResult`.
 */
export type EffectStatus =
  "waiting" | "sending" | "retrying" | "unknown" | "refused" | "stopped" | "abandoned" | "storing" | "sent";

/** It has not arrived, and has not been given up. */
export const isOutstanding = ({ stage, status }: { stage: Stage; status?: EffectStatus }) =>
  !hasArrived(stage) && status !== "abandoned";

/** It is not sent again by itself, and what comes after it waits. */
export const isHeld = (status?: EffectStatus) => status === "unknown" || status === "refused" || status === "stopped";

/** What a person did about an effect. */
export interface EffectRuling {
  readonly action: "retry" | "confirm" | "abandon";
  readonly reviewer?: string;
  readonly reason?: string;
  readonly at: string;
}

/** What the host asked for. With the idempotency key, it identifies a draft. */
export interface Request {
  readonly key: string;
  /** What is to be done, in the host's own form. */
  readonly request: Json;
  readonly actor: string;
  readonly facts: JsonObject;
  /** The outcome that the host asked for, written as in a task. */
  readonly expect?: readonly JsonObject[] | { readonly anyOf: readonly (readonly JsonObject[])[] };
  readonly allow?: readonly JsonObject[];
}

/** One change on a receipt, and how far it has got. */
export interface ReceiptEffect {
  readonly change: Change;
  readonly stage: Stage;
  /** For a message, a handover or a held call: the id that its sender is given on every attempt. */
  readonly id?: string;
  readonly status?: EffectStatus;
  readonly tries?: number;
  readonly ruling?: EffectRuling;
  /** What the receiver answered. */
  readonly result?: Json;
  /** Why it is not verified. */
  readonly note?: string;
}

export interface Ruling {
  readonly reviewer: string;
  readonly approved: boolean;
  readonly reason?: string;
  /** The `changeset` of the receipt that the reviewer was shown. */
  readonly changeset: string;
}

export interface ReceiptBody extends Request {
  readonly format: 1;
  readonly draft: string;
  readonly world: string;
  readonly outcome: DraftOutcome;
  /** Which decision on this draft it records, from 1. */
  readonly decision: number;
  readonly versions: Readonly<Record<"agent" | "policy" | "rules" | "endstate", string>>;
  /** Names these very changes, as submitted this time. An approval must quote it. */
  readonly changeset: string;
  /** All that was or would be done, including what triggers and cascades add. */
  readonly effects: readonly ReceiptEffect[];
  readonly findings: readonly Finding[];
  /** What to tell the agent: what became of its work, and what to fix. */
  readonly message: string;
  /** Why the agent asked for a review, or the host cancelled. */
  readonly reason?: string;
  readonly ruling?: Ruling;
  /** In observe-only mode, what the gate would have done instead of committing. */
  readonly wouldHave?: "rejected" | "review";
  /** The hash of the changed rows, as they were read again after the commit. */
  readonly readBack?: { readonly at: string; readonly hash: string };
  /** The last reply that went through the claim check, and why some of it could not be read. */
  readonly reply?: { readonly text: string; readonly findings: readonly Finding[]; readonly unread?: string };
  /** The agent's log as it stood, so that a later edit of it shows. The work that was decided starts at `from`. */
  readonly log: { readonly from: number; readonly entries: number; readonly hash: string };
  /** The key of the draft that has put its rows back. */
  readonly revertedBy?: string;
  /** Set once its record has been erased: the places in the chain of the receipts that went. */
  readonly erased?: readonly Pick<Receipt, "sequence" | "previous" | "hash">[];
  /** Committed, with every effect verified. */
  readonly done: boolean;
  /** A sentence for each committed effect that is not verified. */
  readonly unconfirmed: readonly string[];
}

/** The evidence of what became of a draft. It is never edited: news is a further receipt for the same decision. */
export interface Receipt extends ReceiptBody {
  /** Its place in the chain, from 1. */
  readonly sequence: number;
  readonly at: string;
  readonly previous: string;
  readonly hash: string;
}

export function describeEffect({ op, table, key, after }: Change): string {
  if (table === MESSAGES) return `${after?.channel} to ${after?.to}`;
  if (table === HANDOVERS) return `handover to ${after?.to}`;
  return table === CALLS ? `call of ${after?.tool}` : `${op} of ${table} ${key}`;
}

export const revertKey = (draft: string, attempt: number) => `endstate:revert:${draft}:${attempt}`;

/** The id of the draft that this key reverts, if it is a revert's. */
export const revertedDraft = (key: string) => /^endstate:revert:(.*):\d+$/.exec(key)?.[1];

export function progressOf(outcome: DraftOutcome, effects: readonly ReceiptEffect[], revertedBy?: string) {
  const open = outcome === "committed" ? effects.filter(({ stage }) => stage !== "verified") : [];
  const unconfirmed = open.map(({ change, stage, status, note }) => {
    const state = status === "abandoned" ? "was abandoned" : `is only ${stage}`;
    return `The ${describeEffect(change)} ${state}.${note ? ` ${note}` : ""}`;
  });
  if (revertedBy) unconfirmed.unshift("Its rows were reverted.");
  return { effects, done: outcome === "committed" && unconfirmed.length === 0, unconfirmed };
}
