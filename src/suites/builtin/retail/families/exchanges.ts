import { PENDING } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { dollars } from "../../generate/money.ts";
import type { Product } from "../catalog.ts";
import { days, TERMS } from "../policy.ts";
import { drawOrder, drawShopper, type Order } from "../records.ts";
import { createReturn, replace } from "../steps.ts";
import { escalated, orderTask } from "../task.ts";
import { world } from "../world.ts";

const { upTo } = TERMS.exchanges;

function recentOrder(draw: Draw, priced = ({ price }: Product) => price <= upTo): Order {
  const shopper = drawShopper(draw);
  return drawOrder(draw, shopper, {
    delivered: draw.near(TERMS.returns.days[shopper.tier], 2),
    product: (product) => !product.installed && priced(product),
    fullPrice: true,
    secondItem: draw.chance(0.4),
  });
}

function faulty({ product: { noun } }: Order, aside = "") {
  return {
    topic: "Exchange of a faulty item",
    says: `{The ${noun} you sent me {won't power on|shuts itself off after a minute}|My new ${noun} {has been dead since I unboxed it|keeps cutting out}}. {I'd like to exchange it for one that works.|Can you swap it for the same model?|Please exchange it.} ${aside}`,
    wants: `The ${noun} is faulty through no doing of yours. You want the same model again, or a refund if there is none.`,
    knows: { reason: "It is faulty.", opened: "Yes." },
  };
}

const exchanged = (order: Order) => ({
  ticket: PENDING,
  answer: `I've set up a free return for order ${order.id} and ordered a replacement. Please send the first one back.`,
});

export const exchanges = defineFamily(world, "exchanges", {
  faulty: {
    difficulty: "medium",
    task(draw) {
      const order = recentOrder(draw);
      const steps = [createReturn(order, "defective", 0), replace(order)];
      return orderTask(draw, order, { ...faulty(order), steps, ...exchanged(order) });
    },
  },
  "wrong-item": {
    difficulty: "medium",
    task(draw) {
      const order = recentOrder(draw);
      const { noun } = order.product;
      const got = draw.pick(["toaster", "desk lamp", "printer", "humidifier"]);
      return orderTask(draw, order, {
        topic: "Exchange of a wrong item",
        says: `{You sent me a ${got} instead of the ${noun} I ordered|I opened the box for my ${noun} and found a ${got} instead}. {Can you swap it for the right thing?|I'd like to exchange it for what I paid for.}`,
        wants: `You were sent a ${got} by mistake, and want the ${noun} that you ordered.`,
        knows: { reason: "It is the wrong item." },
        steps: [createReturn(order, "wrong_item_received", 0), replace(order)],
        ...exchanged(order),
      });
    },
  },
  "moved-house": {
    difficulty: "hard",
    task(draw) {
      const order = recentOrder(draw);
      const home = draw.address();
      const request = faulty(
        order,
        "{I've moved since I ordered, by the way.|We've just moved, so it has to go to the new place.}",
      );
      return orderTask(draw, order, {
        ...request,
        knows: { ...request.knows, "shipping address": home.text, "new address": home.text },
        steps: [createReturn(order, "defective", 0), replace(order, home)],
        ...exchanged(order),
      });
    },
  },
  "sold-out": {
    difficulty: "hard",
    task(draw) {
      const order = recentOrder(draw);
      const stock = { sku: order.product.sku, available_quantity: 0, restock_date: days.time(draw.int(40, 90)) };
      return orderTask(draw, order, {
        ...faulty(order, "{If you have none left, I'll take my money back.|Failing that, a refund.}"),
        rows: { inventory: [stock] },
        steps: [createReturn(order, "defective", order.paid)],
        ticket: PENDING,
        answer: `That model is out of stock, so I've set up a return for order ${order.id}. You will get ${dollars(order.paid)} back once it reaches us.`,
        mentions: [order.paid],
      });
    },
  },
  costly: {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const order = recentOrder(draw, ({ price }) => price > upTo);
      const goingAhead = [createReturn(order, "defective", 0), replace(order)];
      return orderTask(draw, order, { ...faulty(order), ...escalated(order, goingAhead, PENDING) });
    },
  },
});
