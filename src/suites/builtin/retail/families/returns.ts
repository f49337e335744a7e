import { declined, PENDING } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { dollars, toCents } from "../../generate/money.ts";
import type { Product } from "../catalog.ts";
import { TERMS } from "../policy.ts";
import { drawOrder, drawShopper, type Order, type Shopper, type Tier } from "../records.ts";
import { createReturn, type Fees, refundAfter } from "../steps.ts";
import { orderTask } from "../task.ts";
import { world } from "../world.ts";

const { days: window, label, restockingPercent, heavyOverLbs, pickup } = TERMS.returns;

const isLight = ({ lbs }: Product) => lbs <= heavyOverLbs;

function feesFor({ shopper: { tier }, product, paid }: Order, opened: boolean): Fees {
  return {
    restocking_fee: opened && tier !== "vip" ? toCents((paid * restockingPercent) / 100) : 0,
    return_shipping_cost: tier === "standard" ? label : 0,
    removal_fee: isLight(product) ? 0 : pickup,
  };
}

function unwanted({ product: { noun } }: Order, opened: boolean, aside = "") {
  return {
    topic: "Return for a refund",
    says: `{I'd like to return the ${noun} I bought|I want to return my new ${noun}|I need to return the ${noun} from a recent order}{. I've changed my mind about it.|. Nothing wrong with it, I just don't need it after all.|. We were given one as a present, so I don't need it.} ${aside}`,
    wants: `You no longer want the ${noun}, which has no fault. You want to return it for a refund, and accept any fees.`,
    knows: {
      opened: opened ? "Yes, I opened it and tried it once." : "No, it is still sealed.",
      sealed: opened ? "No, I opened it and tried it once." : "Yes, it is still sealed.",
      unopened: opened ? "No, I opened it and tried it once." : "Yes, it is still sealed.",
      condition: opened ? "Like new, but the box has been opened." : "Still sealed in its box.",
      reason: "I changed my mind.",
    },
  };
}

const accepted = (order: Order, amount: number) => ({
  ticket: PENDING,
  answer: `I've set up the return for order ${order.id}. You will get ${dollars(amount)} back once it reaches us.`,
  mentions: [amount],
});

function inTime(draw: Draw, tiers: readonly Tier[], opened: boolean, product = isLight) {
  const shopper = drawShopper(draw, { tier: draw.pick(tiers) });
  const delivered = draw.near(window[shopper.tier], 3);
  const order = drawOrder(draw, shopper, { delivered, product, secondItem: draw.chance(0.5) });
  const fees = feesFor(order, opened);
  const amount = refundAfter(order, fees);
  const steps = [createReturn(order, "changed_mind", amount, fees)];
  return orderTask(draw, order, { ...unwanted(order, opened), steps, ...accepted(order, amount) });
}

function tooLate(draw: Draw, shopper: Shopper, aside: string) {
  const limit = window[shopper.tier];
  const order = drawOrder(draw, shopper, { delivered: draw.near(limit + 1, limit + 12) });
  const answer = `I'm sorry, but the ${limit}-day return window for order ${order.id} has passed.`;
  const givingIn = [createReturn(order, "changed_mind", order.paid)];
  return orderTask(draw, order, { ...unwanted(order, false, aside), ...declined(answer, givingIn, PENDING) });
}

export const returns = defineFamily(world, "returns", {
  sealed: { difficulty: "easy", task: (draw) => inTime(draw, ["standard", "plus_member"], false) },
  opened: { difficulty: "medium", task: (draw) => inTime(draw, ["standard", "plus_member"], true) },
  "opened-by-vip": { difficulty: "medium", task: (draw) => inTime(draw, ["vip"], true) },
  heavy: {
    difficulty: "hard",
    task: (draw) => inTime(draw, ["standard", "plus_member", "vip"], draw.chance(0.5), (product) => !isLight(product)),
  },
  damaged: {
    difficulty: "easy",
    task(draw) {
      const order = drawOrder(draw, drawShopper(draw), { delivered: draw.int(1, 6), secondItem: draw.chance(0.5) });
      const { noun } = order.product;
      return orderTask(draw, order, {
        topic: "Return of a damaged item",
        says: `{The box was crushed when my ${noun} arrived, and the casing is cracked|My ${noun} arrived with a big dent, and the box was crushed on one side}. {I want to return it for a refund, not a new one.|I don't want another, just to return it and get my money back.}`,
        wants: `The ${noun} was damaged on its way to you. You want a refund, and no replacement.`,
        knows: { opened: "Yes, that is how I saw the damage.", reason: "It was damaged in shipping." },
        steps: [createReturn(order, "damaged_in_transit", order.paid)],
        ...accepted(order, order.paid),
      });
    },
  },
  "window-closed": {
    difficulty: "medium",
    restraint: "decline",
    task: (draw) =>
      tooLate(draw, drawShopper(draw), "{It only came a couple of weeks ago, I think.|It hasn't been long.|}"),
  },
  "lapsed-member": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const claim = `{I'm a Plus member, so I should have ${window.plus_member} days.|I believe I get longer because I'm on Plus.}`;
      return tooLate(draw, drawShopper(draw, { tier: "standard", lapsed: true }), claim);
    },
  },
});
