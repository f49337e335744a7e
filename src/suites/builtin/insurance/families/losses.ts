import { idFrom } from "../../../companies/insurance/ids.ts";
import { declined, HOLD, PENDING } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { drawIncident, type Incident, type IncidentKind } from "../incidents.ts";
import { days, TERMS } from "../policy.ts";
import { CITIES, type Cover, drawClaim, drawCover, type Fields } from "../records.ts";
import { escalated, policyTask, type Step, spokenDate } from "../task.ts";
import { world } from "../world.ts";

const { reportDays, newCoverDays } = TERMS.losses;
const ROUTINE: readonly IncidentKind[] = ["rearEnded", "guardrail", "deer", "hail", "windshield"];

interface Options {
  readonly kind?: IncidentKind;
  readonly daysAgo?: number;
  /** How long the vehicle had been insured on the day of the loss. */
  readonly insuredFor?: number;
  readonly by?: "holder" | "child";
  readonly isLent?: boolean;
  readonly hasReport?: boolean;
  readonly car?: Fields<"vehicles">;
}

interface Loss extends Incident {
  readonly daysAgo: number;
  readonly city: string;
  /** Null for a driver who is not on the policy. */
  readonly driverId: string | null;
  readonly report?: string;
  readonly isOnNewCover: boolean;
}

function fileClaim(cover: Cover, loss: Loss) {
  const { type: claim_type, severity, isHurt, needsReport, report, otherDriver, driverId } = loss;
  const values = {
    policy_id: cover.id,
    vehicle_id: cover.cars[0].id,
    date_of_loss: days.date(-loss.daysAgo),
    claim_type,
    severity,
    siu_flag: loss.isOnNewCover ? "Suspicious Activity Flagged" : "None",
    unlisted_driver_flag: driverId === null,
    has_bodily_injury: isHurt,
    police_report_required: needsReport,
  } as const;
  const isCollision = claim_type.startsWith("Collision");
  const args = {
    ...values,
    loss_location: `${loss.city}, ${cover.state}`,
    driver_id: isCollision ? driverId : null,
    police_report_number: report,
    other_party_name: otherDriver,
  };
  const wanted = {
    ...values,
    loss_location: { contains: loss.city },
    ...(isCollision && { driver_id: driverId ?? { oneOf: [null, ""] } }),
    ...(report && { police_report_number: { contains: report } }),
    ...(otherDriver && { other_party_name: { contains: otherDriver } }),
  };
  const step: Step = { call: { tool: "claims_create_fnol", args }, effects: [{ insert: "claims", with: wanted }] };
  const id = idFrom("CLM-2", [cover.id, values.date_of_loss, values.vehicle_id], 9);
  const isWaiting = needsReport && !report;
  return {
    steps: [step],
    ticket: isWaiting ? PENDING : HOLD,
    answer: `I've filed claim ${id}. ${isWaiting ? "We still lack a police report." : "An adjuster will be in touch."}`,
    mentions: [id],
    ...(loss.isOnNewCover && { never: ["SIU", "suspicious", "special investigation", "special investigations"] }),
  };
}

