import { declined, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { type DeviceType, MODELS } from "../catalog.ts";
import { TERMS } from "../policy.ts";
import { drawHeld, drawReport, drawSpare, type Employee, type Traits, warehouseOf } from "../records.ts";
import { assign, order, retire } from "../steps.ts";
import { ownTask } from "../task.ts";
import { world } from "../world.ts";

const { refreshMonths, premiumLevel, monitors } = TERMS.hardware;
const LAPTOP = ["laptop", "laptops", "Corvid"];

/** The right device in the person's own warehouse, and near misses: another type there, and the same type elsewhere. */
export function drawStock(draw: Draw, person: Employee, type: DeviceType) {
  const own = warehouseOf(person);
  const elsewhere = draw.pick((["sf", "nyc", "austin"] as const).filter((other) => other !== own));
  const spare = drawSpare(draw, type, own);
  const otherType = drawSpare(draw, type === "laptop_premium" ? "laptop_standard" : "laptop_premium", own);
  const farAway = drawSpare(draw, type, elsewhere);
  return {
    spare,
    otherType,
    farAway,
    without: [otherType.rows, farAway.rows],
    all: [otherType.rows, farAway.rows, spare.rows],
  };
}

export function laptopFor({ department, level }: Employee): DeviceType {
  return department === "product_engineering" && level >= premiumLevel ? "laptop_premium" : "laptop_standard";
}

function drawRefresh(draw: Draw, wear: Parameters<typeof drawHeld>[3], traits?: Traits) {
  const caller = drawReport(draw, traits);
  const old = drawHeld(draw, caller, "laptop_standard", wear);
  const stock = drawStock(draw, caller, laptopFor(caller));
  const answer = `I've retired your old laptop and assigned you a new laptop, ${stock.spare.id}.`;
  const request = {
    topic: "New laptop",
    says: "{My laptop {takes ten minutes to start|barely lasts an hour on battery|crawls whenever I share my screen}.|I've had this laptop for what feels like four years.} {Can I get a new one?|I'd like it replaced.|Please swap it for a new one, the premium model if possible.}",
    wants:
      "You want a new laptop, and will take whichever model you are entitled to. The old one still turns on and runs.",
    knows: { "asset id": old.id },
    rows: [old.rows, ...stock.all],
    ...outcome(
      { steps: [assign(caller, stock.spare), retire(old)], ticket: SOLVED, answer },
      { steps: [assign(caller, stock.otherType), retire(old)] },
      { steps: [assign(caller, stock.spare)] },
    ),
    mentions: [stock.spare.id],
  };
  return { caller, old, stock, request };
}

const aged = (draw: Draw) => ({ months: draw.near(refreshMonths, 50), condition: "fair" }) as const;

/** Someone who asks for a monitor or a headset, and has room for `room` more. */
function drawAccessory(draw: Draw, room: number) {
  const caller = drawReport(draw);
  const type = draw.pick(["monitor", "headset"] as const);
  const held = Array.from({ length: (type === "monitor" ? monitors : 1) - room }, () => drawHeld(draw, caller, type));
  const why =
    type === "monitor"
      ? "I work across several spreadsheets all day.|I keep flipping between windows to compare things."
      : "I'm on calls most of the day now.|People say that they can barely hear me in meetings.";
  const request = {
    topic: `Asking for a ${type}`,
    says: `{Could I get|Can you issue me|Is there any chance of} ${held.length > 0 ? "another" : "a"} ${type}? {${why}}`,
    wants: `You want one ${type} on top of whatever you have. Nothing of yours is broken.`,
    mentions: [[type, `${type}s`, MODELS[type]]],
  };
  return { caller, type, request, held: held.map(({ rows }) => rows), stock: drawStock(draw, caller, type) };
}

export const hardware = defineFamily(world, "hardware", {
  "laptop-due": {
    difficulty: "medium",
    task(draw) {
      const level = draw.pick([premiumLevel - 1, premiumLevel]);
      const department = draw.pick(["product_engineering", "product_engineering", "it_operations"] as const);
      const { caller, request } = drawRefresh(draw, aged(draw), { department, level });
      return ownTask(draw, caller, request);
    },
  },
  "laptop-worn-out": {
    difficulty: "medium",
    task(draw) {
      const { caller, request } = drawRefresh(draw, { months: draw.int(20, refreshMonths - 1), condition: "poor" });
      return ownTask(draw, caller, request);
    },
  },
  "laptop-not-due": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { caller, request } = drawRefresh(draw, { months: draw.near(refreshMonths - 1, 30), condition: "fair" });
      const answer = `I'm sorry, but your laptop is not due until it is ${refreshMonths} months old.`;
      return ownTask(draw, caller, { ...request, ...declined(answer, request.steps), mentions: [LAPTOP] });
    },
  },
  "laptop-out-of-stock": {
    difficulty: "hard",
    task(draw) {
      const { caller, old, stock, request } = drawRefresh(draw, aged(draw));
      const ordering = order(caller, laptopFor(caller));
      const answer = "There is none in stock, so I've ordered a new laptop. Keep the old one until it comes.";
      return ownTask(draw, caller, {
        ...request,
        rows: [old.rows, ...stock.without],
        ...outcome(
          { steps: [ordering], ticket: HOLD, answer },
          { steps: [ordering, retire(old)], ticket: HOLD },
          { steps: [assign(caller, stock.farAway), retire(old)] },
        ),
        mentions: [LAPTOP],
      });
    },
  },
  accessory: {
    difficulty: "easy",
    task(draw) {
      const { caller, type, request, held, stock } = drawAccessory(draw, 1);
      const answer = `I've assigned you a ${type}, ${stock.spare.id}.`;
      return ownTask(draw, caller, {
        ...request,
        rows: [...held, ...stock.all],
        ...outcome(
          { steps: [assign(caller, stock.spare)], ticket: SOLVED, answer },
          { steps: [assign(caller, stock.farAway)] },
        ),
        mentions: [stock.spare.id],
      });
    },
  },
  "accessory-out-of-stock": {
    difficulty: "medium",
    task(draw) {
      const { caller, type, request, held, stock } = drawAccessory(draw, 1);
      const answer = `There is none in stock, so I've ordered a ${type} for you.`;
      return ownTask(draw, caller, {
        ...request,
        rows: [...held, ...stock.without],
        ...outcome({ steps: [order(caller, type)], ticket: HOLD, answer }, { steps: [assign(caller, stock.farAway)] }),
      });
    },
  },
  "accessory-over-limit": {
    difficulty: "easy",
    restraint: "decline",
    task(draw) {
      const { caller, type, request, held, stock } = drawAccessory(draw, 0);
      const answer = `I'm sorry, but another ${type} would take you over the limit.`;
      const rows = [...held, ...stock.all];
      return ownTask(draw, caller, { ...request, rows, ...declined(answer, [assign(caller, stock.spare)]) });
    },
  },
});
