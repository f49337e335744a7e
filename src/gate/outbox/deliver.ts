// Sends a committed draft's outbox, in order.

import { within } from "../../base/deadline.ts";
import { latestReceipt } from "../ledger/chain.ts";
import { type DraftRecord, updateDraft } from "../ledger/drafts.ts";
import { type Outgoing, outgoingOf, saveOutgoing } from "../ledger/outbox.ts";
import { describeEffect, isHeld } from "../receipt.ts";
import { leaseEnd } from "../record.ts";
import { type Context, secondsFromNow } from "../settings.ts";
import { announce } from "./announce.ts";
import { type Attempt, advance, routeOf } from "./attempt.ts";

const [SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS] = [2, 3600];
const NO_SENDER_PAUSE_SECONDS = 60;
/** What has kept failing for this long goes before a person, and is still tried. */
const STUCK_MS = 5 * 60_000;

export interface Delivery extends Pick<Attempt, "revertFor" | "late"> {
  /** Told of each wait for the user's code. */
  timed<Result>(waiting: Promise<Result>): Promise<Result>;
}

class LeaseLost extends Error {}

/** The caller holds the draft's lease. Gives the time at which to come back, or null if nothing is left to try. */
export async function deliver(context: Context, draft: DraftRecord, delivery: Delivery): Promise<number | null> {
  const { storage, settings } = context;
  let saved: Outgoing | undefined;
  const save = async (outgoing: Outgoing, alarm = false): Promise<Outgoing> => {
    if (outgoing === saved && !alarm) return outgoing;
    let due = 0;
    await storage.atomically(async (sql) => {
      due = leaseEnd(settings);
      if (!(await updateDraft(sql, draft.id, { due }, { lease: draft.lease }))) throw new LeaseLost();
      await saveOutgoing(sql, outgoing);
      if (alarm) await announce(context, sql, draft, alarmOf(outgoing));
    });
    // If that took the lease's whole time, another process may have taken over, and be sending this very effect.
    if (outgoing.status === "sending" && due <= Date.now()) return save(outgoing);
    saved = outgoing;
    return outgoing;
  };
  const shared = {
    ...delivery,
    save,
    seconds: settings.sendSeconds,
    receipt: () => latestReceipt(storage.sql, draft),
    ask: ((work) => delivery.timed(within(settings.sendSeconds, work))) satisfies Attempt["ask"],
  };

  const pauses: number[] = [];
  try {
    for (const found of await outgoingOf(storage.sql, draft.id)) {
      if (found.status === "abandoned" || (found.status === "sent" && found.stage === "verified")) continue;
      const waiting = { ...found, since: found.since ?? Date.now() };
      const route = routeOf(context, waiting.effect);
      const keep = (left: Outgoing, finished: boolean) => {
        const overdue = !finished && Date.now() - waiting.since >= STUCK_MS;
        const stuck = Number(overdue || isHeld(left.status));
        const isNews = stuck > found.stuck || (isHeld(left.status) && left.status !== found.status);
        return save(left.stuck === stuck ? left : { ...left, stuck }, isNews);
      };
      if (found.status === "refused" || found.status === "stopped") {
        await keep(waiting, false);
        break;
      }
      if (typeof route === "string") {
        if (found.status === "sent") continue;
        await keep(found.status === "unknown" ? waiting : { ...waiting, note: route }, false);
        // Another process may have the sender, so at first this one leaves the draft due.
        pauses.push(found.note === route || found.status === "unknown" ? NO_SENDER_PAUSE_SECONDS : 0);
        break;
      }
      const left = await advance(waiting, { ...shared, ...route });
      const { verify } = route.sender;
      const finished = left.status === "sent" && (left.stage === "verified" || !verify);
      await keep(left, finished);
      if (!finished && left.status !== "refused" && (left.status !== "unknown" || verify)) pauses.push(pauseFor(left));
      // The mail that announces a payment must neither overtake it nor go without it.
      if (left.status !== "sent" && left.status !== "storing") break;
    }
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
  }
  return pauses.length > 0 ? secondsFromNow(Math.min(...pauses)) : null;
}

/** It doubles: with each try, or with the time that has passed since the last. */
function pauseFor({ status, tries, tried, since }: Outgoing): number {
  const seconds = status === "retrying" ? 2 ** tries : (Date.now() - Number(tried ?? since)) / 1000;
  return Math.min(Math.max(seconds, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS);
}

function alarmOf({ id, effect, status, note }: Outgoing) {
  const type = status === "refused" ? "refused" : "stuck";
  return { type, effect: id, message: `The ${describeEffect(effect)} needs a person. ${note}` } as const;
}
