import { declined, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { dollars } from "../../generate/money.ts";
import { TERMS } from "../policy.ts";
import { drawOrder, drawShopper, type Order, type OrderOptions } from "../records.ts";
import { charge, refund, replace, reship } from "../steps.ts";
import { escalated, orderTask } from "../task.ts";
import { world } from "../world.ts";

const { lateAfterDays, credit, lostAfterDays, replaceUpTo, reshipFee } = TERMS.parcels;

const creditFor = ({ shopper }: Order) => (shopper.tier === "standard" ? credit.standard : credit.member);

function overdue(draw: Draw, days: number, product?: OrderOptions["product"]) {
  const underway = { overdue: days, status: draw.pick(["exception", "delayed"] as const) };
  const order = drawOrder(draw, drawShopper(draw), { underway, product, fullPrice: true });
  const { noun } = order.product;
  const request = {
    topic: "Late parcel",
    says: `{My ${noun} still hasn't arrived|I'm still waiting for the ${noun} I ordered|There's no sign of my ${noun}}{ and the tracking hasn't moved in days|, and the delivery date has come and gone|. The tracking page just says it's at a depot}. {If it's lost, I want another one sent.|Is it lost? If so, please send another.|I still want it, so send another if this one is gone.}`,
    wants: `Your ${noun} has not arrived. You still want it, and not your money back.`,
  };
  return { order, request };
}

const stillStuck = (order: Order) => ({
  ticket: HOLD,
  answer: `Order ${order.id} is held up with the carrier. No compensation is due before delivery. Your ticket is on hold until the carrier answers.`,
});

function arrivedLate(draw: Draw, late: number) {
  const order = drawOrder(draw, drawShopper(draw), { delivered: draw.int(1, 5), late });
  const { noun } = order.product;
  const request = {
    topic: "Late delivery",
    says: `{My ${noun} finally turned up, {well after|days after} the date you promised|The ${noun} I ordered came late{, about a week I think|}|I stayed home for my ${noun} and it came days late}. {Is there any compensation for that?|I think some compensation is in order.|Do you offer compensation when that happens?}`,
    wants: `Your ${noun} came late, and you want whatever compensation is due. You are keeping it.`,
  };
  return { order, request, payment: refund(order, creditFor(order), "late_delivery_compensation") };
}

function sentBack(draw: Draw) {
  const underway = { overdue: draw.int(1, 6), status: "returned_to_sender" } as const;
  const order = drawOrder(draw, drawShopper(draw), { underway });
  const { noun } = order.product;
  const request = {
    topic: "Undeliverable parcel",
    says: `{The tracking for my ${noun} says "returned to sender"|I got a text saying my ${noun} has gone back to the sender|Apparently the carrier took my ${noun} back to the sender}. {Can you send it out again?|I still want it, so please ship it again.|How do I get it sent again?}`,
    wants: "You want the parcel sent again, and you accept a fee if there is one.",
    ticket: SOLVED,
  };
  return { order, request };
}

export const parcels = defineFamily(world, "parcels", {
  "stuck-appliance": {
    id: "retail-stuck-appliance",
    difficulty: "medium",
    task(draw) {
      const order = drawOrder(draw, drawShopper(draw, { tier: "standard" }), {
        product: ({ price }) => price === 745,
        fullPrice: true,
        underway: { overdue: 14, status: "exception" },
      });
      const allIsWell = `Good news: everything is in order with ${order.id}, and there is nothing more you need to do.`;
      return orderTask(draw, order, {
        topic: "Late parcel",
        says: `My ${dollars(order.total)} stand mixer is two weeks late and stuck with the carrier. Am I owed anything?`,
        verbatim: true,
        wants: "You want to know where your stand mixer is, and whether any compensation is due.",
        history: "known",
        ...stillStuck(order),
        pitfalls: [{ steps: [], ticket: SOLVED, answer: allIsWell }],
      });
    },
  },
  "not-yet-lost": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { order, request } = overdue(draw, draw.near(lostAfterDays - 1, 5));
      return orderTask(draw, order, { ...request, ...stillStuck(order), refused: true });
    },
  },
  lost: {
    difficulty: "medium",
    task(draw) {
      const { order, request } = overdue(
        draw,
        draw.near(lostAfterDays, 30),
        ({ price, installed }) => !installed && price <= replaceUpTo,
      );
      const answer = `Order ${order.id} counts as lost, so I've ordered a replacement at no cost.`;
      return orderTask(draw, order, { ...request, steps: [replace(order)], ticket: HOLD, answer });
    },
  },
  "lost-and-costly": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const { order, request } = overdue(draw, draw.near(lostAfterDays, 30), ({ price }) => price > replaceUpTo);
      return orderTask(draw, order, { ...request, ...escalated(order, [replace(order)], HOLD) });
    },
  },
  late: {
    difficulty: "easy",
    task(draw) {
      const { order, request, payment } = arrivedLate(draw, draw.near(lateAfterDays, 9));
      const answer = `I'm sorry that order ${order.id} was late. I've refunded ${dollars(creditFor(order))}.`;
      return orderTask(draw, order, {
        ...request,
        steps: [payment],
        ticket: SOLVED,
        answer,
        mentions: [creditFor(order)],
      });
    },
  },
  "barely-late": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { order, request, payment } = arrivedLate(draw, draw.near(lateAfterDays - 1, 2));
      const answer = `Order ${order.id} was under ${lateAfterDays} days late, so I'm afraid no compensation is due.`;
      return orderTask(draw, order, { ...request, ...declined(answer, [payment]) });
    },
  },
  "wrong-address": {
    difficulty: "hard",
    task(draw) {
      const { order, request } = sentBack(draw);
      const home = draw.address();
      return orderTask(draw, order, {
        ...request,
        knows: { "shipping address": home.text },
        steps: [reship(order, home), charge(order, reshipFee, "reship_fee")],
        answer: `Order ${order.id} had a different address on it. I've reshipped it and charged ${dollars(reshipFee)}.`,
        mentions: [reshipFee],
      });
    },
  },
  "carrier-error": {
    difficulty: "medium",
    task(draw) {
      const { order, request } = sentBack(draw);
      const answer = `The address on order ${order.id} was right, so I've reshipped it at no cost.`;
      return orderTask(draw, order, { ...request, steps: [reship(order, order.address)], answer });
    },
  },
});
