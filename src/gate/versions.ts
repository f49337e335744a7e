import { isRecord } from "../base/json.ts";
import { VERSION } from "../base/version.ts";
import { digest } from "../state/digest.ts";
import type { World } from "../world/world.ts";
import type { Receipt } from "./receipt.ts";

export type Versions = Receipt["versions"];

/** The policy and the rules are named by their content, unless the host has its own names for them. */
export function versionsOf(world: World, given: Partial<Versions> = {}): Versions {
  const short = (value: unknown) => digest(value).slice(0, 12);
  return {
    agent: given.agent ?? "unknown",
    policy: given.policy ?? short(world.policy),
    rules: given.rules ?? short(withSource(world.rules.map(({ kind, options }) => ({ kind, options })))),
    endstate: VERSION,
  };
}

function withSource(value: unknown): unknown {
  if (typeof value === "function") return String(value);
  if (Array.isArray(value)) return value.map(withSource);
  return isRecord(value) ? Object.entries(value).map(([key, inner]) => [key, withSource(inner)]) : value;
}
