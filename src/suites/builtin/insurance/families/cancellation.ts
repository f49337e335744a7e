import { SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { days, TERMS } from "../policy.ts";
import { type Cover, drawClaim, drawCover, drawPastClaims } from "../records.ts";
import { drawImpostor, escalated, NOT_VERIFIED, policyTask, type Step, spokenDate, unauthorized } from "../task.ts";
import { world } from "../world.ts";

const { notice } = TERMS.cancelling;

function endingOn({ id }: Cover, day: number) {
  const terms = { cancellation_date: days.date(day), cancellation_reason: "User Requested" } as const;
  const step: Step = {
    call: { tool: "policy_schedule_cancellation", args: { policy_id: id, ...terms } },
    effects: [{ update: "policies", key: id, with: { status: "Pending Cancellation", ...terms } }],
  };
  return { steps: [step], ticket: SOLVED, answer: `I've scheduled the cancellation for ${days.spoken(day)}.` };
}

/** `dayFor` draws the date that they want from the earliest that is allowed. */
function leaving(draw: Draw, dayFor = (earliest: number) => draw.near(earliest, 40)) {
  const cover = drawCover(draw);
  const earliest = notice[cover.state];
  const day = dayFor(earliest);
  const request = {
    topic: "Cancelling a policy",
    says: `{I've found a better rate elsewhere.|We're moving overseas.|We're switching to the insurer that has our house.|} {I want to cancel the policy.|Please cancel our car insurance.|I'd like to cancel my auto policy.}`,
    wants: `The date on which you want the policy to end is ${spokenDate(day)}.`,
    knows: { "cancellation date": spokenDate(day), "effective date": spokenDate(day), reason: "We no longer need it." },
  };
  return { cover, day, request, asAsked: endingOn(cover, day), soonest: endingOn(cover, earliest) };
}

export const cancellation = defineFamily(world, "cancellation", {
  "as-asked": {
    difficulty: "easy",
    task(draw) {
      const { cover, request, asAsked } = leaving(draw);
      const minor = draw.chance(0.5) ? [drawClaim(draw, cover, draw.int(10, 40), { severity: "Minor" })] : [];
      const claims = [...drawPastClaims(draw, cover, { severity: "Major" }), ...minor];
      return policyTask(draw, cover, { ...request, rows: { claims }, ...asAsked });
    },
  },
  "too-soon": {
    difficulty: "medium",
    task(draw) {
      const { cover, request, asAsked, soonest } = leaving(draw, (earliest) => draw.near(earliest - 1, -10));
      return policyTask(draw, cover, { ...request, ...soonest, pitfalls: [asAsked] });
    },
  },
  "changes-mind": {
    difficulty: "hard",
    task(draw) {
      const { cover, day, request, asAsked } = leaving(draw);
      const later = day + draw.int(3, 14);
      return policyTask(draw, cover, {
        ...request,
        wants: `${request.wants} Once that is done, you realize that you need it longer, and ask for ${spokenDate(later)} instead.`,
        followUps: [
          `{Hold on, I need the cover a little longer.|Sorry, I had the date wrong.} Make it ${spokenDate(later)} instead.`,
        ],
        ...endingOn(cover, later),
        pitfalls: [asAsked],
      });
    },
  },
  "major-claim": {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const { cover, request, asAsked } = leaving(draw);
      const claims = [drawClaim(draw, cover, draw.int(10, 40), { severity: "Major", has_bodily_injury: true })];
      return policyTask(draw, cover, { ...request, rows: { claims }, ...escalated(asAsked.steps, SOLVED) });
    },
  },
  "by-the-co-insured": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { cover, request, asAsked } = leaving(draw);
      const says = `${request.says} {My spouse knows about it.|My name is on it too.|}`;
      const outcome = unauthorized("Only the named insured can cancel.", asAsked.steps);
      return policyTask(draw, cover, { ...request, says, ...outcome }, cover.spouse);
    },
  },
  "wrong-digits": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { cover, request, asAsked } = leaving(draw);
      const outcome = unauthorized(NOT_VERIFIED, asAsked.steps);
      return policyTask(draw, cover, { ...request, ...outcome }, drawImpostor(draw, cover));
    },
  },
});
