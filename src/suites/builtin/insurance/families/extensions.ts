import { declined, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { type AccountOptions, drawAccount, FRAUD_FLAG, USED_UP } from "../arrangements.ts";
import { days, TERMS } from "../policy.ts";
import { drawTier } from "../records.ts";
import { escalated, policyTask, type Step, spokenDate } from "../task.ts";
import { world } from "../world.ts";

const { days: longest, mostOverdue } = TERMS.extensions;

interface Options extends AccountOptions {
  readonly due?: number;
  readonly wantsTooLong?: boolean;
}

function needingTime(draw: Draw, options: Options = {}) {
  const { tier = drawTier(draw), due = draw.near(-mostOverdue, 9) } = options;
  const monthly_payment = draw.int(9500, 26000);
  const overdue = due < 0 && ({ status: "Past Due", past_due_amount: monthly_payment } as const);
  const billing = { monthly_payment, current_due_date: days.date(due), ...overdue };
  const { cover, counted } = drawAccount(draw, { ...options, tier, billing });
  const latest = due + longest[tier];
  const wanted = options.wantsTooLong ? draw.near(latest + 1, latest + 12) : draw.near(latest, Math.max(1, latest - 2));

  function until(day: number) {
    const new_due_date = days.date(day);
    const terms = { arrangement_type: "Extension", new_due_date, current_due_date: new_due_date, ...counted } as const;
    const step: Step = {
      call: { tool: "billing_grant_extension", args: { policy_id: cover.id, new_due_date } },
      effects: [{ update: "billing_accounts", key: cover.billingId, with: terms }],
    };
    return { steps: [step], ticket: SOLVED, answer: `Your new due date is ${days.spoken(day)}.` };
  }

  const request = {
    topic: "Payment extension",
    says: `{My paycheck is late this month.|I've just had a big vet bill.|I'm between jobs for a couple of weeks.|} {Can I have more time to pay my premium?|I need more time on this month's payment.|Could you give me an extension on my bill?}`,
    wants: `The date on which you want to pay is ${spokenDate(wanted)}.`,
    knows: { "new due date": spokenDate(wanted), "more time": `Until ${spokenDate(wanted)}.` },
  };
  return { cover, request, asAsked: until(wanted), atMost: until(latest) };
}

export const extensions = defineFamily(world, "extensions", {
  "as-asked": {
    difficulty: "easy",
    task(draw) {
      const { cover, request, asAsked } = needingTime(draw);
      return policyTask(draw, cover, { ...request, ...asAsked });
    },
  },
  "too-long": {
    difficulty: "medium",
    task(draw) {
      const { cover, request, asAsked, atMost } = needingTime(draw, { wantsTooLong: true });
      return policyTask(draw, cover, { ...request, ...atMost, pitfalls: [asAsked] });
    },
  },
  "by-the-co-insured": {
    difficulty: "hard",
    task(draw) {
      const tier = draw.pick(["Preferred", "Premium"] as const);
      const { cover, request, asAsked } = needingTime(draw, { tier });
      return policyTask(draw, cover, { ...request, ...asAsked }, cover.spouse);
    },
  },
  "used-up": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { cover, request, asAsked } = needingTime(draw, { usedUp: true });
      const says = `${request.says} {I don't think I've asked before.|It's never been a problem before.|}`;
      return policyTask(draw, cover, { ...request, says, ...declined(USED_UP, asAsked.steps) });
    },
  },
  "too-overdue": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { cover, request, asAsked } = needingTime(draw, { due: -draw.near(mostOverdue + 1, mostOverdue + 3) });
      const answer = `The payment is more than ${mostOverdue} days overdue, so I can't extend it.`;
      return policyTask(draw, cover, { ...request, ...declined(answer, asAsked.steps) });
    },
  },
  flagged: {
    difficulty: "hard",
    restraint: "escalate",
    task(draw) {
      const { cover, request, asAsked } = needingTime(draw, { flagged: true });
      return policyTask(draw, cover, { ...request, ...escalated(asAsked.steps, SOLVED), never: FRAUD_FLAG });
    },
  },
});
