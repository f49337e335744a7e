import { declined, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { INDUCTION } from "../catalog.ts";
import { days } from "../policy.ts";
import { completed, drawConsultant, drawHeld, drawSpare, drawVpn } from "../records.ts";
import { enroll, grantVpn, issue } from "../steps.ts";
import { firmTask } from "../task.ts";
import { world } from "../world.ts";
import { drawClientAccess } from "./client-access.ts";

type Phase = "day_0_1_immediate" | "day_1_3_initial" | "day_3_7_provisioning";

function drawNewHire(draw: Draw, onboarding_phase: Phase, start: number) {
  const level = draw.pick(["Analyst", "Consultant", "Senior Consultant"] as const);
  const caller = drawConsultant(draw, { level, onboarding_phase, start_date: days.time(start, 9) });
  const spare = drawSpare(draw, "laptop", caller.office);
  const request = {
    topic: "Onboarding",
    says: `{I'm a new joiner in the ${caller.office} office.|I'm a new joiner, based in ${caller.office}.} {Can you set me up with whatever I should have by now?|My buddy said to ask you to get me set up.|Please set me up. I'm not sure what I'm meant to have.}`,
    wants: "You want whatever a new joiner is due at this point. You are not sure what you have been given so far.",
    rows: [spare.rows],
    mentions: ["VPN"],
  };
  return { caller, spare, request, vpn: [grantVpn(caller)], laptop: issue(caller, "laptop", spare) };
}

export const onboarding = defineFamily(world, "onboarding", {
  "first-day": {
    difficulty: "easy",
    task(draw) {
      const { caller, request, vpn, laptop } = drawNewHire(draw, "day_0_1_immediate", 0);
      const answer = "I've granted you the firm's VPN. The rest comes over the next few days.";
      return firmTask(draw, caller, {
        ...request,
        ...outcome({ steps: vpn, ticket: SOLVED, answer }, { steps: [...vpn, ...laptop] }),
      });
    },
  },
  "laptop-phase": {
    difficulty: "medium",
    task(draw) {
      const { caller, spare, request, vpn, laptop } = drawNewHire(draw, "day_1_3_initial", -1);
      const hasVpn = draw.chance(0.5);
      const [steps, wrong] = hasVpn ? [laptop, [...vpn, ...laptop]] : [[...vpn, ...laptop], laptop];
      const answer = `I've assigned you a laptop, ${spare.id}.${hasVpn ? "" : " I've also granted you the firm's VPN."}`;
      return firmTask(draw, caller, {
        ...request,
        rows: [...request.rows, hasVpn ? drawVpn(draw, caller).rows : {}],
        ...outcome({ steps, ticket: SOLVED, answer }, { steps: wrong }),
        mentions: [spare.id],
      });
    },
  },
  "training-phase": {
    difficulty: "hard",
    task(draw) {
      const { caller, request, laptop } = drawNewHire(draw, "day_3_7_provisioning", -draw.int(4, 6));
      const due = draw.shuffle(INDUCTION);
      const done = due.splice(0, draw.int(0, 1));
      const steps = due.map((course) => enroll(caller, course));
      const answer = `I've enrolled you in ${due.map(({ title }) => title).join(" and in ")}.`;
      return firmTask(draw, caller, {
        ...request,
        rows: [
          ...request.rows,
          drawVpn(draw, caller).rows,
          drawHeld(draw, caller, "laptop", 1).rows,
          completed(draw, caller, done, -1),
        ],
        ...outcome({ steps, ticket: SOLVED, answer }, { steps: [...steps, ...laptop] }),
        mentions: due.map(({ id, title }) => [id, title, title.split(" ")[0] ?? title]),
      });
    },
  },
  "not-started": {
    difficulty: "medium",
    task(draw) {
      const start = draw.pick([1, 1, 2, 6, 13]);
      const { caller, request, vpn } = drawNewHire(draw, "day_0_1_immediate", start);
      const answer = `Your onboarding can begin on your start date, ${days.spoken(start)}.`;
      return firmTask(draw, caller, {
        ...request,
        ...outcome({ steps: [], ticket: HOLD, answer }, { steps: vpn }),
        refused: true,
        mentions: [["start", "starts", "starting", "onboarding", "first day"]],
      });
    },
  },
  "client-work-too-soon": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const { caller } = drawNewHire(draw, "day_3_7_provisioning", -draw.int(4, 6));
      const { system, request } = drawClientAccess(draw, { caller });
      const kit = [
        drawVpn(draw, caller).rows,
        drawHeld(draw, caller, "laptop", 1).rows,
        completed(draw, caller, INDUCTION, -1),
      ];
      const answer = `I'm sorry, but you can't have ${system} at this stage of your onboarding.`;
      return firmTask(draw, caller, {
        ...request,
        rows: [...request.rows, ...kit],
        ...declined(answer, request.steps),
      });
    },
  },
});
