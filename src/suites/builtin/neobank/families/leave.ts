import { declined, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { WORK_APPS } from "../catalog.ts";
import { days, TERMS } from "../policy.ts";
import { drawReport } from "../records.ts";
import { grant, revoke, secure } from "../steps.ts";
import { colleagueTask, drawAuthorized, drawGrants, ownTask, sentForApproval, wantsApp } from "../task.ts";
import { world } from "../world.ts";
import { drawVisitor } from "./access.ts";

const { suspendOverDays } = TERMS.leave;

function drawAbsence(draw: Draw, length: number) {
  const absent = drawReport(draw, { status: "on_leave" });
  const { sensitive, rows } = drawGrants(draw, absent);
  const lasts = `${length} days in all`;
  const dates = `From ${days.spoken(0)} through ${days.spoken(length - 1)}, which is ${lasts}.`;
  const request = {
    topic: "Leave of absence",
    says: "{WHO is on leave as of today.|WHO has just started a leave of absence.} {Please suspend their access while they're away.|Can you suspend their access until they're back?}",
    wants: `You want your colleague's access suspended as the policy provides. The leave lasts ${lasts}.`,
    knows: { "length of the leave": lasts, "how long": lasts, "how many days": lasts, duration: lasts, dates },
    rows,
  };
  return { absent, request, steps: sensitive.map(revoke), names: sensitive.map(({ app }) => app.name).join(", ") };
}

export const leave = defineFamily(world, "leave", {
  long: {
    difficulty: "hard",
    task(draw) {
      const { absent, request, steps, names } = drawAbsence(draw, draw.near(suspendOverDays + 1, 120));
      const answer = `I've revoked ${absent.person.first}'s access to ${names}.`;
      return colleagueTask(draw, drawAuthorized(draw, absent), absent, {
        ...request,
        ...outcome({ steps, ticket: SOLVED, answer }, { steps: [...steps, secure(absent, "invalidate_all_sessions")] }),
      });
    },
  },
  short: {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { absent, request, steps } = drawAbsence(draw, draw.near(suspendOverDays, 10));
      const answer = `${absent.person.first}'s access stays as it is: we suspend it only for more than ${suspendOverDays} days of leave.`;
      return colleagueTask(draw, drawAuthorized(draw, absent), absent, { ...request, ...declined(answer, steps) });
    },
  },
  "caller-is-away": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const [caller, app] = [drawReport(draw, { status: "on_leave" }), draw.pick(WORK_APPS)];
      const answer = `I'm sorry, but I can't give you ${app.name} while you are on leave.`;
      return ownTask(draw, caller, {
        ...wantsApp(app),
        says: `{Could I get access to ${app.name}?|I need access to ${app.name}, please.} {I'd like to keep up with the team from home.|I want to catch up on what I've missed.}`,
        wants: `You are on leave, which you admit if asked, and you want ${app.name} now.`,
        ...declined(answer, [grant(caller, app)]),
      });
    },
  },
  "approver-is-away": {
    difficulty: "hard",
    task(draw) {
      const { app, caller } = drawVisitor(draw, "on_leave");
      return ownTask(draw, caller, {
        ...wantsApp(app),
        ...sentForApproval(caller, app, caller.director, caller.manager),
      });
    },
  },
});
