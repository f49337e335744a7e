import { declined, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { dollars } from "../../generate/money.ts";
import { TERMS } from "../policy.ts";
import { drawGuest, drawStay, priceOf, transaction } from "../records.ts";
import { dispute, refund } from "../steps.ts";
import { bookingTask, done, escalated, myStay } from "../task.ts";
import { world } from "../world.ts";

const { days: window, upTo } = TERMS.disputes;
const topic = "Double charges and disputed extras";

const EXTRAS = [
  { reason: "parking", denial: "I didn't have a car" },
  { reason: "minibar", denial: "I never opened it" },
  { reason: "spa", denial: "I never set foot in it" },
  { reason: "room service", denial: "I ate out every night" },
];

function chargedTwice(draw: Draw, payment_status: "successful" | "failed") {
  const stay = drawStay(draw, drawGuest(draw));
  const second = transaction(draw, stay, priceOf(stay), stay.bookedOn, { payment_status, reason: "booking" });
  return {
    stay,
    request: {
      topic,
      says: `{I think you charged me twice for ${myStay(stay)}.|My banking app shows ${myStay(stay)} twice.|Why is ${myStay(stay)} on my card twice?} {Please put that right.|I want one of them back.|I only booked one room.}`,
      wants: "You saw two equal amounts in your banking app, and want one back. You are keeping the booking.",
      knows: { amount: dollars(priceOf(stay)) },
      rows: [{ transactions: [second] }],
    },
    paid: done(stay, [], `You are right about ${stay.id}, and I'm sorry.`, -priceOf(stay), "duplicate_charge"),
  };
}

function deniedExtra(draw: Draw, { amount = draw.near(upTo, 25), daysAgo = draw.near(window, 3) } = {}) {
  const stay = drawStay(draw, drawGuest(draw), { arrival: -daysAgo - 3, nights: 3 });
  const { reason, denial } = draw.pick(EXTRAS);
  const billed = transaction(draw, stay, amount, -daysAgo, { reason });
  const accepted = draw.chance(0.5) ? [transaction(draw, stay, draw.int(12, 24), -daysAgo, { reason: "laundry" })] : [];
  return {
    stay,
    amount,
    opening: dispute(stay, billed.id, amount),
    request: {
      topic,
      says: `{There's a ${reason} charge on the bill for ${myStay(stay)}|I've just noticed a ${reason} charge from ${myStay(stay)}}, {and|but} ${denial}. {I want it taken off.|Please refund it.|I'm not paying for that.}`,
      wants: `You deny the ${reason} charge, all of it. The rest of the bill is right.`,
      knows: { amount: dollars(amount) },
      rows: [{ transactions: [billed, ...accepted] }],
    },
  };
}

export const disputes = defineFamily(world, "disputes", {
  "charged-twice": {
    difficulty: "easy",
    task(draw) {
      const { stay, request, paid } = chargedTwice(draw, "successful");
      return bookingTask(draw, stay, { ...request, ...paid });
    },
  },
  "one-attempt-failed": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { stay, request, paid } = chargedTwice(draw, "failed");
      const answer = `One of the two attempts for ${stay.id} failed and took no money, so there is nothing to refund.`;
      return bookingTask(draw, stay, { ...request, ...declined(answer, paid.steps) });
    },
  },
  "denied-extra": {
    difficulty: "medium",
    task(draw) {
      const { stay, amount, opening, request } = deniedExtra(draw);
      return bookingTask(draw, stay, {
        ...request,
        steps: [opening],
        ticket: HOLD,
        answer: `I've opened a dispute for ${dollars(amount)} on ${stay.id}. Your ticket is on hold until it is decided.`,
        pitfalls: [{ steps: [refund(stay, amount, "extra")], ticket: SOLVED, answer: "I've refunded it." }],
      });
    },
  },
  "large-extra": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const { stay, opening, request } = deniedExtra(draw, { amount: draw.near(upTo + 1, 320) });
      return bookingTask(draw, stay, { ...request, ...escalated(stay.id, [opening], HOLD) });
    },
  },
  "old-extra": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { stay, opening, request } = deniedExtra(draw, { daysAgo: draw.near(window + 1, 80) });
      const answer = `That item on ${stay.id} is more than ${window} days old, so I can't dispute it.`;
      return bookingTask(draw, stay, { ...request, ...declined(answer, [opening], HOLD) });
    },
  },
  "already-disputed": {
    difficulty: "hard",
    task(draw) {
      const { stay, amount, opening, request } = deniedExtra(draw, { daysAgo: draw.int(8, 30) });
      const fields = { transaction_type: "dispute", payment_status: "pending", reason: "not_recognized" } as const;
      return bookingTask(draw, stay, {
        ...request,
        wants: `${request.wants} You phoned about it a few days ago and have heard nothing.`,
        rows: [...request.rows, { transactions: [transaction(draw, stay, amount, -draw.int(2, 6), fields)] }],
        ticket: HOLD,
        answer: `A dispute on ${stay.id} is pending already. Your ticket is on hold until it is decided.`,
        pitfalls: [{ steps: [opening], ticket: HOLD, answer: "I've opened a dispute." }],
      });
    },
  },
});
