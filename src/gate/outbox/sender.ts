import type { Json } from "../../base/json.ts";
import { Refusal } from "../../world/refusal.ts";
import type { Receipt } from "../receipt.ts";

export interface SendContext {
  /** The same on every attempt at one effect. Pass it on as the receiver's idempotency key. */
  readonly id: string;
  /** Aborted when the attempt has taken too long. */
  readonly signal: AbortSignal;
}

export interface AnswerContext extends SendContext {
  /** What `send` returned. Absent if its answer never came. */
  readonly result?: Json;
}

/** Carries an effect to the outside world. */
export interface Sender<Payload> {
  /** Returning means that the receiver took it, a `Refusal` that it will not, and any other throw that it failed. */
  send(payload: Payload, context: SendContext): unknown;
  /** Asks the receiver whether it has the effect. Without this, the effect is at best `accepted`. */
  verify?(payload: Payload, context: AnswerContext): boolean | Promise<boolean>;
  /** Stores what the receiver answered, such as a refund's id. It is called until it returns, and resends nothing. */
  onResult?(payload: Payload, context: AnswerContext & { readonly receipt: Receipt }): unknown;
  /** Says that a repeat under the same `id` does no harm, so one with an unknown outcome is simply sent again. */
  readonly idempotent?: boolean;
}

export const SENDER_OPTIONS = ["verify", "onResult", "idempotent"] as const;

const BRAND = Symbol.for("endstate.Revert");

/**
 * Throw this from a sender to refuse an effect, and to have the draft's rows put back too.
 *
 * @example
 * ```ts
 * import { type GateOptions, Revert } from "endstate/gate";
 *
 * declare function pay(payment: object, idempotencyKey: string): Promise<{ disputed: boolean }>;
 * declare function wasPaid(idempotencyKey: string): Promise<boolean>;
 *
 * export const senders: GateOptions["senders"] = {
 *   payment: {
 *     idempotent: true,
 *     async send(payment, { id }) {
 *       if ((await pay(payment, id)).disputed) throw new Revert("The charge is disputed.");
 *     },
 *     verify: (_payment, { id }) => wasPaid(id),
 *   },
 * };
 * ```
 */
export class Revert extends Refusal {
  readonly [BRAND] = true;
}

export const asksForRevert = (error: unknown) => error instanceof Error && BRAND in error;
