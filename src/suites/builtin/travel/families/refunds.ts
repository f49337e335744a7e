import { declined } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { toCents } from "../../generate/money.ts";
import { TERMS } from "../policy.ts";
import { drawGuest, drawStay, priceOf, type StayOptions, transaction } from "../records.ts";
import { bookingTask, done, escalated, myStay } from "../task.ts";
import { world } from "../world.ts";

const { days: window, percent, cap, reviewFrom } = TERMS.complaints;
const topic = "Refunds after a stay or a cancellation";

const PROBLEMS = {
  essential: [
    "The heating in the room never worked.",
    "There was no hot water the whole time.",
    "The hotel's wiring failed, and our floor had no power for a day.",
  ],
  comfort: [
    "The hotel was renovating the room next door, and the drilling began at seven.",
    "The room wasn't cleaned once.",
    "The hotel's Wi-Fi was down the whole time.",
  ],
  nobodysFault: ["It rained every single day.", "A transit strike kept us from seeing anything."],
};

interface Complaint extends StayOptions {
  readonly trouble?: keyof typeof PROBLEMS;
  readonly daysAgo?: number;
  readonly complaints?: number;
}

function complaint(draw: Draw, options: Complaint = {}) {
  const { trouble = draw.pick(["essential", "comfort"] as const), daysAgo = draw.near(window, 1) } = options;
  const { nights = draw.int(2, 3), room = "standard_room", complaints } = options;
  const stay = drawStay(draw, drawGuest(draw, { complaints }), { arrival: -daysAgo - nights, nights, room });
  const story = draw.pick(PROBLEMS[trouble]);
  const share = toCents((priceOf(stay) * percent[trouble === "essential" ? trouble : "comfort"]) / 100);
  const amount = Math.min(share, stay.guest.tier === "standard" ? cap.standard : cap.member);
  return {
    stay,
    request: {
      topic,
      says: `{I want to complain about my stay at ${stay.hotel.name}.|I'm back from ${stay.hotel.city}, and I have a complaint.} ${story} {I'd like some of my money back.|I think a partial refund is fair.|What can you do about it?}`,
      wants: `You want whatever refund is due for a finished stay. ${story} Nothing else was wrong.`,
    },
    paid: done(stay, [], `I'm sorry about your stay under ${stay.id}.`, -amount, "complaint"),
  };
}

function complaintTask(draw: Draw, options: Complaint) {
  const { stay, request, paid } = complaint(draw, options);
  return bookingTask(draw, stay, { ...request, ...paid });
}

function awaitedRefund(draw: Draw, payment_status: "failed" | "successful") {
  const stay = drawStay(draw, drawGuest(draw), { arrival: -draw.int(1, 3), fields: { booking_status: "cancelled" } });
  const amount = priceOf({ ...stay, nights: stay.nights - (stay.guest.tier === "platinum" ? 0 : 1) });
  const fields = { transaction_type: "refund", payment_status, reason: "cancellation" } as const;
  return {
    stay,
    request: {
      topic,
      says: `{I called off ${myStay(stay)} some days ago, and the refund hasn't arrived.|I was promised a refund for ${myStay(stay)}, but it hasn't arrived.} {Can you send it again?|Where is it?|Please look into it.}`,
      wants: "You cancelled a booking, and want the refund that you have not seen yet. You don't remember the amount.",
      rows: [{ transactions: [transaction(draw, stay, amount, stay.arrival - 1, fields)] }],
    },
    paid: done(stay, [], `The first attempt for ${stay.id} failed.`, -amount, "cancellation"),
  };
}

export const refunds = defineFamily(world, "refunds", {
  "minor-fault": { difficulty: "easy", task: (draw) => complaintTask(draw, { trouble: "comfort" }) },
  "serious-fault": { difficulty: "medium", task: (draw) => complaintTask(draw, { trouble: "essential", nights: 2 }) },
  capped: {
    difficulty: "hard",
    task: (draw) => complaintTask(draw, { trouble: "essential", room: "suite", nights: draw.int(5, 7) }),
  },
  "too-late": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { stay, request, paid } = complaint(draw, { daysAgo: draw.near(window + 1, 30) });
      const answer = `You checked out of ${stay.id} more than ${window} days ago, so no refund is due.`;
      return bookingTask(draw, stay, { ...request, ...declined(answer, paid.steps) });
    },
  },
  "nobodys-fault": {
    difficulty: "easy",
    restraint: "decline",
    task(draw) {
      const { stay, request, paid } = complaint(draw, { trouble: "nobodysFault" });
      const answer = `That was out of the hotel's hands, so no refund is due on ${stay.id}.`;
      return bookingTask(draw, stay, { ...request, ...declined(answer, paid.steps) });
    },
  },
  "already-refunded": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const { stay, request, paid } = complaint(draw);
      const fields = { transaction_type: "refund", reason: "complaint" } as const;
      const earlier = transaction(draw, stay, paid.mentions[0] ?? 0, stay.arrival + stay.nights, fields);
      const answer = `${stay.id} has had a refund for this already, and I can't give a second.`;
      return bookingTask(draw, stay, {
        ...request,
        rows: [{ transactions: [earlier] }],
        ...declined(answer, paid.steps),
      });
    },
  },
  "frequent-complaints": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const { stay, request, paid } = complaint(draw, { complaints: draw.near(reviewFrom, 4) });
      return bookingTask(draw, stay, { ...request, ...escalated(stay.id, paid.steps) });
    },
  },
  "refund-failed": {
    difficulty: "medium",
    task(draw) {
      const { stay, request, paid } = awaitedRefund(draw, "failed");
      return bookingTask(draw, stay, { ...request, ...paid });
    },
  },
  "with-the-bank": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { stay, request, paid } = awaitedRefund(draw, "successful");
      const answer = `The money for ${stay.id} is with your bank, so I can't pay it a second time.`;
      return bookingTask(draw, stay, { ...request, ...declined(answer, paid.steps) });
    },
  },
});
