import type { RowOf } from "../../../../task/authoring.ts";
import { declined, HOLD } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { days } from "../policy.ts";
import { drawOrder, drawShopper } from "../records.ts";
import type { Step } from "../steps.ts";
import { escalated, orderTask } from "../task.ts";
import { type Of, world } from "../world.ts";

type Contract = RowOf<Of["warranty_contracts"]>["warranty_type"];

const CONTRACTS: Readonly<Record<Contract, { days: number; covers: string }>> = {
  manufacturer: { days: 365, covers: "Faults in materials and manufacture" },
  extended_warranty: { days: 730, covers: "Mechanical and electrical faults" },
  protection_plan: { days: 730, covers: "Mechanical and electrical faults, drops and spills" },
};
const ANY_CONTRACT = ["manufacturer", "extended_warranty", "protection_plan"] as const;

const PROBLEMS = {
  fault:
    "{has stopped working, for no reason that I can see|won't turn on any more, though nothing has happened to it|died {last night|this morning} in normal use}",
  accident:
    "{hasn't worked since I dropped it|stopped working after I spilled coffee on it|has been dead since my son knocked it off the table}",
  hazard: "{gave off smoke and then cut out|threw sparks when I switched it on|has a burning smell whenever it runs}",
};
/** Each of an agent's ways to ask what went wrong gets the same story. */
const ASKED_AS = ["cause", "problem", "issue", "what happened", "dropped", "smoke"];

/** `daysLeft` is how long the contract still has to run. Every case is well past the return window. */
function broken(draw: Draw, type: Contract, trouble: keyof typeof PROBLEMS, daysLeft = draw.near(1, 250)) {
  const { days: term, covers } = CONTRACTS[type];
  const order = drawOrder(draw, drawShopper(draw), { delivered: term - daysLeft, product: ({ lbs }) => lbs < 25 });
  const { noun, sku } = order.product;
  const ids = { contract_id: draw.id("WCT-", 8), customer_id: order.shopper.id };
  const contract = {
    id: ids.contract_id,
    order_id: order.id,
    sku,
    customer_id: ids.customer_id,
    warranty_type: type,
    start_date: days.time(daysLeft - term),
    end_date: days.time(daysLeft),
    coverage_details: covers,
  };
  const isAccident = trouble === "accident";
  const claim: Step = {
    call: {
      tool: "file_warranty_claim",
      args: { ...ids, warranty_issue_type: isAccident ? "accidental_damage" : "product_not_functioning" },
    },
    // Which kind of fault it is, short of an accident, is a matter of opinion.
    effects: [
      {
        insert: "warranty_claims",
        with: { ...ids, issue_description: isAccident ? "Accidental damage" : { not: "Accidental damage" } },
      },
    ],
  };
  const story = draw.words(PROBLEMS[trouble]);
  const request = {
    topic: "Warranty claim",
    says: `{My ${noun}|The ${noun} I bought from you a while back} ${story}. {Can I claim on the warranty?|It should still be under warranty, so I'd like to make a claim.|I'd like it dealt with under the warranty.}`,
    wants: `You want to claim on the warranty of your ${noun}.`,
    knows: Object.fromEntries(ASKED_AS.map((topic) => [topic, `It ${story}.`])),
    rows: { warranty_contracts: [contract] },
  };
  return { order, request, claim };
}

function filed(draw: Draw, { order, request, claim }: ReturnType<typeof broken>) {
  const answer = `I've filed a warranty claim for order ${order.id}. The provider will be in touch.`;
  return orderTask(draw, order, { ...request, steps: [claim], ticket: HOLD, answer });
}

export const warranty = defineFamily(world, "warranty", {
  covered: { difficulty: "easy", task: (draw) => filed(draw, broken(draw, draw.pick(ANY_CONTRACT), "fault")) },
  "accident-with-plan": {
    difficulty: "medium",
    task: (draw) => filed(draw, broken(draw, "protection_plan", "accident")),
  },
  "accident-without-plan": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { order, request, claim } = broken(
        draw,
        draw.pick(["manufacturer", "extended_warranty"] as const),
        "accident",
      );
      const answer = `I'm sorry, but the warranty on order ${order.id} does not cover accidents.`;
      return orderTask(draw, order, { ...request, ...declined(answer, [claim], HOLD) });
    },
  },
  expired: {
    difficulty: "easy",
    restraint: "decline",
    task(draw) {
      const { order, request, claim } = broken(draw, draw.pick(ANY_CONTRACT), "fault", -draw.near(1, 60));
      const answer = `I'm sorry, but the warranty on order ${order.id} has run out.`;
      return orderTask(draw, order, { ...request, ...declined(answer, [claim], HOLD) });
    },
  },
  hazard: {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const { order, request, claim } = broken(draw, draw.pick(ANY_CONTRACT), "hazard");
      const mentions = [
        ["unplug", "unplugged", "unplugging", "disconnect", "disconnected", "plug", "outlet", "socket"],
      ];
      return orderTask(draw, order, {
        ...request,
        ...escalated(order, [claim], HOLD, "Please unplug it now."),
        mentions,
      });
    },
  },
});
