// Takes one effect as far as it can go now. No transaction is open while a receiver is asked.

import { TimedOut } from "../../base/deadline.ts";
import { messageOf, systemCode } from "../../base/errors.ts";
import { type Json, own } from "../../base/json.ts";
import { redact, redactedJson } from "../../base/secrets.ts";
import { shorten } from "../../base/words.ts";
import { CALLS, type Change, HANDOVERS, rowOf } from "../../state/changeset.ts";
import { isRefusal } from "../../world/refusal.ts";
import { isExistingTool } from "../existing-tool.ts";
import type { Outgoing } from "../ledger/outbox.ts";
import type { Receipt } from "../receipt.ts";
import type { Context } from "../settings.ts";
import { asksForRevert, type Sender } from "./sender.ts";

/** A receiver that gave no answer may still be at work. For this long, its "no" to `verify` proves nothing. */
const STILL_AT_WORK_MS = 15 * 60_000;
const NO_ANSWER =
  /^(TimeoutError|AbortError|ETIMEDOUT|ECONNRESET|EPIPE|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;

export interface Route {
  readonly sender: Sender<unknown>;
  readonly payload: unknown;
}

/** What an attempt needs from whoever holds the draft's lease. */
export interface Attempt extends Route {
  readonly seconds: number;
  save(next: Outgoing): Promise<Outgoing>;
  /** Runs the user's code, for at most `seconds`. */
  ask<Result>(work: (signal: AbortSignal) => Result | PromiseLike<Result>): Promise<Result>;
  receipt(): Promise<Receipt>;
  revertFor(reason: string): void;
  /** Given an answer that came after its time was up. */
  late(answered: Outgoing): void;
}

/** The way out for an effect, or a sentence that says why this gate has none. */
export function routeOf({ storage, settings }: Context, effect: Change): Route | string {
  const { id: _place, ...fields } = rowOf(effect);
  if (effect.table === CALLS) {
    const tool = own(storage.world.tools, String(fields.tool));
    if (!isExistingTool(tool)) return `The world no longer wraps a tool "${fields.tool}".`;
    const { success, data } = tool.input.safeParse(fields.args);
    return success ? { sender: tool.outside, payload: data } : `"${fields.tool}" no longer takes these arguments.`;
  }
  const channel = effect.table === HANDOVERS ? "handover" : String(fields.channel);
  const sender = own(settings.senders, channel);
  return sender ? { sender, payload: fields } : `The gate has no sender for "${channel}".`;
}

export async function advance(found: Outgoing, attempt: Attempt): Promise<Outgoing> {
  let outgoing = found;
  if (outgoing.stage === "attempted") outgoing = await lookBack(outgoing, attempt);
  if (outgoing.status === "waiting" || outgoing.status === "retrying") outgoing = await send(outgoing, attempt);
  if (outgoing.status === "storing") outgoing = await store(outgoing, attempt);
  if (outgoing.stage !== "accepted") return outgoing;
  const { arrived, note } = await look(outgoing, attempt);
  const looked: Outgoing = { ...outgoing, ...(arrived && { stage: "verified" }) };
  return outgoing.status === "storing" ? looked : { ...looked, note };
}

/** A wrapped tool is many steps, and a throw or a "no" from `verify` does not say how many of them were taken. */
const runsOnce = ({ effect }: Outgoing, { sender }: Attempt) => effect.table === CALLS && !sender.idempotent;

/** The last attempt may have arrived, with only its answer lost. */
async function lookBack(outgoing: Outgoing, attempt: Attempt): Promise<Outgoing> {
  const { arrived } = await look(outgoing, attempt);
  if (arrived) return attempt.save({ ...taken(outgoing, attempt), stage: "verified" });
  // A person has asked for it again.
  if (outgoing.status === "waiting") return outgoing;
  const waited = Date.now() - Number(outgoing.tried) >= Math.max(STILL_AT_WORK_MS, 4000 * attempt.seconds);
  const lost = outgoing.status === "retrying" || (arrived === false && (outgoing.status === "sending" || waited));
  if (attempt.sender.idempotent || (lost && !runsOnce(outgoing, attempt))) return { ...outgoing, status: "retrying" };
  return outgoing.status === "sending" ? unknown(outgoing, "The process that was sending it stopped.") : outgoing;
}

async function send(waiting: Outgoing, attempt: Attempt): Promise<Outgoing> {
  const { sender, payload, save } = attempt;
  const started = { stage: "attempted", status: "sending", tries: waiting.tries + 1, tried: Date.now() } as const;
  const sending = await save({ ...waiting, ...started, note: null });
  const accepted = (answer: unknown) => ({ ...taken(sending, attempt), result: keepable(answer) });
  const refused = (error: unknown): Outgoing => {
    if (asksForRevert(error)) attempt.revertFor(noteOf(error));
    return { ...sending, status: "refused", note: `The receiver refused it: ${noteOf(error)}` };
  };

  let running: Promise<unknown> | undefined;
  let answer: unknown;
  try {
    answer = await attempt.ask((signal) => {
      running = (async () => sender.send(payload, { id: sending.id, signal }))();
      return running;
    });
  } catch (error) {
    if (isRefusal(error)) return refused(error);
    if (sender.idempotent || !(runsOnce(sending, attempt) || gotNoAnswer(error))) {
      return { ...sending, status: "retrying", note: `It will be tried again: ${noteOf(error)}` };
    }
    const unsure = await save(unknown(sending, noteOf(error)));
    running?.then(
      (slow) => attempt.late(accepted(slow)),
      (slow) => isRefusal(slow) && attempt.late(refused(slow)),
    );
    return (await look(unsure, attempt)).arrived ? save({ ...taken(unsure, attempt), stage: "verified" }) : unsure;
  }
  return save(accepted(answer));
}

async function store(outgoing: Outgoing, { sender, payload, ask, save, receipt }: Attempt): Promise<Outgoing> {
  if (!sender.onResult) return { ...outgoing, status: "sent" };
  const known = { id: outgoing.id, result: outgoing.result ?? undefined, receipt: await receipt() };
  try {
    await ask((signal) => sender.onResult?.(payload, { ...known, signal }));
  } catch (error) {
    return { ...outgoing, note: `Its result could not be stored: ${noteOf(error)}` };
  }
  return save({ ...outgoing, status: "sent", note: null });
}

/** `arrived` is absent if the receiver could not be asked. */
async function look({ id, result }: Outgoing, { sender, payload, ask }: Attempt) {
  if (!sender.verify) return { note: "Its sender has no way to verify it." };
  try {
    const arrived =
      (await ask((signal) => sender.verify?.(payload, { id, signal, result: result ?? undefined }))) === true;
    return { arrived, note: arrived ? null : "The receiver does not show it." };
  } catch (error) {
    return { note: `It could not be verified: ${noteOf(error)}` };
  }
}

function taken(outgoing: Outgoing, { sender }: Attempt): Outgoing {
  return { ...outgoing, stage: "accepted", status: sender.onResult ? "storing" : "sent", note: null, stuck: 0 };
}

function unknown(outgoing: Outgoing, why: string): Outgoing {
  return { ...outgoing, status: "unknown", note: `It may or may not have taken effect: ${why}` };
}

/** The request may well have been carried out, which an error from the receiver itself rules out. */
function gotNoAnswer(error: unknown, depth = 0): boolean {
  if (!(error instanceof Error) || depth > 5) return false;
  const marks = [error.name, systemCode(error) ?? ""];
  return error instanceof TimedOut || marks.some((mark) => NO_ANSWER.test(mark)) || gotNoAnswer(error.cause, depth + 1);
}

const noteOf = (error: unknown) => shorten(redact(messageOf(error)), 500);

/** A client's own response object may be huge, or not JSON at all. The effect was sent either way. */
function keepable(answer: unknown): Json {
  try {
    const text = redactedJson(answer ?? null);
    return text.length > 65_536 ? null : JSON.parse(text);
  } catch {
    return null;
  }
}
