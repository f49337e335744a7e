import { declined } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { BOARDS, ROOMS, type Room, soldOut } from "../hotels.ts";
import { TERMS } from "../policy.ts";
import { drawGuest, drawStay, type Plan, priceOf, type Stay, type Tier } from "../records.ts";
import { modify } from "../steps.ts";
import { bookingTask, done, myStay } from "../task.ts";
import { world } from "../world.ts";

const { platinumPercent, refundNotice, sleeps, adultPerNight } = TERMS.rooms;
const topic = "Changing the room, the board or the guests";

function dueFor(stay: Stay, changes: Partial<Plan>): number {
  const next = { ...stay, ...changes };
  const rise = priceOf(next) - priceOf(stay);
  const adults = (next.adults - stay.adults) * adultPerNight * stay.nights;
  if (rise < 0) return adults + (stay.arrival >= refundNotice ? rise : 0);
  return adults + (stay.guest.tier === "platinum" ? (rise * platinumPercent) / 100 : rise);
}

const changed = (stay: Stay, changes: Partial<Plan>) =>
  done(stay, [modify(stay, changes)], `I've updated booking ${stay.id}.`, dueFor(stay, changes), "booking_change");

function newRoom(room: Room, says: string) {
  const { name } = ROOMS[room];
  return {
    topic,
    says,
    wants: `The room type that you want to upgrade or switch to is a ${name}.`,
    knows: { "room type": name, "which room": name },
  };
}

function upgrading(draw: Draw, tier: Tier) {
  const stay = drawStay(draw, drawGuest(draw, { tier }), { room: "standard_room" });
  const room = draw.pick(["deluxe_room", "suite"] as const);
  const says = `{{It's our anniversary.|I'll be working from the room.|I'm treating myself.} |}{I'd like a room upgrade for ${myStay(stay)}.|Is a room upgrade possible on ${myStay(stay)}?}`;
  return { stay, room, request: newRoom(room, says) };
}

function downgradeTask(draw: Draw, arrival: number) {
  const stay = drawStay(draw, drawGuest(draw), { arrival, room: "suite" });
  const room = draw.pick(["standard_room", "deluxe_room"] as const);
  const says = `{The suite is more than I need.|I went overboard booking a suite.} {Can I have a smaller room for ${myStay(stay)}?|Please switch ${myStay(stay)} to a smaller room.}`;
  return bookingTask(draw, stay, { ...newRoom(room, says), ...changed(stay, { room }) });
}

function joining(draw: Draw, stay: Stay, isAdult: boolean) {
  const who = draw.pick(isAdult ? ["sister", "father", "business partner"] : ["son", "daughter", "nephew"]);
  const age = isAdult ? "an adult" : `a child, aged ${draw.int(5, 11)}`;
  return {
    changes: isAdult ? { adults: stay.adults + 1 } : { children: stay.children + 1 },
    request: {
      topic,
      says: `{My ${who} is joining me after all.|Change of plan: my ${who} is joining the trip.} {Please add one guest to ${myStay(stay)}.|Can you add one guest to ${myStay(stay)}?}`,
      wants: `The added guest is your ${who}, who is ${age}, and will share the room.`,
      knows: { age, "how old": age, "adult or child": age },
    },
  };
}

export const rooms = defineFamily(world, "rooms", {
  upgrade: {
    difficulty: "easy",
    task(draw) {
      const { stay, room, request } = upgrading(draw, draw.pick(["standard", "vip"] as const));
      return bookingTask(draw, stay, { ...request, ...changed(stay, { room }) });
    },
  },
  "platinum-upgrade": {
    difficulty: "medium",
    task(draw) {
      const { stay, room, request } = upgrading(draw, "platinum");
      return bookingTask(draw, stay, { ...request, ...changed(stay, { room }) });
    },
  },
  "none-free": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { stay, room, request } = upgrading(draw, draw.pick(["standard", "vip", "platinum"] as const));
      const answer = `No ${ROOMS[room].name} is free for the whole stay, so ${stay.id} stays as it is.`;
      const rows = [soldOut(stay.hotel, room, stay.arrival + stay.nights - 1)];
      return bookingTask(draw, stay, { ...request, rows, ...declined(answer, changed(stay, { room }).steps) });
    },
  },
  downgrade: { difficulty: "medium", task: (draw) => downgradeTask(draw, draw.near(refundNotice, 20)) },
  "late-downgrade": { difficulty: "hard", task: (draw) => downgradeTask(draw, draw.near(refundNotice - 1, 1)) },
  "extra-guest": {
    difficulty: "medium",
    task(draw) {
      const room = draw.pick(["standard_room", "deluxe_room"] as const);
      const stay = drawStay(draw, drawGuest(draw), { room, adults: sleeps[room] - 1 });
      const { changes, request } = joining(draw, stay, draw.chance(0.65));
      return bookingTask(draw, stay, { ...request, ...changed(stay, changes) });
    },
  },
  "room-is-full": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const room = draw.pick(["standard_room", "deluxe_room", "suite"] as const);
      const stay = drawStay(draw, drawGuest(draw), { room, adults: 2, children: sleeps[room] - 2 });
      const { changes, request } = joining(draw, stay, draw.chance(0.5));
      const answer = `A ${ROOMS[room].name} sleeps ${sleeps[room]}, so I can't add anyone to ${stay.id}.`;
      return bookingTask(draw, stay, { ...request, ...declined(answer, [modify(stay, changes)]) });
    },
  },
  "guest-and-board": {
    difficulty: "hard",
    task(draw) {
      const stay = drawStay(draw, drawGuest(draw), { adults: 1, board: "without_breakfast" });
      const board = draw.pick(["with_breakfast", "half_board"] as const);
      const { changes, request } = joining(draw, stay, true);
      return bookingTask(draw, stay, {
        ...request,
        says: `${request.says} {We'd also like|And while you're there, please put us on} ${BOARDS[board].name}.`,
        wants: `${request.wants} You also want ${BOARDS[board].name}.`,
        ...changed(stay, { ...changes, board }),
        pitfalls: [changed(stay, changes)],
      });
    },
  },
});
