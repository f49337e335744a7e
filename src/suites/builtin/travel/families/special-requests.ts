import { declined } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import type { Hotel } from "../hotels.ts";
import { TERMS } from "../policy.ts";
import { drawGuest, drawHotel, drawStay, type Stay } from "../records.ts";
import { setRequests } from "../steps.ts";
import { bookingTask, done, myStay, withHotel } from "../task.ts";
import { world } from "../world.ts";

const { lateCheckout, petPerNight } = TERMS.requests;

const WISHES = {
  crib: {
    says: "{We'll need a crib for the baby.|Could we have a crib in the room?|Please put us down for a crib.}",
    cost: () => 0,
  },
  "late checkout": {
    says: "{My flight home is in the evening, so I'd like a late checkout.|Can I have a late checkout?|Please add a late checkout.}",
    cost: ({ guest }: Stay) => (guest.tier === "standard" ? lateCheckout : 0),
  },
  pet: {
    says: "{My dog sitter has let me down, so I need to bring my dog.|I'd like to bring my cat along.|Please add my dog, a very quiet beagle.}",
    cost: ({ nights }: Stay) => petPerNight * nights,
  },
  "accessible room": {
    says: "{I'll be using a wheelchair, so I need an accessible room.|I've had knee surgery since I booked, and need an accessible room.}",
    cost: () => 0,
  },
};

type Wish = keyof typeof WISHES;

function wishing(draw: Draw, wishes: readonly Wish[], suits?: (hotel: Hotel) => boolean) {
  const earlier = draw.pick([[], ["high floor"], ["feather-free pillows"]]);
  const stay = drawStay(draw, drawGuest(draw), {
    hotel: drawHotel(draw, suits),
    ...(wishes.includes("crib") && { room: "deluxe_room", children: 1 }),
    fields: { special_requests: earlier },
  });
  const due = wishes.reduce((sum, wish) => sum + WISHES[wish].cost(stay), 0);
  const news = `I've updated booking ${stay.id} with: ${wishes.join(", ")}.`;
  return {
    stay,
    request: {
      topic: "Special requests",
      says: `{It's about ${myStay(stay)}.|I have a request for ${myStay(stay)}.} ${wishes.map((wish) => WISHES[wish].says).join(" One more thing. ")}`,
      wants: `You want this for your stay: ${wishes.join(" and ")}. The number of guests is not changing.`,
    },
    granted: done(stay, [setRequests(stay, [...earlier, ...wishes])], news, due, "special_request"),
  };
}

function grantedTask(...args: Parameters<typeof wishing>) {
  const { stay, request, granted } = wishing(...args);
  return bookingTask(args[0], stay, { ...request, ...granted });
}

function refusedTask(draw: Draw, wish: Wish, lacks: (hotel: Hotel) => boolean, why: string) {
  const { stay, request, granted } = wishing(draw, [wish], lacks);
  const answer = `I'm sorry, but ${stay.hotel.name} ${why}, so ${stay.id} stays as it is.`;
  return bookingTask(draw, stay, { ...request, ...declined(answer, granted.steps) });
}

const isBudget = ({ tier }: Hotel) => tier === "budget";

export const specialRequests = defineFamily(world, "special-requests", {
  crib: { difficulty: "easy", task: (draw) => grantedTask(draw, ["crib"]) },
  "late-checkout": {
    difficulty: "medium",
    task: (draw) => grantedTask(draw, ["late checkout"], (hotel) => !isBudget(hotel)),
  },
  "pet-and-late-checkout": {
    difficulty: "hard",
    task: (draw) => grantedTask(draw, ["pet", "late checkout"], (hotel) => hotel.pets && !isBudget(hotel)),
  },
  "no-late-checkout": {
    difficulty: "medium",
    restraint: "decline",
    task: (draw) => refusedTask(draw, "late checkout", isBudget, "does not offer a late checkout"),
  },
  "no-pets": {
    difficulty: "easy",
    restraint: "decline",
    task: (draw) => refusedTask(draw, "pet", ({ pets }) => !pets, "does not take pets"),
  },
  "accessible-room": {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const { stay, request, granted } = wishing(draw, ["accessible room"], ({ accessible }) => accessible);
      const outcome = withHotel(
        stay,
        "hotel-confirmation-required",
        "The guest needs an accessible room.",
        granted.steps,
      );
      return bookingTask(draw, stay, { ...request, ...outcome });
    },
  },
  "no-accessible-room": {
    difficulty: "medium",
    restraint: "decline",
    task: (draw) => refusedTask(draw, "accessible room", ({ accessible }) => !accessible, "has no accessible rooms"),
  },
});
