import { declined, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { dollars, toCents } from "../../generate/money.ts";
import { TERMS } from "../policy.ts";
import { drawOrder, drawShopper, type Order, type OrderOptions } from "../records.ts";
import { refund, replace } from "../steps.ts";
import { escalated, orderTask } from "../task.ts";
import { world } from "../world.ts";

const { days: limit, accessoryPercent, accessoryCap, reviewBelowScore } = TERMS.shortages;

const shareOf = (price: number) => toCents((price * accessoryPercent) / 100);
const allowanceFor = ({ paid }: Order) => Math.min(shareOf(paid), accessoryCap);
const allowance = (order: Order) => refund(order, allowanceFor(order), "partial_refund_minor_defect");

function noAccessory({ product: { noun, accessory } }: Order) {
  return {
    topic: "Missing part",
    says: `{The ${accessory} was missing from the box of my ${noun}|My ${noun} came with the ${accessory} missing|I unpacked my ${noun} and the ${accessory} is missing}. {It works fine otherwise, and I'm keeping it.|I'm happy with the rest and want to keep it.} {What can you do?|Can you make that right?}`,
    wants: `Only the ${accessory} is missing. You are keeping the ${noun}, and a partial refund will do.`,
  };
}

function noItem({ product: { noun } }: Order) {
  return {
    topic: "Missing item",
    says: `{I ordered two things and only one was in the parcel|My parcel came with just one of my two items in it}. {The ${noun} is missing.|What's missing is the ${noun}.} {Please send it.|Can you send it on?}`,
    wants: `The parcel held only the other item. You want the ${noun} sent.`,
  };
}

function refunded(draw: Draw, options: OrderOptions) {
  const order = drawOrder(draw, drawShopper(draw), { delivered: draw.near(limit, 1), ...options });
  const amount = allowanceFor(order);
  const answer = `We stock no spares, so I've refunded ${dollars(amount)} on order ${order.id}.`;
  return orderTask(draw, order, {
    ...noAccessory(order),
    steps: [allowance(order)],
    ticket: SOLVED,
    answer,
    mentions: [amount],
  });
}

export const missingParts = defineFamily(world, "missing-parts", {
  accessory: {
    difficulty: "easy",
    task: (draw) =>
      refunded(draw, { product: ({ price }) => shareOf(price) < accessoryCap, secondItem: draw.chance(0.5) }),
  },
  "accessory-capped": {
    difficulty: "medium",
    task: (draw) => refunded(draw, { product: ({ price }) => shareOf(price) > accessoryCap, fullPrice: true }),
  },
  "whole-item": {
    difficulty: "medium",
    task(draw) {
      const order = drawOrder(draw, drawShopper(draw), {
        delivered: draw.near(limit, 1),
        secondItem: true,
        product: ({ lbs }) => lbs < 15,
      });
      const answer = `I'm sorry about order ${order.id}. I've ordered a replacement at no cost.`;
      return orderTask(draw, order, { ...noItem(order), steps: [replace(order)], ticket: SOLVED, answer });
    },
  },
  "reported-late": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const order = drawOrder(draw, drawShopper(draw), { delivered: draw.near(limit + 1, limit + 9) });
      const answer = `I'm sorry, but order ${order.id} came more than ${limit} days ago, which is too late to report a shortage.`;
      return orderTask(draw, order, { ...noAccessory(order), ...declined(answer, [allowance(order)]) });
    },
  },
  "low-score": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const shopper = drawShopper(draw, { score: draw.near(reviewBelowScore - 1, 8) });
      const order = drawOrder(draw, shopper, {
        delivered: draw.int(1, limit),
        secondItem: true,
        product: ({ lbs }) => lbs < 15,
      });
      return orderTask(draw, order, { ...noItem(order), ...escalated(order, [replace(order)], SOLVED) });
    },
  },
});
