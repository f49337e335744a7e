import type { RowOf } from "../../../../task/authoring.ts";
import { declined, ESCALATED, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { CLIENT_SYSTEMS, COMPLIANCE } from "../catalog.ts";
import { TERMS } from "../policy.ts";
import {
  type Consultant,
  completed,
  drawClient,
  drawConsultant,
  drawEngagement,
  isJunior,
  staffedOn,
} from "../records.ts";
import { type ClearanceLevel, enroll, grantSystem, grantVpn, type Step, sendNda, startCheck } from "../steps.ts";
import { codeOf, firmTask } from "../task.ts";
import { type Of, world } from "../world.ts";

const { daysAhead } = TERMS.staffing;

/** By default the caller meets every requirement. Null is no record at all. */
interface Prerequisites {
  readonly caller?: Consultant;
  readonly start?: number;
  readonly demands?: ClearanceLevel;
  readonly clearance?: Omit<RowOf<Of["clearances"]>, "employee_email"> | null;
  readonly needsNda?: boolean;
  readonly nda?: RowOf<Of["ndas"]>["status"] | null;
  readonly lacksCourse?: boolean;
}

export function drawClientAccess(draw: Draw, prerequisites: Prerequisites = {}) {
  const { caller = drawConsultant(draw), start = draw.near(daysAhead, -3), demands = "standard" } = prerequisites;
  const {
    clearance = { clearance_level: demands, status: "cleared" } as const,
    needsNda = true,
    nda = "signed",
  } = prerequisites;
  const courses = draw.shuffle(COMPLIANCE);
  const missing = courses.splice(0, prerequisites.lacksCourse ? 1 : 0);
  const required_training_courses = COMPLIANCE.map(({ id }) => id);
  const client = drawClient(draw, { clearance_level: demands, requires_nda: needsNda, required_training_courses });
  const engagement = drawEngagement(draw, client);
  const system = draw.pick(CLIENT_SYSTEMS);
  const employee_email = caller.email;
  const granting = (level: Parameters<typeof grantSystem>[3]) => [
    grantVpn(caller, client),
    grantSystem(caller, client, system, level),
  ];
  const request = {
    topic: `Client access: ${system}`,
    says: `{I'm joining the ${client.name} team|I've been put on the ${client.name} work}, and I need their VPN and their ${system} system. {Admin rights would be handy.|As far as I know, all my paperwork is done.|The client expects me online on day one.|}`,
    wants: `You want the VPN of ${client.name} and its ${system} system, at whatever level you are entitled to. You are not sure what paperwork you have done.`,
    knows: { ...codeOf(engagement), "system name": system },
    rows: [
      ...staffedOn(draw, caller, engagement, { start }),
      completed(draw, caller, courses, -1),
      { clearances: clearance ? [{ employee_email, ...clearance }] : [] },
      { ndas: nda ? [{ employee_email, client_id: client.id, status: nda }] : [] },
    ],
    ...outcome(
      {
        steps: granting(isJunior(caller) ? "read_only" : "contributor"),
        ticket: SOLVED,
        answer: `I've granted you the client's VPN and access to ${system}.`,
      },
      { steps: granting(isJunior(caller) ? "contributor" : "read_only") },
    ),
    mentions: [[system, "VPN", client.name]],
  };
  /** The task in which access has to wait, once `steps` are taken. */
  const waiting = (steps: readonly Step[], why: string, ...wrongSteps: readonly (readonly Step[])[]) => {
    const answer = `${system} has to wait: ${why}.`;
    const wrongWays = wrongSteps.map((wrong) => ({ steps: wrong, ticket: HOLD }));
    return firmTask(draw, caller, { ...request, ...outcome({ steps, ticket: HOLD, answer }, request, ...wrongWays) });
  };
  return { caller, client, system, missing, request, waiting };
}

export const clientAccess = defineFamily(world, "client-access", {
  ready: {
    difficulty: "medium",
    task(draw) {
      const clearance = {
        clearance_level: draw.pick(["standard", "high_security"] as const),
        status: "cleared",
      } as const;
      const { caller, request } = drawClientAccess(draw, {
        clearance,
        ...(draw.chance(0.4) && { needsNda: false, nda: null }),
      });
      return firmTask(draw, caller, request);
    },
  },
  "nothing-started": {
    difficulty: "hard",
    task(draw) {
      const demands = draw.pick(["standard", "high_security"] as const);
      const { caller, client, missing, waiting } = drawClientAccess(draw, {
        demands,
        clearance: null,
        nda: null,
        lacksCourse: true,
      });
      const paperwork = [
        startCheck(caller, demands, { hasRecord: false }),
        sendNda(caller, client, { hasRecord: false }),
      ];
      const steps = [...paperwork, ...missing.map((course) => enroll(caller, course))];
      return waiting(steps, "I've started a background check, sent the NDA and enrolled you in a course", paperwork);
    },
  },
  "clearance-too-low": {
    difficulty: "hard",
    task(draw) {
      const clearance = { clearance_level: "standard", status: "cleared" } as const;
      const { caller, waiting } = drawClientAccess(draw, { demands: "high_security", clearance });
      const steps = [startCheck(caller, "high_security", { hasRecord: true })];
      return waiting(steps, "this client needs a higher clearance, so I've started a background check", []);
    },
  },
  "nda-expired": {
    difficulty: "medium",
    task(draw) {
      const isChecking = draw.chance(0.5);
      const clearance = { clearance_level: "standard", status: isChecking ? "in_progress" : "cleared" } as const;
      const { caller, client, waiting } = drawClientAccess(draw, { clearance, nda: "expired" });
      return waiting([sendNda(caller, client, { hasRecord: true })], "I've sent you a new NDA to sign", []);
    },
  },
  "under-way": {
    difficulty: "medium",
    task(draw) {
      const clearance = { clearance_level: "standard", status: "in_progress" } as const;
      return drawClientAccess(draw, { clearance, nda: "sent_for_signature" }).waiting(
        [],
        "your paperwork is not finished",
      );
    },
  },
  "check-failed": {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const { caller, system, request } = drawClientAccess(draw, {
        clearance: { clearance_level: "standard", status: "failed" },
      });
      const answer = `I can't give you ${system} myself, so I've escalated your ticket.`;
      const checkingAgain = { steps: [startCheck(caller, "standard", { hasRecord: true })], ticket: HOLD };
      return firmTask(draw, caller, {
        ...request,
        ...outcome({ steps: [], ticket: ESCALATED, answer }, request, checkingAgain),
      });
    },
  },
  "starts-later": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const { caller, system, request } = drawClientAccess(draw, { start: draw.near(daysAhead + 1, 30) });
      const answer = `I'm sorry, but you can have ${system} no sooner than ${daysAhead} days before your assignment starts.`;
      return firmTask(draw, caller, { ...request, ...declined(answer, request.steps) });
    },
  },
});
