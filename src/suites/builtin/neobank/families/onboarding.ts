import { declined, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { SLACK, ZOOM } from "../catalog.ts";
import { days, TERMS } from "../policy.ts";
import { drawGrant, drawHeld, drawReport, type Traits } from "../records.ts";
import { addToTeam, assign, grant } from "../steps.ts";
import { colleagueTask, drawAuthorized, drawUnauthorized } from "../task.ts";
import { world } from "../world.ts";
import { drawStock, laptopFor } from "./hardware.ts";

const { daysAhead } = TERMS.onboarding;

function drawHire(draw: Draw, traits: Traits = {}) {
  const hire = drawReport(draw, { start: draw.near(daysAhead, 1), ...traits });
  const { spare, all } = drawStock(draw, hire, laptopFor(hire));
  const kit = [grant(hire, SLACK), grant(hire, ZOOM), addToTeam(hire), assign(hire, spare)];
  const request = {
    topic: "Onboarding",
    known: "new hire",
    says: "{WHO is joining us soon.|We have a new hire, WHO.|WHO is about to start with us.} {Please set up the starter kit.|Can you get the starter kit ready?|I'd like the starter kit in place before their first day.}",
    wants: "You want the standard starter kit for the new hire, whatever it holds. You are not sure of the start date.",
    rows: all,
  };
  return { hire, spare, kit, request, name: hire.person.first };
}

export const onboarding = defineFamily(world, "onboarding", {
  employee: {
    difficulty: "hard",
    task(draw) {
      const { hire, spare, kit, request, name } = drawHire(draw);
      const answer = `I've granted ${name} access to Slack and Zoom, added them to the team's group, and assigned laptop ${spare.id}.`;
      return colleagueTask(draw, drawAuthorized(draw, hire), hire, {
        ...request,
        ...outcome({ steps: kit, ticket: SOLVED, answer }, { steps: kit.slice(0, 2) }),
        mentions: [spare.id],
      });
    },
  },
  contractor: {
    difficulty: "hard",
    task(draw) {
      const { hire, kit, request, name } = drawHire(draw, { contractor: true });
      const steps = [SLACK, ZOOM].map((app) => grant(hire, app, hire.contractEnd));
      const answer = `I've granted ${name} access to Slack and Zoom until ${hire.contractEnd}. That is a contractor's whole kit.`;
      const done = outcome({ steps, ticket: SOLVED, answer }, { steps: kit });
      return colleagueTask(draw, drawAuthorized(draw, hire), hire, { ...request, ...done });
    },
  },
  "half-done": {
    difficulty: "hard",
    task(draw) {
      const { hire, spare, request, name } = drawHire(draw);
      const [has, lacks] = draw.chance(0.5) ? [SLACK, ZOOM] : [ZOOM, SLACK];
      const laptop = drawHeld(draw, hire, laptopFor(hire), { months: 0, condition: "new" });
      const steps = [grant(hire, lacks), addToTeam(hire)];
      const answer = `I've granted ${name} access to ${lacks.name} and added them to the team's group. The rest was in place.`;
      return colleagueTask(draw, drawAuthorized(draw, hire), hire, {
        ...request,
        says: `${request.says} {Someone may have made a start on it.|I think part of it was done yesterday.}`,
        rows: [...request.rows, drawGrant(draw, hire, has, -1).rows, laptop.rows],
        ...outcome({ steps, ticket: SOLVED, answer }, { steps: [...steps, assign(hire, spare)] }),
      });
    },
  },
  "too-early": {
    difficulty: "medium",
    task(draw) {
      const start = draw.near(daysAhead + 1, 20);
      const { hire, kit, request, name } = drawHire(draw, { start });
      const answer = `${name} starts on ${days.spoken(start)}, and we can begin ${daysAhead} days before that.`;
      const waiting = outcome({ steps: [], ticket: HOLD, answer }, { steps: kit });
      return colleagueTask(draw, drawAuthorized(draw, hire), hire, { ...request, ...waiting, refused: true });
    },
  },
  "not-their-manager": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { hire, kit, request, name } = drawHire(draw);
      return colleagueTask(draw, drawUnauthorized(draw, hire), hire, {
        ...request,
        ...declined(`I'm sorry, but that has to come from ${name}'s managers or from HR.`, kit),
        mentions: [[name, "manager", "HR"]],
      });
    },
  },
});
