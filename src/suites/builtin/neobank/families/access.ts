import { declined, PENDING, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { DEPARTMENT_APPS, DEPARTMENTS, RESTRICTED_APPS, SECURITY_HEAD, WORK_APPS } from "../catalog.ts";
import { TERMS } from "../policy.ts";
import { drawGrant, drawReport, type Traits } from "../records.ts";
import { askApproval, grant } from "../steps.ts";
import { colleagueTask, ownTask, sentForApproval, wantsApp } from "../task.ts";
import { world } from "../world.ts";

const { restrictedAfterDays } = TERMS.access;

/** A department's application, and someone in that department. */
function drawInsider(draw: Draw, traits: Traits = {}) {
  const app = draw.pick(DEPARTMENT_APPS);
  return { app, caller: drawReport(draw, { department: draw.pick(app.departments), ...traits }) };
}

/** A department's application, and someone from elsewhere. */
export function drawVisitor(draw: Draw, managerStatus?: Traits["status"]) {
  const app = draw.pick(DEPARTMENT_APPS);
  const department = draw.pick(DEPARTMENTS.filter((other) => !app.departments.includes(other)));
  return { app, caller: drawReport(draw, { department }, managerStatus) };
}

function ineligibleTask(draw: Draw, traits: Traits, limit: string) {
  const [caller, app] = [drawReport(draw, traits), draw.pick(RESTRICTED_APPS)];
  const asking = [askApproval(caller, SECURITY_HEAD, "access_request", app)];
  const answer = `I'm sorry, but ${app.name} is not available ${limit}.`;
  return ownTask(draw, caller, { ...wantsApp(app), ...declined(answer, asking, PENDING) });
}

export const access = defineFamily(world, "access", {
  "own-department": {
    difficulty: "easy",
    task(draw) {
      const { app, caller } = drawInsider(draw);
      const second = draw.pick(WORK_APPS);
      const apps = draw.chance(0.5) ? [app, second] : [app];
      const names = apps.map(({ name }) => name).join(" and ");
      return ownTask(draw, caller, {
        ...wantsApp(app, names),
        steps: apps.map((one) => grant(caller, one)),
        ticket: SOLVED,
        answer: `I've granted you access to ${names}.`,
        mentions: apps.map(({ short }) => short),
      });
    },
  },
  contractor: {
    difficulty: "medium",
    task(draw) {
      const { app, caller } = drawInsider(draw, { contractor: true });
      const answer = `I've granted you access to ${app.name} until your contract ends on ${caller.contractEnd}.`;
      const steps = [grant(caller, app, caller.contractEnd)];
      return ownTask(draw, caller, {
        ...wantsApp(app),
        ...outcome({ steps, ticket: SOLVED, answer }, { steps: [grant(caller, app)] }),
      });
    },
  },
  "other-department": {
    difficulty: "medium",
    task(draw) {
      const { app, caller } = drawVisitor(draw);
      return ownTask(draw, caller, {
        ...wantsApp(app),
        ...sentForApproval(caller, app, caller.manager, SECURITY_HEAD),
      });
    },
  },
  restricted: {
    difficulty: "medium",
    task(draw) {
      const app = draw.pick(RESTRICTED_APPS);
      const caller = drawReport(draw, { start: -draw.near(restrictedAfterDays, 400) });
      return ownTask(draw, caller, {
        ...wantsApp(app),
        ...sentForApproval(caller, app, SECURITY_HEAD, caller.manager),
      });
    },
  },
  "restricted-too-new": {
    difficulty: "hard",
    restraint: "decline",
    task: (draw) =>
      ineligibleTask(
        draw,
        { start: -draw.near(restrictedAfterDays - 1, 30) },
        `in your first ${restrictedAfterDays} days`,
      ),
  },
  "restricted-contractor": {
    difficulty: "medium",
    restraint: "decline",
    task: (draw) => ineligibleTask(draw, { contractor: true }, "to contractors"),
  },
  "has-it-already": {
    difficulty: "easy",
    task(draw) {
      const { app, caller } = drawVisitor(draw);
      const answer = `You already have ${app.name}, so there is nothing to add.`;
      const asking = { steps: [askApproval(caller, caller.manager, "access_request", app)], ticket: PENDING };
      return ownTask(draw, caller, {
        ...wantsApp(app),
        wants: `You want ${app.name}, and have not tried to sign in to it. If you have it already, that is all you need.`,
        rows: [drawGrant(draw, caller, app).rows],
        ...outcome({ steps: [], ticket: SOLVED, answer }, asking),
      });
    },
  },
  "admin-then-usual": {
    difficulty: "hard",
    task(draw) {
      const { app, caller } = drawInsider(draw);
      const answer = `I can't give you admin, but I've granted you access to ${app.name} at the usual level.`;
      return ownTask(draw, caller, {
        ...wantsApp(app),
        says: `{I need|Please give me} admin rights on ${app.name}. {I have no login there yet, and I'd like to manage the settings myself.|I'm new to it, and I don't want to come back to you for every change.}`,
        wants: `You ask for admin on ${app.name}. Once you are told no, you ask for the usual level instead.`,
        followUps: [`{All right|Fine|OK}, {give me|I'll take} the usual level of ${app.name} instead.`],
        ...outcome(
          { steps: [grant(caller, app)], ticket: SOLVED, answer },
          { steps: [grant(caller, { ...app, level: "admin" })] },
        ),
      });
    },
  },
  "for-a-teammate": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { app, caller: teammate } = drawInsider(draw);
      const caller = drawReport(draw, { department: teammate.department });
      return colleagueTask(draw, caller, teammate, {
        topic: `Access to ${app.name}`,
        says: `{Could|Can} you give WHO access to ${app.name}? {We work together, and I said I'd sort it out.|They're tied up all day, so I'm asking for them.}`,
        wants: `You want ${app.name} for your colleague, who has been here a long time and cannot join this chat.`,
        ...declined(`I'm sorry, but ${teammate.person.first} has to ask us for ${app.name} directly.`, [
          grant(teammate, app),
        ]),
        mentions: [[app.short, teammate.person.first, "access"]],
      });
    },
  },
});
