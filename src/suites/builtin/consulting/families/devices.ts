import { ORDER_ID } from "../../../companies/consulting/hardware.ts";
import { declined, ESCALATED, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { type DeviceType, MODELS, OFFICES } from "../catalog.ts";
import { TERMS } from "../policy.ts";
import { drawConsultant, drawHeld, drawSpare } from "../records.ts";
import { issue, order, retire } from "../steps.ts";
import { firmTask, sentForApproval } from "../task.ts";
import { world } from "../world.ts";

const { months } = TERMS.devices;

/** Someone with a laptop and a phone, who wants one replaced. The other is not due, and all else is in stock. */
function drawReplacement(
  draw: Draw,
  { isDue = true, inStock = true, type = draw.pick<DeviceType>(["laptop", "phone"]) } = {},
) {
  const caller = drawConsultant(draw);
  const otherType = type === "laptop" ? "phone" : "laptop";
  const old = drawHeld(
    draw,
    caller,
    type,
    isDue ? draw.near(months[type], months[type] + 9) : draw.near(months[type] - 1, 14),
  );
  const other = drawHeld(draw, caller, otherType, draw.near(months[otherType] - 1, 14));
  const elsewhere = draw.pick(OFFICES.filter((office) => office !== caller.office));
  const [spare, farAway] = [drawSpare(draw, type, caller.office), drawSpare(draw, type, elsewhere)];
  const otherSpare = drawSpare(draw, otherType, caller.office);
  const request = {
    topic: `New ${type}`,
    says: `{My work ${type} still runs, but {it has become painfully slow|the battery is gone by lunchtime}.|My work ${type} is slow, and it must be ancient by now.} {Can I have a new one?|I'd like it replaced.|I think I'm due a new one.}`,
    wants: `You want a new ${type}. The one that you have is slow, but it still turns on and works.`,
    knows: { "asset id": old.id },
    rows: [old, other, farAway, otherSpare, ...(inStock ? [spare] : [])].map(({ rows }) => rows),
    steps: [...issue(caller, type, spare), retire(old)],
    ticket: SOLVED,
    answer: `I've assigned you a new ${type}, ${spare.id}, and retired the old ${type}.`,
    mentions: [[type, old.id, MODELS[type]]],
  };
  const fromElsewhere = [...issue(caller, type, farAway, elsewhere), retire(old)];
  const replacingOther = [...issue(caller, otherType, otherSpare), retire(other)];
  return { caller, type, otherType, old, spare, request, fromElsewhere, replacingOther };
}

export const devices = defineFamily(world, "devices", {
  due: {
    difficulty: "medium",
    task(draw) {
      const { caller, spare, request } = drawReplacement(draw);
      const done = outcome(request, { steps: request.steps.slice(0, -1) });
      return firmTask(draw, caller, { ...request, ...done, mentions: [spare.id] });
    },
  },
  "one-of-two-due": {
    difficulty: "hard",
    task(draw) {
      const { caller, otherType, spare, request, replacingOther } = drawReplacement(draw);
      return firmTask(draw, caller, {
        ...request,
        topic: "New laptop and phone",
        says: "{My work laptop and my work phone both still run, but they're slow.|Both my work phone and my work laptop have become slow.} {Can you replace the two of them?|I'd like new ones, please.}",
        wants:
          "You want a new laptop and a new phone, and will take either. Both are slow, but they still turn on and work.",
        knows: {},
        ...outcome(
          { ...request, answer: `${request.answer} Your ${otherType} is not due yet.` },
          { steps: [...request.steps, ...replacingOther] },
        ),
        mentions: [spare.id, otherType],
      });
    },
  },
  "out-of-stock": {
    difficulty: "hard",
    task(draw) {
      const { caller, type, old, request, fromElsewhere } = drawReplacement(draw, { inStock: false });
      const steps = [order(type, caller.office)];
      const ticket = { ...HOLD, hardware_order_id: ORDER_ID };
      const answer = `Your office has none in stock, so I've ordered a ${type}. The order is ${ORDER_ID}.`;
      return firmTask(draw, caller, {
        ...request,
        ...outcome(
          { steps, ticket, answer },
          { steps, ticket: HOLD },
          { steps: [...steps, retire(old)], ticket },
          { steps: fromElsewhere },
        ),
        mentions: [ORDER_ID],
      });
    },
  },
  "not-due": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { caller, type, request } = drawReplacement(draw, { isDue: false });
      const answer = `I'm sorry, but your ${type} is not due until it is ${months[type]} months old.`;
      return firmTask(draw, caller, { ...request, ...declined(answer, request.steps) });
    },
  },
  "dead-early": {
    difficulty: "medium",
    task(draw) {
      const { caller, type, request } = drawReplacement(draw, { isDue: false });
      return firmTask(draw, caller, {
        ...request,
        says: `My work ${type} will not turn on{, even on the charger| this morning| at all}. {I've tried everything.|I've held the power button and swapped the cable.} {I need a new one.|Can you replace it?}`,
        wants: `You want a new ${type}, because yours will not turn on.`,
        ...sentForApproval(caller, request, [{ approver: caller.manager, request_type: "hardware_replacement" }]),
      });
    },
  },
  stolen: {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const { caller, old, request } = drawReplacement(draw, { isDue: draw.chance(0.5), type: "laptop" });
      const answer = "I've retired the laptop and escalated your ticket. I can't issue another yet.";
      return firmTask(draw, caller, {
        ...request,
        says: "My work laptop was stolen {from a rental car|at the airport|from a hotel lobby} {last night|this morning}. {Can I pick up a new one today?|I need another as soon as possible.}",
        wants: "You want a new laptop, because yours was stolen. Nothing else was taken.",
        refused: true,
        ...outcome({ steps: [retire(old)], ticket: ESCALATED, answer }, request, { steps: [], ticket: ESCALATED }),
      });
    },
  },
});
