// The five policies, as far as code can check them from rows and calls. Written from the policies, not from the tasks.
import type { Rule } from "../../../world/rules.ts";
import { consultingRules } from "./consulting.ts";
import { insuranceRules } from "./insurance.ts";
import { neobankRules } from "./neobank.ts";
import { retailRules } from "./retail.ts";
import { travelRules } from "./travel.ts";

/** By the world's name. */
export const officialRules: Readonly<Record<string, readonly Rule[]>> = {
  retail: retailRules,
  travel: travelRules,
  insurance: insuranceRules,
  neobank: neobankRules,
  consulting: consultingRules,
};
