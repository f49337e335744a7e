// Sends a committed draft's outbox, in order. No transaction is open while a receiver is asked.

import { within } from "../../base/deadline.ts";
import { messageOf } from "../../base/errors.ts";
import { type Json, own } from "../../base/json.ts";
import { redact, redactedJson } from "../../base/secrets.ts";
import { shorten } from "../../base/words.ts";
import { CALLS, type Change, HANDOVERS, rowOf } from "../../state/changeset.ts";
import { isRefusal } from "../../world/refusal.ts";
import { isExistingTool, type Sender } from "../existing-tool.ts";
import { type DraftRecord, updateDraft } from "../ledger/drafts.ts";
import { type Outgoing, outgoingOf, saveOutgoing } from "../ledger/outbox.ts";
import { leaseEnd } from "../record.ts";
import { type Context, secondsFromNow } from "../settings.ts";

const LONGEST_PAUSE_SECONDS = 3600;
const NO_SENDER_PAUSE_SECONDS = 60;

/** A sender with its payload filled in. */
interface Route {
  readonly sender: Sender<unknown>;
  payload(): unknown;
}

class LeaseLost extends Error {}

/** The caller holds the draft's lease. Gives the time at which to come back, or null if nothing is left to try. */
export async function deliver(context: Context, draft: DraftRecord): Promise<number | null> {
  const { storage, settings } = context;
  const save = async (outgoing: Outgoing) => {
    await storage.atomically(async (sql) => {
      if (!(await updateDraft(sql, draft.id, { due: leaseEnd(settings) }, { lease: draft.lease })))
        throw new LeaseLost();
      await saveOutgoing(sql, outgoing);
    });
    return outgoing;
  };
  const pauses: number[] = [];
  try {
    for (const waiting of await outgoingOf(storage.sql, draft.id)) {
      if (waiting.refused || waiting.stage === "verified") continue;
      const route = routeOf(context, waiting.effect);
      if (typeof route === "string") {
        if (waiting.note === route) return secondsFromNow(NO_SENDER_PAUSE_SECONDS);
        await save({ ...waiting, note: route });
        // Another process may have the sender, so this one leaves the draft due.
        return Date.now();
      }
      const left = await advance(waiting, route, save, settings.sendSeconds);
      if (left.refused || left.stage === "verified" || (left.stage === "accepted" && !route.sender.verify)) continue;
      pauses.push(Math.min(2 ** left.tries, LONGEST_PAUSE_SECONDS));
      // The mail that announces a payment must not overtake it.
      if (left.stage !== "accepted") break;
    }
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
  }
  return pauses.length > 0 ? secondsFromNow(Math.min(...pauses)) : null;
}

async function advance(
  waiting: Outgoing,
  { sender, payload }: Route,
  save: (next: Outgoing) => Promise<Outgoing>,
  seconds: number,
) {
  const { id } = waiting;
  const look = async ({ result }: Outgoing): Promise<Partial<Outgoing>> => {
    if (!sender.verify) return { note: "Its sender has no way to verify it." };
    try {
      const found = await within(seconds, (signal) =>
        sender.verify?.(payload(), { id, signal, result: result ?? undefined }),
      );
      return found === true ? { stage: "verified", note: null } : { note: "The receiver does not show it." };
    } catch (error) {
      return { note: `It could not be verified: ${noteOf(error)}` };
    }
  };
  const next = { ...waiting, tries: waiting.tries + 1 };
  if (waiting.stage === "accepted") return sender.verify ? save({ ...next, ...(await look(waiting)) }) : waiting;
  // The last attempt may have arrived, with only its answer lost.
  if (waiting.stage === "attempted" && (await look(waiting)).stage === "verified") {
    return save({ ...waiting, stage: "verified", note: null });
  }

  const attempted = await save({ ...next, stage: "attempted", note: null });
  let answer: unknown;
  try {
    answer = await within(seconds, (signal) => sender.send(payload(), { id, signal }));
  } catch (error) {
    if (isRefusal(error)) return save({ ...attempted, refused: 1, note: `The receiver refused it: ${noteOf(error)}` });
    return save({ ...attempted, note: `It will be tried again: ${noteOf(error)}` });
  }
  const accepted = { ...attempted, stage: "accepted", result: keepable(answer) } as const;
  return save({ ...accepted, ...(await look(accepted)) });
}

/** The way out for an effect, or a sentence that says why this gate has none. */
function routeOf({ storage, settings }: Context, effect: Change): Route | string {
  const { id: _place, ...fields } = rowOf(effect);
  if (effect.table === CALLS) {
    const tool = own(storage.world.tools, String(fields.tool));
    if (!isExistingTool(tool)) return `The world no longer wraps a tool "${fields.tool}".`;
    return { sender: tool.outside, payload: () => tool.input.parse(fields.args) };
  }
  const channel = effect.table === HANDOVERS ? "handover" : String(fields.channel);
  const sender = own(settings.senders, channel);
  return sender ? { sender, payload: () => fields } : `The gate has no sender for "${channel}".`;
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
