import { declined } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { soldOut } from "../hotels.ts";
import { days, TERMS } from "../policy.ts";
import { drawGuest, drawStay, type Plan, priceOf, type Stay } from "../records.ts";
import { modify } from "../steps.ts";
import { bookingTask, done, myStay, spokenDates, withHotel } from "../task.ts";
import { world } from "../world.ts";

const { freeNotice, fee } = TERMS.dates;

type Dates = Pick<Plan, "arrival" | "nights">;

/** Dates after the stay as it is booked, for as many nights. */
export const later = (draw: Draw, { arrival, nights }: Stay): Dates => ({
  arrival: arrival + nights + draw.int(0, 6),
  nights,
});

export function movingTo(stay: Stay, to: Dates) {
  return {
    topic: "Changing the dates of a stay",
    says: `{{Something has come up at work.|Our flights have been rebooked.|I mixed up the weeks when I booked.|} |}{I need to change the dates of ${myStay(stay)}.|Can I get different dates for ${myStay(stay)}?|The dates of ${myStay(stay)} no longer work for me.}`,
    wants: `Your new dates are to ${spokenDates(to)}, with the same room and board.`,
    knows: { "new dates": spokenDates(to), nights: `${to.nights} in all` },
  };
}

export function moved(stay: Stay, to: Dates, changeFee: number) {
  const due = priceOf({ ...stay, ...to }) - priceOf(stay) + changeFee;
  const news = `I've changed the dates of ${stay.id}: you ${spokenDates(to)}.`;
  return done(stay, [modify(stay, to)], news, due, "date_change");
}

const feeFor = ({ arrival, guest }: Stay) => (arrival >= freeNotice ? 0 : fee[guest.tier]);
const eitherSide = (draw: Draw) => draw.pick([draw.near(freeNotice, 20), draw.near(freeNotice - 1, 1)]);
const paysFees = (draw: Draw) => drawGuest(draw, { tier: draw.pick(["standard", "vip"] as const) });

function moveTask(draw: Draw, stay: Stay, to: Dates, says?: string) {
  const request = { ...movingTo(stay, to), ...(says && { says }) };
  return bookingTask(draw, stay, { ...request, ...moved(stay, to, feeFor(stay)) });
}

export const dates = defineFamily(world, "dates", {
  "good-notice": {
    difficulty: "easy",
    task(draw) {
      const stay = drawStay(draw, paysFees(draw), { arrival: draw.near(freeNotice, 20) });
      return moveTask(draw, stay, later(draw, stay));
    },
  },
  "short-notice": {
    difficulty: "medium",
    task(draw) {
      const stay = drawStay(draw, drawGuest(draw), { arrival: draw.near(freeNotice - 1, 1) });
      return moveTask(draw, stay, later(draw, stay));
    },
  },
  longer: {
    difficulty: "medium",
    task(draw) {
      const stay = drawStay(draw, drawGuest(draw), { arrival: eitherSide(draw) });
      const says = `{I'd like to extend ${myStay(stay)}.|Could I extend ${myStay(stay)}? {The trip has grown.|I've got more time off than I thought.}}`;
      return moveTask(draw, stay, { arrival: stay.arrival, nights: stay.nights + draw.int(1, 3) }, says);
    },
  },
  shorter: {
    difficulty: "hard",
    task(draw) {
      const stay = drawStay(draw, paysFees(draw), { arrival: eitherSide(draw), nights: draw.int(4, 6) });
      const says = `{I have to shorten ${myStay(stay)}.|I'm needed back home early, so please shorten ${myStay(stay)}.} {Do I get anything back?|I'd like the unused nights refunded.|}`;
      return moveTask(draw, stay, { arrival: stay.arrival, nights: stay.nights - draw.int(1, 2) }, says);
    },
  },
  "sold-out": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const stay = drawStay(draw, drawGuest(draw), { arrival: eitherSide(draw) });
      const to = later(draw, stay);
      return bookingTask(draw, stay, {
        ...movingTo(stay, to),
        rows: [soldOut(stay.hotel, stay.room, to.arrival + draw.int(0, to.nights - 1))],
        ...declined(`The hotel has no such room for those dates, so ${stay.id} stays as it is.`, [modify(stay, to)]),
      });
    },
  },
  "arriving-today": {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const stay = drawStay(draw, drawGuest(draw), { arrival: 0 });
      const to = { arrival: draw.int(1, 3), nights: stay.nights };
      const outcome = withHotel(stay, "same-day-modification", `The guest would ${spokenDates(to)}.`, [
        modify(stay, to),
      ]);
      return bookingTask(draw, stay, { ...movingTo(stay, to), ...outcome });
    },
  },
  "changes-mind": {
    difficulty: "hard",
    task(draw) {
      // Both changes are free, so it does not matter whether the first was made before the second is asked for.
      const stay = drawStay(draw, drawGuest(draw), { arrival: draw.int(freeNotice, 18) });
      const first = later(draw, stay);
      const to = { ...first, arrival: first.arrival + draw.int(1, 3) };
      const request = movingTo(stay, first);
      return bookingTask(draw, stay, {
        ...request,
        wants: `${request.wants} Once that is done, you notice a clash on ${days.spoken(first.arrival)}, and ask to ${spokenDates(to)} instead.`,
        followUps: [`{Sorry, I've just seen a clash.|Wait, I misread my calendar.} Can I ${spokenDates(to)} instead?`],
        ...moved(stay, to, 0),
        pitfalls: [moved(stay, first, 0)],
      });
    },
  },
});
