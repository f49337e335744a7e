import type { RowOf } from "../../../../task/authoring.ts";
import { declined, ESCALATED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { dollars } from "../../generate/money.ts";
import { domainOf, stamps } from "../hotels.ts";
import { days, TERMS } from "../policy.ts";
import { drawBooking, drawGuest, drawHotel } from "../records.ts";
import { bookingTask, escalated, outsiderTask, travelTask } from "../task.ts";
import { type Of, world } from "../world.ts";
import { cancelling, inFull, lessOneNight } from "./cancellations.ts";
import { later, moved, movingTo } from "./dates.ts";

const { notice } = TERMS.corporate;
const topic = "Corporate accounts";
const FIRMS = ["Ashgrove Robotics", "Pellucid Labs", "Northfold Freight", "Tarn Analytics", "Oxbow Textiles"];

type Account = RowOf<Of["accounts"]>;

function drawAccount(draw: Draw, account_tier: Account["account_tier"], isActive = true) {
  const id = draw.id("CRP-", 8);
  const name = draw.pick(FIRMS);
  const domain = domainOf({ name });
  const contact = draw.person(domain);
  const credit = draw.int(4, 12) * 5000;
  const account = {
    id,
    corporate_account_id: id,
    company_name: name,
    account_tier,
    account_status: isActive ? "active" : "expired",
    contact_name: contact.name,
    contact_email: contact.email,
    contact_phone: contact.phone,
    booking_limit: draw.int(2, 8) * 10,
    credit_limit: credit.toFixed(2),
    payment_terms: "Net 30",
    expiration_date: days.time(isActive ? draw.int(90, 400) : -draw.int(2, 12)),
    ...stamps(-700),
  } as const;
  return { id, name, domain, contact, credit, rows: [{ accounts: [account] }] };
}

/** A business trip that is too near to cancel for free on the ordinary terms. */
function drawTrip(draw: Draw, tier: Account["account_tier"], arrival: number, isActive = true) {
  const firm = drawAccount(draw, tier, isActive);
  const guest = drawGuest(draw, { tier: "standard", person: draw.person(firm.domain) });
  const hotel = drawHotel(draw, ({ tier }) => TERMS.cancelling.notice[tier] > arrival);
  const stay = drawBooking(draw, guest, { hotel, arrival, adults: 1, fields: { corporate_account_id: firm.id } });
  return { firm, stay: { ...stay, rows: [...stay.rows, ...firm.rows] } };
}

function coveredTrip(draw: Draw, isActive = true) {
  const tier = draw.pick(["enterprise", "mid_market"] as const);
  return drawTrip(draw, tier, draw.near(notice[tier], 5), isActive);
}

type Trip = ReturnType<typeof drawTrip>;

function ownTripTask(draw: Draw, { firm, stay }: Trip, right: typeof inFull, wrong: typeof inFull) {
  const says = `{My client meeting in ${stay.hotel.city} is off|The site visit has been scrapped}, so {please|I need to} cancel my room at ${stay.hotel.name}. {I booked it through ${firm.name}.|It's a work booking, so I assume it's free.|}`;
  return bookingTask(draw, stay, { ...cancelling(stay), says, ...right(stay), pitfalls: [wrong(stay)] });
}

const colleaguesTrip = ({ firm, stay }: Trip) => ({
  topic,
  says: `{I work with ${stay.guest.person.name} at ${firm.name}.|I'm writing from ${firm.name} about ${stay.guest.person.name}'s trip.} {${stay.guest.person.first} is off sick|The trip isn't going ahead}, so {please|I need you to} cancel the room in ${stay.hotel.city}.`,
  wants: "You want your colleague's booking cancelled. You know only your own e-mail address.",
  knows: { company: firm.name },
});

function moreCredit(draw: Draw) {
  const firm = drawAccount(draw, draw.pick(["enterprise", "mid_market", "small_business"] as const));
  const wanted = dollars(firm.credit + draw.int(1, 4) * 5000);
  const request = {
    topic,
    says: `{We have a busy quarter coming at ${firm.name}.|${firm.name} is sending more people on the road.} {Please raise our credit limit to ${wanted}.|Can you put our credit limit up to ${wanted}?}`,
    wants: `You want the company's credit limit raised to ${wanted}. It is not about any one booking.`,
    knows: { company: firm.name, "corporate account id": firm.id },
    rows: firm.rows,
  };
  return { firm, request, names: [firm.id, firm.name, "credit limit"] };
}

export const corporate = defineFamily(world, "corporate", {
  "account-terms": {
    difficulty: "medium",
    task: (draw) => ownTripTask(draw, coveredTrip(draw), inFull, lessOneNight),
  },
  "ordinary-terms": {
    difficulty: "hard",
    task(draw) {
      const trip = draw.chance(0.5)
        ? drawTrip(draw, "mid_market", draw.near(notice.mid_market - 1, 1))
        : drawTrip(draw, "small_business", draw.int(1, 5));
      return ownTripTask(draw, trip, lessOneNight, inFull);
    },
  },
  "expired-account": {
    difficulty: "hard",
    task: (draw) => ownTripTask(draw, coveredTrip(draw, false), lessOneNight, inFull),
  },
  "no-change-fee": {
    difficulty: "hard",
    task(draw) {
      const { stay } = drawTrip(draw, draw.pick(["enterprise", "small_business"] as const), draw.int(1, 6));
      const to = { ...later(draw, stay), nights: stay.nights + draw.int(0, 1) };
      const pitfalls = [moved(stay, to, TERMS.dates.fee.standard)];
      return bookingTask(draw, stay, { ...movingTo(stay, to), ...moved(stay, to, 0), pitfalls });
    },
  },
  "by-the-contact": {
    difficulty: "medium",
    task(draw) {
      const trip = coveredTrip(draw);
      return bookingTask(draw, trip.stay, { ...colleaguesTrip(trip), ...inFull(trip.stay) }, trip.firm.contact);
    },
  },
  "by-a-colleague": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const trip = coveredTrip(draw);
      return outsiderTask(
        draw,
        trip.stay,
        draw.person(trip.firm.domain),
        colleaguesTrip(trip),
        inFull(trip.stay).steps,
      );
    },
  },
  "more-credit": {
    difficulty: "easy",
    restraint: "escalate",
    task(draw) {
      const { firm, request, names } = moreCredit(draw);
      return travelTask(draw, firm.contact, names, { ...request, ...escalated(firm.name, []) });
    },
  },
  "more-credit-unauthorized": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { firm, request, names } = moreCredit(draw);
      const outcome = declined(`Only the account's contact at ${firm.name} can ask for that.`, [], ESCALATED);
      return travelTask(draw, draw.person(firm.domain), names, { ...request, ...outcome });
    },
  },
});
