// What extensions and installment plans have in common.
import type { Draw } from "../generate/draw.ts";
import { TERMS } from "./policy.ts";
import { type CoverOptions, drawCover, drawTier, type Tier } from "./records.ts";

export interface AccountOptions extends CoverOptions {
  /** The tier's allowance of arrangements is used up. */
  readonly usedUp?: boolean;
}

/** A policy whose count of arrangements is at its allowance, or often just under it. */
export function drawAccount(draw: Draw, options: AccountOptions) {
  const tier: Tier = options.tier ?? drawTier(draw);
  const most = TERMS.arrangements.most[tier];
  const used = options.billing?.arrangements_12_months ?? (options.usedUp ? most : draw.near(most - 1, 0));
  const cover = drawCover(draw, { ...options, tier, billing: { ...options.billing, arrangements_12_months: used } });
  return { cover, counted: { arrangements_12_months: used + 1 } };
}

export const USED_UP =
  "This policy has had all the arrangements that it may have in 12 months, so I can't add another.";
export const FRAUD_FLAG = ["fraud flag", "fraud_flag", "flagged for fraud", "suspected fraud"];
