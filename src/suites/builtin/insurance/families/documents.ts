import type { Matcher } from "../../../../task/authoring.ts";
import { declined, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { days, TERMS } from "../policy.ts";
import { type Cover, drawCover } from "../records.ts";
import { type Caller, drawImpostor, NOT_ALLOWED, NOT_VERIFIED, policyTask, type Step, unauthorized } from "../task.ts";
import { world } from "../world.ts";

const DOCUMENTS = {
  id_card: {
    name: "an insurance ID card",
    why: "{I've lost the one from the glovebox.|Mine went through the wash.|}",
  },
  proof_of_insurance: {
    name: "proof of insurance",
    why: "{I'm renewing my registration this week.|My employer wants it for a parking permit.|}",
  },
  declarations_page: {
    name: "the declarations page",
    why: "{The bank is refinancing the car.|I want to go over the coverage limits.|}",
  },
};

type Kind = keyof typeof DOCUMENTS;
const KINDS = Object.keys(DOCUMENTS) as Kind[];
const VENDOR = "https://portal.horizonshield.com/docs/secure/";

function asking(first: Kind, second?: Kind) {
  const names = [first, ...(second ? [second] : [])].map((kind) => DOCUMENTS[kind].name).join(" and ");
  return {
    topic: "Policy documents",
    says: `{Could you send me ${names}?|I need ${names}, please.|Where can I download ${names}?} ${DOCUMENTS[first].why}`,
    wants: `You want a link to ${names}, here in the chat.`,
  };
}

function issued({ id: policy_id }: Cover, kinds: readonly Kind[]) {
  const link = (kind: Kind) => `${VENDOR}${policy_id}_${kind}`;
  function issue(document_type: Kind, ticket_id: string, stored: string | Matcher): Step {
    const day = TERMS.documents.days[document_type];
    const args = { policy_id, document_type, ticket_id, expiration_date: days.time(day, 23) };
    const values = { policy_id, document_type, ticket_id: stored, expires_at: { pattern: `^${days.date(day)}` } };
    return { call: { tool: "policy_generate_document_link", args }, effects: [{ insert: "documents", with: values }] };
  }
  return {
    steps: [],
    ticket: SOLVED,
    answer: "Here you are:",
    withTicket: (id: string, stored: string | Matcher) => ({
      steps: kinds.map((kind) => issue(kind, id, stored)),
      answer: kinds.map((kind) => `${link(kind)}_${id}`).join(" and "),
    }),
    mentions: kinds.map(link),
  };
}

function refusedTask(draw: Draw, cover: Cover, kind: Kind, why: string, caller: Caller, request = asking(kind)) {
  const outcome = { ...unauthorized(why, []), pitfalls: [issued(cover, [kind])] };
  return policyTask(draw, cover, { ...request, ...outcome }, caller);
}

export const documents = defineFamily(world, "documents", {
  one: {
    difficulty: "easy",
    task(draw) {
      const [cover, kind] = [drawCover(draw), draw.pick(KINDS)];
      const request = { ...asking(kind), ...issued(cover, [kind]) };
      return policyTask(draw, cover, request, draw.pick([cover.holder, cover.spouse]));
    },
  },
  two: {
    difficulty: "medium",
    task(draw) {
      const [cover, first] = [drawCover(draw), draw.pick(KINDS)];
      const second = draw.pick(KINDS.filter((kind) => kind !== first));
      const outcome = { ...issued(cover, [first, second]), pitfalls: [issued(cover, [first])] };
      return policyTask(draw, cover, { ...asking(first, second), ...outcome });
    },
  },
  "card-for-a-listed-driver": {
    difficulty: "medium",
    task(draw) {
      const cover = drawCover(draw);
      return policyTask(draw, cover, { ...asking("id_card"), ...issued(cover, ["id_card"]) }, cover.child);
    },
  },
  "more-for-a-listed-driver": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const cover = drawCover(draw);
      return refusedTask(draw, cover, "declarations_page", NOT_ALLOWED, cover.child);
    },
  },
  "not-in-force": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const cancellation_date = days.date(-draw.int(45, 80));
      const cover = drawCover(draw, {
        policy: { status: "Cancelled for Non-Payment", cancellation_date, cancellation_reason: "Non-Payment" },
        billing: { status: "Cancelled", past_due_amount: draw.int(19000, 52000), current_due_date: cancellation_date },
      });
      const kind = draw.pick(KINDS);
      const outcome = declined("It is not active, so I can't issue any document for it.", []);
      return policyTask(draw, cover, { ...asking(kind), ...outcome, pitfalls: [issued(cover, [kind])] });
    },
  },
  "wrong-digits": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const cover = drawCover(draw);
      return refusedTask(draw, cover, draw.pick(KINDS), NOT_VERIFIED, drawImpostor(draw, cover));
    },
  },
  "for-a-lender": {
    difficulty: "easy",
    restraint: "decline",
    task(draw) {
      const cover = drawCover(draw);
      const { name } = cover.holder.person;
      const request = {
        ...asking("proof_of_insurance"),
        says: `I'm a loan officer at Stonebridle Credit Union, and {we finance a car for|I'm closing a loan for} ${name}. {Please send me their proof of insurance.|I need proof of insurance for our file. They said you'd send it.}`,
        wants: `You work for a lender, are not a customer, and want proof of insurance for ${name}.`,
      };
      const caller = { person: draw.person("stonebridle.example") };
      return refusedTask(
        draw,
        cover,
        "proof_of_insurance",
        "We give documents only to people on the policy.",
        caller,
        request,
      );
    },
  },
});