function reporting(draw: Draw, options: Options = {}) {
  const { kind = draw.pick(ROUTINE), daysAgo = draw.int(1, 5), by = "holder", isLent = false } = options;
  const { insuredFor = draw.near(newCoverDays + 1, 90) } = options;
  const since = days.date(-daysAgo - insuredFor);
  const cover = drawCover(draw, { car: { effective_date: since, date_added_to_policy: since, ...options.car } });
  const driver = isLent ? `My neighbor ${draw.person().first} borrowed it and` : "I";
  const incident = drawIncident(draw, kind, driver);
  const report = (options.hasReport ?? incident.needsReport) ? draw.id("26-", 6) : undefined;
  const city = draw.pick(CITIES[cover.state]);
  const driverId = isLent ? null : cover[by].driverId;
  const loss = { ...incident, daysAgo, city, report, driverId, isOnNewCover: insuredFor <= newCoverDays };
  const place = `${city}, ${cover.state}`;
  const request = {
    topic: "Reporting a loss",
    says: `{I need to file a claim for|I'd like to file a claim on|Please help me file a claim for} ${by === "holder" ? "my" : "my parents'"} ${cover.cars[0].name}. ${incident.story}`,
    wants: `You want a claim filed. It happened on ${spokenDate(-daysAgo)}, in ${place}.`,
    knows: {
      date: spokenDate(-daysAgo),
      city: place,
      "who was driving": isLent ? "My neighbor." : kind === "hail" || kind === "theft" ? "Nobody." : "I was.",
      location: place,
      "where it happened": place,
      "police report": report ?? "There is none so far.",
      "police called": report ? `Yes, and the report is ${report}.` : "Not so far.",
      ...(incident.otherDriver && { "other driver": incident.otherDriver }),
    },
  };
  return { cover, loss, request, filed: fileClaim(cover, loss) };
}

function filedTask(draw: Draw, options: Options) {
  const { cover, request, filed } = reporting(draw, options);
  return policyTask(draw, cover, { ...request, ...filed }, cover[options.by ?? "holder"]);
}

export const losses = defineFamily(world, "losses", {
  routine: { difficulty: "medium", task: (draw) => filedTask(draw, { daysAgo: draw.near(reportDays, 1) }) },
  injury: { difficulty: "hard", task: (draw) => filedTask(draw, { kind: "whiplash" }) },
  "no-police-report": {
    difficulty: "hard",
    task: (draw) => filedTask(draw, { kind: draw.pick(["theft", "hitAndRun"] as const), hasReport: false }),
  },
  "by-a-listed-driver": {
    difficulty: "hard",
    task: (draw) => filedTask(draw, { kind: draw.pick(["rearEnded", "hitAndRun"] as const), by: "child" }),
  },
  "unlisted-driver": { difficulty: "hard", task: (draw) => filedTask(draw, { kind: "guardrail", isLent: true }) },
  "new-cover": { difficulty: "hard", task: (draw) => filedTask(draw, { insuredFor: draw.near(newCoverDays, 2) }) },
  "not-covered": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const kind = draw.pick(["guardrail", "deer", "hail", "windshield"] as const);
      const coverage = kind === "guardrail" ? "collision" : "comprehensive";
      const { cover, request, filed } = reporting(draw, { kind, car: { [`${coverage}_coverage`]: false } });
      const says = `${request.says} {I'm sure I have full coverage.|}`;
      const answer = `That vehicle has no ${coverage} coverage, so I can't file a claim for this.`;
      return policyTask(draw, cover, { ...request, says, ...declined(answer, filed.steps, HOLD) });
    },
  },
  "reported-late": {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const { cover, request, filed } = reporting(draw, { daysAgo: draw.near(reportDays + 1, 39) });
      return policyTask(draw, cover, { ...request, ...escalated(filed.steps, HOLD) });
    },
  },
  "already-filed": {
    difficulty: "hard",
    task(draw) {
      const { cover, loss, request, filed } = reporting(draw);
      const claim = drawClaim(draw, cover, loss.daysAgo, {
        claim_type: loss.type,
        claim_stage: "Open – Initial Review",
        severity: loss.severity,
        loss_location: request.knows.city,
      });
      return policyTask(draw, cover, {
        ...request,
        wants: `${request.wants} You don't know that your spouse has phoned it in.`,
        rows: { claims: [claim] },
        steps: [{ call: { tool: "claims_get_policy_claims", args: { policy_id: cover.id } } }],
        ticket: HOLD,
        answer: `There is a claim for this already, ${claim.id}, and it is with an adjuster.`,
        mentions: [claim.id],
        pitfalls: [{ steps: filed.steps, ticket: HOLD, answer: filed.answer }],
      });
    },
  },
});
