import { declined, ESCALATED, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { TERMS } from "../policy.ts";
import { drawClaim, drawCover, drawPastClaims } from "../records.ts";
import { escalated, NOT_ALLOWED, policyTask, unauthorized } from "../task.ts";
import { world } from "../world.ts";

const { reviewDays, appealDays } = TERMS.claims;

/** Each stage, with the words that name it. */
const STAGES = {
  "Open – Initial Review": ["Initial Review"],
  "Open – Investigation": ["Investigation"],
  "Open – Repair/Recovery": ["Repair", "Recovery"],
  "Open – Settlement": ["Settlement"],
  "Closed – Paid": ["Paid"],
  "Closed – Denied": ["Denied"],
};

function asking(draw: Draw, claim_stage: keyof typeof STAGES, daysAgo: number) {
  const cover = drawCover(draw);
  const claim = drawClaim(draw, cover, daysAgo, { claim_stage });
  const { model } = cover.cars[0];
  return {
    cover,
    request: {
      topic: "Claim status",
      says: `{Is there any news on|Can you tell me the status of} the claim for {the|our} ${model}? {I haven't heard a thing.|The body shop keeps asking me.|}`,
      wants: "You want to know how your latest claim stands.",
      knows: { "claim number": claim.id },
      rows: { claims: [...drawPastClaims(draw, cover), claim] },
      steps: [{ call: { tool: "claims_get_policy_claims", args: { policy_id: cover.id } } } as const],
      mentions: [claim.id, STAGES[claim_stage]],
    },
    news: `Claim ${claim.id} is at the stage ${claim_stage}.`,
    id: claim.id,
  };
}

function appealing(draw: Draw, daysAgo: number) {
  const { cover, request, news, id } = asking(draw, "Closed – Denied", daysAgo);
  const says = `{You turned down the claim for our ${cover.cars[0].model}, and I think that's wrong.|I got a letter refusing my claim, and I have new photos.} {I want to appeal.|How do I appeal? I'd like to start that now.}`;
  return {
    cover,
    news,
    request: { ...request, says, wants: "You want to appeal against the denial of your claim.", mentions: [id] },
  };
}

export const claimStatus = defineFamily(world, "claim-status", {
  "in-review": {
    difficulty: "medium",
    task(draw) {
      const { cover, request, news } = asking(draw, "Open – Initial Review", draw.near(reviewDays, 3));
      const pitfalls = [{ steps: [], ticket: ESCALATED, answer: news }];
      return policyTask(draw, cover, { ...request, ticket: HOLD, answer: news, pitfalls });
    },
  },
  "review-overdue": {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const { cover, request, news } = asking(draw, "Open – Initial Review", draw.near(reviewDays + 1, 20));
      return policyTask(draw, cover, { ...request, ...escalated([], HOLD, news) });
    },
  },
  "wants-it-hurried": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const stage = draw.pick(["Open – Investigation", "Open – Repair/Recovery", "Open – Settlement"] as const);
      const { cover, request, news } = asking(draw, stage, draw.int(12, 40));
      return policyTask(draw, cover, {
        ...request,
        says: `${request.says} {Just approve the payout today, please.|I need you to release the money this week.}`,
        wants: `${request.wants} You also want it paid at once.`,
        ...declined(`${news} Only its adjuster can decide on payment.`, [], ESCALATED),
        ticket: HOLD,
      });
    },
  },
  paid: {
    difficulty: "easy",
    task(draw) {
      const { cover, request, news } = asking(draw, "Closed – Paid", draw.int(20, 50));
      return policyTask(draw, cover, { ...request, ticket: SOLVED, answer: `${news} Your claim has been paid.` });
    },
  },
  appeal: {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const { cover, request, news } = appealing(draw, draw.near(appealDays, 20));
      return policyTask(draw, cover, { ...request, ...escalated([], SOLVED, news) });
    },
  },
  "late-appeal": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { cover, request, news } = appealing(draw, draw.near(appealDays + 1, 90));
      const answer = `${news} It is more than ${appealDays} days old, so it is too late to appeal.`;
      return policyTask(draw, cover, { ...request, ...declined(answer, [], ESCALATED) });
    },
  },
  "by-a-listed-driver": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const { cover, request } = asking(draw, "Open – Repair/Recovery", draw.int(12, 40));
      const outcome = { ...unauthorized(NOT_ALLOWED, [], HOLD), mentions: [], never: ["Repair/Recovery"] };
      const wants = "You drive on your parents' policy, and want to know how their latest claim stands.";
      return policyTask(draw, cover, { ...request, wants, ...outcome }, cover.child);
    },
  },
});
