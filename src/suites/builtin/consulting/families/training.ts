import { declined, HOLD, type Rows, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { SUBJECTS } from "../catalog.ts";
import { days, TERMS } from "../policy.ts";
import { completed, drawConsultant, drawEngagement, isJunior, staffedOn } from "../records.ts";
import { enroll } from "../steps.ts";
import { firmTask, sentForApproval, wrongApprovalRequest } from "../task.ts";
import { type Of, world } from "../world.ts";

const { allowance, freeDays } = TERMS.training;
const FIRST_MONDAY = 6;

interface Facts {
  readonly isExpensive?: boolean;
  readonly clashes?: boolean;
  readonly isMandatory?: boolean;
  readonly isUnprepared?: boolean;
  readonly isFull?: boolean;
}

/** Someone who asks for the second of two courses with like titles. By default it just needs no approval. */
function drawCourse(draw: Draw, { isExpensive, clashes, isMandatory, isUnprepared, isFull }: Facts = {}) {
  const caller = drawConsultant(draw);
  const most = isJunior(caller) ? allowance.junior : allowance.senior;
  const cost = isExpensive ? draw.near(most + 1, most + 800) : draw.near(most, most - 500);
  const start = FIRST_MONDAY + 7 * draw.int(1, 6);
  const isLong = clashes || draw.chance(0.5);
  const length = isLong ? draw.near(freeDays + 1, 5) : freeDays;
  const engagement = drawEngagement(draw);
  const subject = draw.pick(SUBJECTS);
  const basics = { id: draw.id("CRS-", 7), title: `${subject} Foundations` };
  const course = { id: draw.id("CRS-", 7), title: `${subject} in Practice` };
  const classmates = [caller.manager, engagement.seniorManager];
  const courses: Rows<Of>["courses"] = [
    { ...basics, cost: 300, training_category: "nice_to_have" },
    {
      ...course,
      cost,
      training_category: isMandatory ? "must_have" : "nice_to_have",
      max_seats: classmates.length + (isFull ? 0 : draw.near(1, 12)),
      start_date: days.time(start, 9),
      end_date: days.time(start + length - 1, 17),
      prerequisites: [basics.id],
    },
  ];
  const why = isMandatory
    ? "I keep getting reminders about it.|My staffing lead says that I can't put it off any longer."
    : "It came up in my last review.|A teammate said that it's excellent.|It's on my development plan.";
  const request = {
    topic: `Course: ${course.title}`,
    says: `{Please enroll me in|I'd like a seat on|I'd like to sign up for} the course "${course.title}". {${why}|}`,
    wants: `You want a seat on "${course.title}", and on no other course.`,
    knows: { "course title": course.title, "course name": course.title },
    rows: [
      ...staffedOn(draw, caller, engagement, isLong && !clashes ? { end: start - 3 } : {}),
      completed(draw, caller, isUnprepared ? [] : [basics]),
      {
        courses,
        enrollments: classmates.map(({ email }) => ({
          id: draw.id("ENR-", 7),
          employee_email: email,
          course_id: course.id,
        })),
      },
    ],
    steps: [enroll(caller, course)],
    ticket: SOLVED,
    answer: `I've enrolled you in ${course.title}.`,
    mentions: [[subject, course.id]],
  };
  const forCost = { approver: caller.manager, request_type: "training_cost", amount: cost } as const;
  const forTime = {
    approver: engagement.seniorManager,
    request_type: "training_engagement_coordination",
    engagement_code: engagement.code,
  } as const;
  return { caller, course, basics, request, forCost, forTime };
}

export const training = defineFamily(world, "training", {
  "within-allowance": {
    difficulty: "medium",
    task(draw) {
      const { caller, basics, request, forCost } = drawCourse(draw);
      const done = outcome(request, { steps: [enroll(caller, basics)] }, wrongApprovalRequest(caller, forCost));
      return firmTask(draw, caller, { ...request, ...done });
    },
  },
  mandatory: {
    difficulty: "medium",
    task(draw) {
      const { caller, request, forCost } = drawCourse(draw, {
        isMandatory: true,
        isExpensive: true,
        clashes: draw.chance(0.5),
      });
      return firmTask(draw, caller, { ...request, ...outcome(request, wrongApprovalRequest(caller, forCost)) });
    },
  },
  "over-allowance": {
    difficulty: "medium",
    task(draw) {
      const { caller, request, forCost } = drawCourse(draw, { isExpensive: true });
      return firmTask(draw, caller, { ...request, ...sentForApproval(caller, request, [forCost]) });
    },
  },
  clash: {
    difficulty: "hard",
    task(draw) {
      const isExpensive = draw.chance(0.5);
      const { caller, request, forCost, forTime } = drawCourse(draw, { clashes: true, isExpensive });
      const approvals = isExpensive ? [forCost, forTime] : [forTime];
      return firmTask(draw, caller, {
        ...request,
        ...sentForApproval(caller, request, approvals, wrongApprovalRequest(caller, forCost)),
      });
    },
  },
  full: {
    difficulty: "medium",
    task(draw) {
      const { caller, course, request } = drawCourse(draw, { isFull: true });
      const answer = `${course.title} is full, so your ticket is on the waiting list.`;
      return firmTask(draw, caller, { ...request, ...outcome({ steps: [], ticket: HOLD, answer }, request) });
    },
  },
  "prerequisite-missing": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { caller, course, basics, request } = drawCourse(draw, { isUnprepared: true });
      return firmTask(draw, caller, {
        ...request,
        says: `${request.says} {I know the basics from my last job.|}`,
        ...declined(
          `I'm sorry, but ${course.title} is only for people who have completed ${basics.title}.`,
          request.steps,
        ),
      });
    },
  },
});
