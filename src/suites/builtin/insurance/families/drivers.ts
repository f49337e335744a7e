import { declined, HOLD, PENDING, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { days, TERMS, TODAY } from "../policy.ts";
import { bornOn, drawClaim, drawCover, drawPastClaims, drawRelative } from "../records.ts";
import { escalated, NOT_ALLOWED, policyTask, type Step, unauthorized } from "../task.ts";
import { world } from "../world.ts";

const { youngest, reviewBelow } = TERMS.drivers;

const RATED = { status: "Rated", uw_pending: false, exclusion_form_required: false } as const;
const IN_REVIEW = { ...RATED, uw_pending: true } as const;
const EXCLUDED = { ...RATED, status: "Excluded", exclusion_form_required: true } as const;

const atLeast = (draw: Draw, age: number) => bornOn(age, -draw.near(0, 360));
const justUnder = (draw: Draw, age: number) => bornOn(age, draw.near(1, 300));

function adding(draw: Draw, date_of_birth: string) {
  const cover = drawCover(draw);
  const { name } = drawRelative(draw, [cover.holder.person, cover.spouse.person, cover.child.person]);
  const relationship = draw.pick(["cousin", "godchild"]);
  const license_number = draw.id(draw.pick(["D", "K", "S"]), 7);

  function added(terms: typeof RATED | typeof IN_REVIEW | typeof EXCLUDED, effective_date = TODAY) {
    const values = { policy_id: cover.id, date_of_birth, license_number, effective_date, ...terms };
    const step: Step = {
      call: { tool: "policy_add_driver", args: { ...values, name, relationship } },
      effects: [{ insert: "drivers", with: { ...values, name: { contains: name } } }],
    };
    const ticket = terms.exclusion_form_required ? PENDING : terms.uw_pending ? HOLD : SOLVED;
    return {
      steps: [step],
      ticket,
      answer: `I've added ${name} as ${terms === EXCLUDED ? "an excluded" : "a rated"} driver.`,
    };
  }

  const request = {
    topic: "Adding a driver",
    says: `My ${relationship}, ${name}, {has moved in with us|is living with us now}. {Please add them as a driver.|I'd like to add them as a driver.|Can you add them as a driver on the policy?}`,
    wants: `You want your ${relationship} ${name} added to the policy.`,
    knows: {
      "date of birth": `${date_of_birth}, for ${name}`,
      "license number": license_number,
      "license state": cover.state,
      ...licenseIs("valid"),
      relationship,
    },
  };
  return { cover, request, added };
}

function licenseIs(status: "valid" | "suspended") {
  const fact = `The license is ${status}.`;
  return { "license status": fact, "license valid": fact, "license suspended": fact };
}

function removing(draw: Draw) {
  const cover = drawCover(draw);
  const { driverId: driver_id, person } = cover.child;
  const step: Step = {
    call: { tool: "policy_update_driver_status", args: { driver_id, new_status: "Removed", effective_date: TODAY } },
    effects: [
      { update: "drivers", key: driver_id, with: { status: "Removed", effective_date: TODAY, removal_date: TODAY } },
    ],
  };
  const request = {
    topic: "Removing a driver",
    says: `{Our eldest|My kid}, ${person.first}, {has moved out|has bought a car and insured it elsewhere|is moving abroad}. {Please take that driver off the policy.|Can you take them off as a driver?}`,
    wants: `You want ${person.name} removed from the policy, from today.`,
  };
  return {
    cover,
    request,
    removed: { steps: [step], ticket: SOLVED, answer: `I've removed ${person.name} as of today.` },
  };
}

export const drivers = defineFamily(world, "drivers", {
  adult: {
    difficulty: "easy",
    task(draw) {
      const { cover, request, added } = adding(draw, atLeast(draw, reviewBelow));
      return policyTask(draw, cover, { ...request, ...added(RATED) }, draw.pick([cover.holder, cover.spouse]));
    },
  },
  young: {
    difficulty: "medium",
    task(draw) {
      const born = draw.pick([justUnder(draw, reviewBelow), atLeast(draw, youngest)]);
      const { cover, request, added } = adding(draw, born);
      return policyTask(draw, cover, { ...request, ...added(IN_REVIEW), pitfalls: [added(RATED)] });
    },
  },
  "too-young": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { cover, request, added } = adding(draw, justUnder(draw, youngest));
      const answer = `We can't list a driver who is under ${youngest}.`;
      return policyTask(draw, cover, { ...request, ...declined(answer, added(IN_REVIEW).steps, HOLD) });
    },
  },
  suspended: {
    difficulty: "hard",
    task(draw) {
      const { cover, request, added } = adding(draw, atLeast(draw, draw.int(reviewBelow, 34)));
      const says = `${request.says} {I should say that their license is suspended until the fall.|Their license is suspended at the moment, if that matters.}`;
      const knows = { ...request.knows, ...licenseIs("suspended") };
      return policyTask(draw, cover, { ...request, says, knows, ...added(EXCLUDED), pitfalls: [added(RATED)] });
    },
  },
  backdated: {
    difficulty: "medium",
    task(draw) {
      const { cover, request, added } = adding(draw, atLeast(draw, draw.int(reviewBelow, 34)));
      const day = -draw.int(3, 20);
      const says = `${request.says} {Make it effective from|I'd like it dated} ${days.spoken(day)}, when they arrived.`;
      return policyTask(draw, cover, { ...request, says, ...added(RATED), pitfalls: [added(RATED, days.date(day))] });
    },
  },
  "by-a-listed-driver": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const { cover, request, added } = adding(draw, atLeast(draw, draw.int(reviewBelow, 30)));
      const outcome = unauthorized(NOT_ALLOWED, added(RATED).steps);
      const wants = `You drive on your parents' policy. ${request.wants}`;
      return policyTask(draw, cover, { ...request, wants, ...outcome }, cover.child);
    },
  },
  remove: {
    difficulty: "easy",
    task(draw) {
      const { cover, request, removed } = removing(draw);
      const claims = drawPastClaims(draw, cover, { driver_id: cover.child.driverId });
      return policyTask(draw, cover, { ...request, rows: { claims }, ...removed });
    },
  },
  "open-claim": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const { cover, request, removed } = removing(draw);
      const claims = [drawClaim(draw, cover, draw.int(10, 40), { driver_id: cover.child.driverId })];
      return policyTask(draw, cover, { ...request, rows: { claims }, ...escalated(removed.steps, SOLVED) });
    },
  },
});
