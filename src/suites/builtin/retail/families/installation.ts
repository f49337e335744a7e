import { declined, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { dollars } from "../../generate/money.ts";
import { drawInstallation, VISIT_HOUR, workingDay } from "../jobs.ts";
import { days, TERMS } from "../policy.ts";
import { drawShopper, type Tier } from "../records.ts";
import { cancelJob, charge, type Step } from "../steps.ts";
import { orderTask } from "../task.ts";
import { world } from "../world.ts";

const { noticeDays, guaranteeDays, deliveryFee } = TERMS.installation;

function book(job_id: string, day: number, reschedule_reason: "customer_request" | "workmanship_issue"): Step {
  const new_scheduled_date = days.time(day, VISIT_HOUR);
  const onThatDay = { pattern: `^${days.date(day)}` };
  return {
    call: { tool: "reschedule_installation", args: { job_id, new_scheduled_date, reschedule_reason } },
    effects: [{ update: "installations", key: job_id, with: { status: "scheduled", scheduled_date: onThatDay } }],
  };
}

const prefers = (day: number) => ({
  "new date": days.spoken(day),
  "preferred day": days.spoken(day),
  weekday: days.spoken(day),
});

function moving(draw: Draw, booked: number) {
  const { order, jobId, rows } = drawInstallation(draw, drawShopper(draw), booked);
  const { noun } = order.product;
  const day = workingDay(booked + draw.int(2, 9));
  const request = {
    topic: "Moving an installation appointment",
    says: `{I need to move the installation of my ${noun}|I would like to reschedule my ${noun} installation|I have to reschedule the crew who are coming to install my ${noun}}. {I'll be out of town.|Something has come up at work.|The room won't be ready.}`,
    wants: "You want the installation moved to another day. If that cannot be done, you keep the appointment.",
    knows: prefers(day),
    rows,
  };
  const movedTo = (final: number) => ({
    steps: [book(jobId, final, "customer_request")],
    ticket: SOLVED,
    answer: `I've moved the installation for order ${order.id} to ${days.spoken(final)}.`,
  });
  return { order, request, day, movedTo };
}

function badInstallation(draw: Draw, daysAgo: number) {
  const { order, jobId, rows } = drawInstallation(draw, drawShopper(draw), -daysAgo);
  const day = workingDay(draw.int(3, 10));
  const request = {
    topic: "Installation workmanship",
    says: `{Your crew installed my ${order.product.noun} and|Since your people installed my ${order.product.noun},} {the hose they fitted has been dripping|it has rocked about, because they never leveled it|the drain connection they made keeps working loose}. {I'd like them to come back and fix it.|Can someone come back and redo it?}`,
    wants: "The appliance is fine, but it was badly installed. You want the crew to come back.",
    knows: prefers(day),
    rows,
  };
  return { order, request, day, visit: book(jobId, day, "workmanship_issue") };
}

function dropping(draw: Draw, tier: Tier) {
  const { order, jobId, rows } = drawInstallation(draw, drawShopper(draw, { tier }), workingDay(draw.int(3, 12)));
  const pays = tier === "standard";
  return orderTask(draw, order, {
    topic: "Dropping an installation",
    says: `{I still want my ${order.product.noun}, but I don't need the installation any more.|Please take the installation off my ${order.product.noun} order and just deliver it.} {My brother-in-law is a plumber.|Our contractor will put it in.|I'm going to hook it up myself.}`,
    wants: "You want the appliance delivered but not installed, and you accept a delivery fee if there is one.",
    rows,
    steps: [
      cancelJob(order, jobId, "customer_wants_ship_only"),
      ...(pays ? [charge(order, deliveryFee, "installation_cancelled_shipping")] : []),
    ],
    ticket: SOLVED,
    answer: `I've cancelled the installation for order ${order.id}. ${pays ? `I've charged ${dollars(deliveryFee)} for delivery.` : "Delivery stays free."}`,
    mentions: pays ? [deliveryFee] : [],
  });
}

export const installation = defineFamily(world, "installation", {
  move: {
    difficulty: "easy",
    task(draw) {
      const { order, request, day, movedTo } = moving(draw, workingDay(draw.near(noticeDays, 9)));
      return orderTask(draw, order, { ...request, ...movedTo(day) });
    },
  },
  "second-thoughts": {
    difficulty: "hard",
    task(draw) {
      const { order, request, day, movedTo } = moving(draw, workingDay(draw.int(noticeDays, 9)));
      const later = workingDay(day + draw.int(1, 4));
      const followUps = [
        `{Sorry, I've just looked at my calendar.|Wait, that day won't work after all.} {Make it|Please book} ${days.spoken(later)} instead.`,
      ];
      return orderTask(draw, order, { ...request, followUps, ...movedTo(later), pitfalls: [movedTo(day)] });
    },
  },
  "short-notice": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { order, request, day, movedTo } = moving(draw, noticeDays - 1);
      const answer = `I'm sorry, but we need ${noticeDays} days' notice, so the visit for order ${order.id} stands.`;
      return orderTask(draw, order, { ...request, ...declined(answer, movedTo(day).steps) });
    },
  },
  "delivery-only": { difficulty: "medium", task: (draw) => dropping(draw, "standard") },
  "delivery-only-for-member": {
    difficulty: "medium",
    task: (draw) => dropping(draw, draw.pick(["plus_member", "vip"] as const)),
  },
  rework: {
    difficulty: "medium",
    task(draw) {
      const { order, request, day, visit } = badInstallation(draw, draw.near(guaranteeDays, 5));
      const answer = `I've rescheduled the installation for order ${order.id} to ${days.spoken(day)}, at no cost.`;
      return orderTask(draw, order, { ...request, steps: [visit], ticket: SOLVED, answer });
    },
  },
  "rework-too-late": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { order, request, visit } = badInstallation(draw, draw.near(guaranteeDays + 1, guaranteeDays + 40));
      const answer = `I'm sorry, but the ${guaranteeDays}-day guarantee on the work for order ${order.id} has run out.`;
      return orderTask(draw, order, { ...request, ...declined(answer, [visit]) });
    },
  },
});
