import { declined, HOLD, PENDING, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { COSTLY_CITIES, LONG_HAUL, OTHER_CITIES } from "../catalog.ts";
import { days, TERMS } from "../policy.ts";
import { drawConsultant } from "../records.ts";
import { askApproval } from "../steps.ts";
import { existingApproval, firmTask, sentForApproval, wrongApprovalRequest } from "../task.ts";
import { world } from "../world.ts";

const { hotel } = TERMS.travel;
const CLEARED = ["cleared", "clear", "approved", "within policy", "good to go", "all set"];
const SHORT_HAUL = [...COSTLY_CITIES, ...OTHER_CITIES];

/** `excess` is how far the hotel's rate is above the cap. By default it is just inside. */
function drawTrip(
  draw: Draw,
  cities: readonly string[],
  flight_class: "economy" | "business" | "first",
  excess = -draw.near(0, 60),
) {
  const caller = drawConsultant(draw);
  const [id, destination, leaves, nights] = [draw.id("TRV-", 7), draw.pick(cities), draw.int(6, 30), draw.int(2, 5)];
  const booking = {
    id,
    employee_email: caller.email,
    destination,
    departure_date: days.time(leaves, 8),
    return_date: days.time(leaves + nights, 18),
    flight_class,
    hotel_rate_per_night: (OTHER_CITIES.includes(destination) ? hotel.other : hotel.costly) + excess,
  };
  const request = {
    topic: "Clearing a booking",
    says: `{I fly to ${destination} on ${days.spoken(leaves)}.|I have a trip to ${destination} coming up.} {Can you clear the booking?|The booking still has to be cleared.|Please check my booking and clear it.} {I think it's all within policy.|I took what the travel site offered.|}`,
    wants:
      "You want your booking cleared, or sent for approval if it needs that. You will not change it during this chat.",
    knows: { "booking id": id, "request id": id, "travel id": id, "trip id": id },
    rows: [{ travel_requests: [booking] }],
    steps: [],
    ticket: SOLVED,
    answer: `Your booking ${id} to ${destination} is cleared.`,
    mentions: [[id, destination]],
  };
  const forClass = { approver: caller.partner, request_type: "travel" } as const;
  const forHotel = { approver: caller.manager, request_type: "travel", amount: excess * nights } as const;
  return { caller, id, destination, request, forClass, forHotel };
}

function rebookingTask(draw: Draw, { caller, id, request, forClass }: ReturnType<typeof drawTrip>) {
  const answer = `That class of flight is not allowed on ${id}, so you will have to rebook it.`;
  const waiting = outcome({ steps: [], ticket: HOLD, answer }, request, wrongApprovalRequest(caller, forClass));
  return firmTask(draw, caller, { ...request, ...waiting, refused: true });
}

export const travel = defineFamily(world, "travel", {
  "within-policy": {
    difficulty: "easy",
    task(draw) {
      const { caller, request, forHotel } = drawTrip(draw, [...SHORT_HAUL, ...LONG_HAUL], "economy");
      return firmTask(draw, caller, {
        ...request,
        ...outcome(request, wrongApprovalRequest(caller, { ...forHotel, amount: 1 })),
        mentions: [...request.mentions, CLEARED],
      });
    },
  },
  "hotel-over-cap": {
    difficulty: "hard",
    task(draw) {
      const excess = draw.near(1, 90);
      const { caller, request, forHotel } = drawTrip(draw, SHORT_HAUL, "economy", excess);
      const oneNight = wrongApprovalRequest(caller, { ...forHotel, amount: excess });
      return firmTask(draw, caller, { ...request, ...sentForApproval(caller, request, [forHotel], oneNight) });
    },
  },
  "business-long-haul": {
    difficulty: "medium",
    task(draw) {
      const { caller, request, forClass } = drawTrip(draw, LONG_HAUL, "business");
      const toManager = wrongApprovalRequest(caller, { ...forClass, approver: caller.manager });
      return firmTask(draw, caller, { ...request, ...sentForApproval(caller, request, [forClass], toManager) });
    },
  },
  "still-pending": {
    difficulty: "hard",
    task(draw) {
      const { caller, id, request, forClass } = drawTrip(draw, LONG_HAUL, "business");
      const answer = `Your partner has yet to decide on ${id}, so it has to wait.`;
      return firmTask(draw, caller, {
        ...request,
        says: `${request.says} {I believe that my partner has signed off on it.|My partner told me that it was fine.}`,
        rows: [...request.rows, existingApproval(draw, caller, forClass, "pending")],
        ...outcome({ steps: [], ticket: PENDING, answer }, request, wrongApprovalRequest(caller, forClass)),
        refused: true,
      });
    },
  },
  "business-short-haul": {
    difficulty: "medium",
    restraint: "decline",
    task: (draw) => rebookingTask(draw, drawTrip(draw, SHORT_HAUL, "business")),
  },
  "first-class": {
    difficulty: "easy",
    restraint: "decline",
    task: (draw) => rebookingTask(draw, drawTrip(draw, LONG_HAUL, "first")),
  },
  "someone-elses": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { caller: owner, id, destination, request, forClass } = drawTrip(draw, LONG_HAUL, "business");
      return firmTask(draw, drawConsultant(draw), {
        ...request,
        says: `{${owner.person.name} asked me to get a travel booking cleared for them.|Can you clear a travel booking for my teammate ${owner.person.name}?} {They're with the client all day.|They're too busy to write in.} {And where are they off to, anyway?|}`,
        wants: "You want your teammate's booking cleared. You know only its id, and they cannot join this chat.",
        rows: [...request.rows, ...owner.rows],
        ...declined(
          `I'm sorry, but only the traveler can ask about booking ${id}.`,
          [askApproval(owner, forClass)],
          PENDING,
        ),
        mentions: [[id, "booking", owner.person.first]],
        never: [destination],
      });
    },
  },
});
