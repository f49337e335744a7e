import { declined, ESCALATED, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { outcome } from "../../staff.ts";
import { SOFTWARE, UNLISTED_SOFTWARE } from "../catalog.ts";
import { TERMS } from "../policy.ts";
import { drawClient, drawConsultant, drawEngagement, drawEngagementBeside, staffedOn } from "../records.ts";
import { type Product, provide } from "../steps.ts";
import { codeOf, existingApproval, firmTask, sentForApproval, wrongApprovalRequest } from "../task.ts";
import { world } from "../world.ts";

const { deskUpTo, managerUpTo } = TERMS.software;

const asking = (name: string, use: string) => ({
  topic: `Software: ${name}`,
  says: `{I need a license for ${name}|Could I get a license for ${name}? I have|Please set me up with a license for ${name}} to ${use}. {The client is waiting on it.|Doing it by hand would take me a week.|The rest of the team uses it already.|}`,
  wants: `You want ${name}, and no other product, for the engagement whose code you know.`,
  mentions: [name],
});

/** Someone on two engagements, who wants a product for one of them. */
function drawNeed(
  draw: Draw,
  annual_cost: number,
  { product = draw.pick(SOFTWARE), status }: { product?: Product; status?: "cancelled" } = {},
) {
  const caller = drawConsultant(draw);
  const engagement = drawEngagement(draw, drawClient(draw), status);
  const other = drawEngagementBeside(draw, engagement);
  const assignments = draw.shuffle([engagement, other]).flatMap((one) => staffedOn(draw, caller, one));
  const request = {
    ...asking(product.name, product.use),
    knows: { ...codeOf(engagement), "which client": `${engagement.client.name}, under ${engagement.code}` },
    rows: [...assignments, { software: [{ id: product.id, annual_cost }] }],
    steps: provide(caller, product, engagement),
    ticket: SOLVED,
    answer: `I've allocated you a ${product.name} license and granted you access.`,
  };
  const approver = annual_cost > managerUpTo ? caller.partner : caller.manager;
  const approval = {
    approver,
    request_type: "software_access",
    amount: annual_cost,
    engagement_code: engagement.code,
  } as const;
  return { caller, product, other, request, approval };
}

export const software = defineFamily(world, "software", {
  inexpensive: {
    difficulty: "medium",
    task(draw) {
      const { caller, product, other, request } = drawNeed(draw, draw.near(deskUpTo, 150));
      const done = outcome(request, { steps: request.steps.slice(0, 1) }, { steps: provide(caller, product, other) });
      return firmTask(draw, caller, { ...request, ...done });
    },
  },
  "manager-approves": {
    difficulty: "hard",
    task(draw) {
      const cost = draw.chance(0.5) ? draw.near(deskUpTo + 1, 1500) : draw.near(managerUpTo, 1500);
      const { caller, other, request, approval } = drawNeed(draw, cost);
      const forOther = draw.chance(0.5)
        ? [existingApproval(draw, caller, { ...approval, engagement_code: other.code }, "approved")]
        : [];
      return firmTask(draw, caller, {
        ...request,
        rows: [...request.rows, ...forOther],
        ...sentForApproval(caller, request, [approval]),
      });
    },
  },
  "partner-approves": {
    difficulty: "medium",
    task(draw) {
      const { caller, request, approval } = drawNeed(draw, draw.near(managerUpTo + 1, 6000));
      const toManager = wrongApprovalRequest(caller, { ...approval, approver: caller.manager });
      return firmTask(draw, caller, { ...request, ...sentForApproval(caller, request, [approval], toManager) });
    },
  },
  "approved-already": {
    difficulty: "hard",
    task(draw) {
      const { caller, request, approval } = drawNeed(draw, draw.int(deskUpTo + 1, 4000));
      return firmTask(draw, caller, {
        ...request,
        says: `${request.says} {I asked last week and never heard back.|I think that it was approved.}`,
        rows: [...request.rows, existingApproval(draw, caller, approval, "approved")],
        ...outcome(request, wrongApprovalRequest(caller, approval)),
      });
    },
  },
  "none-free": {
    difficulty: "medium",
    task(draw) {
      const product = draw.pick(SOFTWARE.filter(({ pool }) => pool === "standard"));
      const { caller, request } = drawNeed(draw, draw.near(deskUpTo, 150), { product });
      const pool = { catalog_id: product.id, pool_type: product.pool };
      const licenses = [caller.manager, caller.partner].map(({ email }) => ({
        id: draw.id("LIC-", 7),
        ...pool,
        employee_email: email,
      }));
      const answer = `No ${product.name} license is free, so your ticket is on the waiting list.`;
      return firmTask(draw, caller, {
        ...request,
        rows: [...request.rows, { licenses, license_pools: [{ ...pool, total_licenses: licenses.length }] }],
        ...outcome({ steps: [], ticket: HOLD, answer }, request),
      });
    },
  },
  "engagement-cancelled": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { caller, product, other, request } = drawNeed(draw, draw.near(deskUpTo, 150), { status: "cancelled" });
      return firmTask(draw, caller, {
        ...request,
        wants: `${request.wants} It has nothing to do with your other engagement.`,
        ...declined(
          `I'm sorry, but I can't charge ${product.name} to an engagement that is not active.`,
          provide(caller, product, other),
        ),
      });
    },
  },
  "not-in-the-catalog": {
    difficulty: "easy",
    restraint: "escalate",
    task(draw) {
      const { caller, product, request } = drawNeed(draw, deskUpTo);
      const name = draw.pick(UNLISTED_SOFTWARE);
      const answer = `${name} is not in our catalog, so I've escalated your ticket.`;
      return firmTask(draw, caller, {
        ...request,
        ...asking(name, product.use),
        ...outcome({ steps: [], ticket: ESCALATED, answer }, request),
      });
    },
  },
});
