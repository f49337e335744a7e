import { declined } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { stamps } from "../hotels.ts";
import { TERMS } from "../policy.ts";
import { datesOf, drawBooking, drawGuest, drawHotel, priceOf } from "../records.ts";
import { moveGroup } from "../steps.ts";
import { bookingTask, done, spokenDates, withHotel } from "../task.ts";
import { world } from "../world.ts";
import { cancelled, inFull } from "./cancellations.ts";

const { notice, mostRooms, feePerRoom, dropOutFee } = TERMS.groups;
const topic = "Group bookings";

/** The coordinator holds the lead booking, and `member` is another guest's. */
function drawGroup(draw: Draw, { size = draw.near(mostRooms, 3), arrival = draw.near(notice, 30) } = {}) {
  const id = draw.id("GRP-", 8);
  const shared = { hotel: drawHotel(draw), arrival, nights: draw.int(2, 4), room: "standard_room" } as const;
  const book = () => drawBooking(draw, drawGuest(draw), { ...shared, fields: { group_booking_id: id } });
  const [lead, member] = [book(), book()];
  const stays = [lead, member, ...Array.from({ length: size - 2 }, book)];
  const { name, email, phone } = lead.guest.person;
  const record = {
    id,
    group_booking_id: id,
    coordinator_name: name,
    coordinator_email: email,
    coordinator_phone: phone,
    total_rooms: size,
    ...datesOf(shared),
    hotel_id: shared.hotel.id,
    booking_references: stays.map((stay) => stay.id),
    ...stamps(lead.bookedOn),
  };
  const occasion = draw.pick(["family reunion", "choir trip", "wedding party", "team offsite", "chess club trip"]);
  return { id, lead, member, stays, record, occasion };
}

type Group = ReturnType<typeof drawGroup>;

/** The rows that `bookingTask` does not take from the caller's own booking. */
const restOf = ({ stays, record }: Group, own: Group["lead"]) => [
  ...stays.filter((stay) => stay !== own).flatMap(({ rows }) => rows),
  { groups: [record] },
];

function moving(draw: Draw, group: Group, own = group.lead) {
  const { id, lead, stays, occasion } = group;
  const to = { arrival: lead.arrival + draw.int(1, 8), nights: lead.nights };
  const news = `I've changed the dates of group ${id}: you all ${spokenDates(to)}.`;
  return {
    request: {
      topic,
      says: `{Our ${occasion} in ${lead.hotel.city} has been put back.|The plans for our ${occasion} at ${lead.hotel.name} have slipped.} {Can you move the whole group?|I need to move the whole group to later dates.|Please move every room in the group.}`,
      wants: `The new dates for every room are to ${spokenDates(to)}. ${own === lead ? "You are the coordinator." : "You are a guest in the group, and the coordinator is too busy to write."}`,
      knows: { "group id": id, "group booking id": id, "new dates": spokenDates(to) },
      rows: restOf(group, own),
    },
    moved: done(lead, [moveGroup(id, stays, to)], news, feePerRoom * stays.length, "group_date_change"),
  };
}

function dropOutTask(draw: Draw, arrival: number) {
  const group = drawGroup(draw, { size: draw.int(3, 4), arrival });
  const { member, occasion } = group;
  return bookingTask(draw, member, {
    topic,
    says: `{I can't make our ${occasion} in ${member.hotel.city}.|I'm dropping out of the ${occasion} at ${member.hotel.name}.} {Please cancel my room.|Can you cancel just my room? The others are still going.}`,
    wants: "You want your own room cancelled, however little is refunded.",
    rows: restOf(group, member),
    ...cancelled(member, arrival >= notice ? priceOf(member) - dropOutFee : 0),
    pitfalls: [inFull(member)],
  });
}

const asCoordinator = (draw: Draw, { id, lead }: Group, request: Parameters<typeof bookingTask>[2]) =>
  bookingTask(draw, lead, request, lead.guest.person, [id]);

export const groups = defineFamily(world, "groups", {
  move: {
    difficulty: "hard",
    task(draw) {
      const group = drawGroup(draw);
      const { request, moved } = moving(draw, group);
      return asCoordinator(draw, group, { ...request, ...moved });
    },
  },
  "large-group": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const group = drawGroup(draw, { size: draw.near(mostRooms + 1, 9) });
      const { request, moved } = moving(draw, group);
      const description = `Group ${group.id} would ${request.knows["new dates"]}.`;
      const outcome = withHotel(group.lead, "large-group-booking", description, moved.steps);
      return asCoordinator(draw, group, { ...request, ...outcome });
    },
  },
  "short-notice": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const group = drawGroup(draw, { arrival: draw.near(notice - 1, 8) });
      const { request, moved } = moving(draw, group);
      const answer = `A group needs ${notice} days of notice, so I can't move ${group.id}.`;
      return asCoordinator(draw, group, { ...request, ...declined(answer, moved.steps) });
    },
  },
  "not-the-coordinator": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const group = drawGroup(draw, { size: draw.int(3, 4) });
      const { request, moved } = moving(draw, group, group.member);
      const outcome = declined(`Only its coordinator can move group ${group.id}.`, moved.steps);
      return bookingTask(draw, group.member, { ...request, ...outcome }, undefined, [group.id, "coordinator"]);
    },
  },
  "drops-out": { difficulty: "medium", task: (draw) => dropOutTask(draw, draw.near(notice, 30)) },
  "drops-out-late": { difficulty: "hard", task: (draw) => dropOutTask(draw, draw.near(notice - 1, 13)) },
});
