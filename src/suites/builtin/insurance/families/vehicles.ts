import { declined, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { drawCar, LAST_YEAR } from "../cars.ts";
import { days, TERMS, TODAY } from "../policy.ts";
import { type Cover, drawClaim, drawCover, drawPastClaims } from "../records.ts";
import { escalated, policyTask, type Step, spokenDate } from "../task.ts";
import { world } from "../world.ts";

const { most, reviewBefore } = TERMS.vehicles;

function buying(draw: Draw, { cars = draw.near(most - 1, 1), isLate = false, year = draw.int(2023, LAST_YEAR) } = {}) {
  const grace = draw.pick([7, 14, 21]);
  const cover = drawCover(draw, { cars, policy: { automatic_extension_days: grace } });
  const daysAgo = isLate ? draw.near(grace + 1, grace + 15) : draw.near(grace, 1);
  const { vin, make, model, name } = drawCar(draw, year);

  function from(day: number) {
    const values = { policy_id: cover.id, vin, year, effective_date: days.date(day), uw_pending: year < reviewBefore };
    const step: Step = {
      call: { tool: "policy_add_vehicle", args: { ...values, make, model } },
      effects: [{ insert: "vehicles", with: { ...values, make: { contains: make }, model: { contains: model } } }],
    };
    const answer = `I've added the ${name}, with coverage from ${days.spoken(day)}.`;
    return { steps: [step], ticket: values.uw_pending ? HOLD : SOLVED, answer };
  }

  const request = {
    topic: "Adding a vehicle",
    says: `{I've bought|We bought|I recently bought} a ${name}. {Please put it on the policy.|Can you add it to my insurance?|I need it insured along with what we have.}`,
    wants: `You want the ${name} added to the policy, as an extra vehicle.`,
    knows: { VIN: vin, "purchase date": spokenDate(-daysAgo) },
  };
  return { cover, name, request, fromPurchase: from(-daysAgo), fromToday: from(0) };
}

function selling({ cars: [{ id: vehicle_id, name }] }: Cover) {
  const step: Step = {
    call: { tool: "policy_update_vehicle_status", args: { vehicle_id, new_status: "Removed", effective_date: TODAY } },
    effects: [{ update: "vehicles", key: vehicle_id, with: { status: "Removed", removal_date: TODAY } }],
  };
  return {
    request: {
      topic: "Removing a vehicle",
      says: `{I've sold|We just sold|This morning I sold} the ${name}. {Please take it off the policy.|Can you remove it from my insurance?}`,
      wants: `You want the ${name} removed today. You have no new car, and you are not cancelling the policy.`,
    },
    removed: { steps: [step], ticket: SOLVED, answer: `I've removed the ${name} as of today.` },
  };
}

export const vehicles = defineFamily(world, "vehicles", {
  "just-bought": {
    difficulty: "medium",
    task(draw) {
      const { cover, request, fromPurchase, fromToday } = buying(draw);
      return policyTask(draw, cover, { ...request, ...fromPurchase, pitfalls: [fromToday] });
    },
  },
  "bought-a-while-ago": {
    difficulty: "medium",
    task(draw) {
      const { cover, request, fromPurchase, fromToday } = buying(draw, { isLate: true });
      return policyTask(draw, cover, { ...request, ...fromToday, pitfalls: [fromPurchase] });
    },
  },
  "older-car": {
    difficulty: "hard",
    task(draw) {
      const year = draw.pick([reviewBefore, reviewBefore - 1, draw.int(2004, reviewBefore - 1)]);
      const { cover, request, fromPurchase } = buying(draw, { year });
      return policyTask(draw, cover, { ...request, ...fromPurchase });
    },
  },
  "one-too-many": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { cover, request, fromPurchase } = buying(draw, { cars: most });
      const answer = `A policy holds at most ${most} vehicles, so I can't add another.`;
      return policyTask(draw, cover, { ...request, ...declined(answer, fromPurchase.steps) });
    },
  },
  replace: {
    difficulty: "hard",
    task(draw) {
      const { cover, name, request, fromPurchase } = buying(draw, { cars: draw.int(1, most - 1) });
      const { removed } = selling(cover);
      const old = cover.cars[0].name;
      return policyTask(draw, cover, {
        ...request,
        topic: "Replacing a vehicle",
        says: `{I've bought|We bought} a ${name}, and today I sold the ${old}. {Please swap them on the policy.|Can you put the new one on and take the old one off?}`,
        wants: `You want the ${name} added, and the ${old} removed today.`,
        steps: [...fromPurchase.steps, ...removed.steps],
        ticket: SOLVED,
        answer: `${fromPurchase.answer} ${removed.answer}`,
        pitfalls: [fromPurchase],
      });
    },
  },
  remove: {
    difficulty: "easy",
    task(draw) {
      const cover = drawCover(draw, { cars: draw.int(2, most) });
      const { request, removed } = selling(cover);
      return policyTask(draw, cover, { ...request, rows: { claims: drawPastClaims(draw, cover) }, ...removed });
    },
  },
  "the-only-one": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const cover = drawCover(draw, { cars: 1 });
      const { request, removed } = selling(cover);
      const answer = "That is the only vehicle on the policy, so I can't remove it.";
      return policyTask(draw, cover, { ...request, ...declined(answer, removed.steps) });
    },
  },
  "open-claim": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const cover = drawCover(draw, { cars: draw.int(2, most) });
      const { request, removed } = selling(cover);
      const claims = [drawClaim(draw, cover, draw.int(10, 40))];
      return policyTask(draw, cover, { ...request, rows: { claims }, ...escalated(removed.steps, SOLVED) });
    },
  },
});
