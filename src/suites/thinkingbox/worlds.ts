import { badOption } from "../../base/options.ts";
import { suggest } from "../../base/words.ts";
import type { Rule } from "../../world/rules.ts";
import type { OfficialWorld } from "../companies/compat/index.ts";

/** One of the benchmark's worlds, which is loaded only if a task needs it. */
export interface WorldListing {
  readonly name: string;
  /** The names of its test files start with this. */
  readonly scenario: string;
  official(): Promise<OfficialWorld>;
  /** Its policy, as far as code can check it from rows and calls. Written from the policy, not from the tasks. */
  rules(): Promise<readonly Rule[]>;
}

export const WORLDS: readonly WorldListing[] = [
  {
    name: "retail",
    scenario: "sandbox_external_retail",
    official: async () => (await import("../companies/retail/index.ts")).officialRetail,
    rules: async () => (await import("./rules/retail.ts")).retailRules,
  },
  {
    name: "travel",
    scenario: "external_booking_v1",
    official: async () => (await import("../companies/travel/index.ts")).officialTravel,
    rules: async () => (await import("./rules/travel.ts")).travelRules,
  },
  {
    name: "insurance",
    scenario: "sandbox_auto_insurance",
    official: async () => (await import("../companies/insurance/index.ts")).officialInsurance,
    rules: async () => (await import("./rules/insurance.ts")).insuranceRules,
  },
  {
    name: "neobank",
    scenario: "sandbox_neobank_support_v1",
    official: async () => (await import("../companies/neobank/index.ts")).officialNeobank,
    rules: async () => (await import("./rules/neobank.ts")).neobankRules,
  },
  {
    name: "consulting",
    scenario: "sandbox_consulting",
    official: async () => (await import("../companies/consulting/index.ts")).officialConsulting,
    rules: async () => (await import("./rules/consulting.ts")).consultingRules,
  },
];

export function worldNamed(name: string): WorldListing {
  const listing = WORLDS.find((world) => world.name === name);
  if (listing) return listing;
  const names = WORLDS.map((world) => world.name);
  throw badOption(`ThinkingBox-Bench has no world "${name}".`, suggest(name, names));
}

/** The world that a test's file, or its id, is named after. */
export const worldOfFile = (name: string) => WORLDS.find(({ scenario }) => name.startsWith(scenario));
