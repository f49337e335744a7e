import type { RowOf } from "../../../task/authoring.ts";
import type { Draw } from "../generate/draw.ts";
import type { Of } from "./world.ts";

type Claim = RowOf<Of["claims"]>;

interface Kind {
  readonly type: Claim["claim_type"];
  /** What happened, told of whoever was driving. It must fit one type of claim alone. */
  readonly story: (driver: string) => string;
  readonly mayBeTowed?: boolean;
}

const KINDS = {
  rearEnded: {
    type: "Collision – Multi-Vehicle",
    story: () =>
      "I was driving, and {got rear-ended at a red light|a pickup rear-ended me in traffic}. The other driver stopped.",
    mayBeTowed: true,
  },
  whiplash: {
    type: "Collision – Multi-Vehicle",
    story: () =>
      "I was driving when a van rear-ended me. The other driver stopped. {My passenger has whiplash.|I was treated for whiplash.}",
    mayBeTowed: true,
  },
  hitAndRun: {
    type: "Collision – Hit and Run",
    story: () => "I was driving when someone {sideswiped me|clipped my rear corner} and sped off.",
  },
  guardrail: {
    type: "Collision – Single Vehicle",
    story: (driver) =>
      `${driver} drove into a guardrail {on a tight bend|while changing lanes}. No other car was involved.`,
    mayBeTowed: true,
  },
  deer: {
    type: "Comprehensive – Animal Strike",
    story: () => "I {hit a deer on the way home|couldn't brake in time for a deer and hit it}.",
    mayBeTowed: true,
  },
  hail: {
    type: "Comprehensive – Weather",
    story: () => "It was parked outside, and hail dented the {hood and roof|whole roof}.",
  },
  windshield: {
    type: "Comprehensive – Glass Only",
    story: () => "A stone {chipped|cracked} the windshield. Nothing else is damaged.",
  },
  theft: {
    type: "Comprehensive – Theft",
    story: () => "It was stolen {from outside my office|off the street overnight}.",
  },
} satisfies Record<string, Kind>;

export type IncidentKind = keyof typeof KINDS;

/** A loss as the caller tells it, and how the policy classes it. */
export interface Incident {
  readonly type: Claim["claim_type"];
  readonly severity: Claim["severity"];
  readonly story: string;
  readonly isHurt: boolean;
  readonly needsReport: boolean;
  readonly otherDriver?: string;
}

export function drawIncident(draw: Draw, kind: IncidentKind, driver: string): Incident {
  const { type, story, mayBeTowed }: Kind = KINDS[kind];
  const [isHurt, isStolen] = [kind === "whiplash", kind === "theft"];
  const isTowed = mayBeTowed && draw.chance(0.5);
  const people = isHurt || kind === "hail" ? "" : "{Nobody was hurt.|No injuries, thankfully.}";
  const car = isTowed
    ? "{The car won't move and had to be towed.|It can't be driven, so it was towed.}"
    : "{It still drives fine.|I can still drive it.}";
  return {
    type,
    severity: isHurt || isStolen ? "Major" : isTowed ? "Moderate" : "Minor",
    story: isStolen ? story(driver) : `${story(driver)} ${people} ${car}`,
    isHurt,
    needsReport: isHurt || isStolen || kind === "hitAndRun",
    otherDriver: type === "Collision – Multi-Vehicle" ? draw.person().name : undefined,
  };
}
