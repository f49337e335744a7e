import type { AgentSource, TrialIdentity } from "../../actors/agent.ts";
import type { UserSource } from "../../actors/user.ts";
import { seededRandom } from "../../base/random.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { ConversationSetup } from "../conversation.ts";
import { type FaultPlan, withFaults } from "./faults.ts";
import { paraphrase } from "./paraphrase.ts";

interface ConditionSetup {
  readonly agent?: AgentSource;
  readonly user: UserSource;
  readonly faults?: FaultPlan;
}

/** How a trial's condition changes its conversation. */
export function underCondition(
  { task, condition, trial, seed }: TrialIdentity,
  sandbox: Sandbox,
  { agent, user, faults }: ConditionSetup,
): Pick<ConversationSetup, "task" | "sandbox" | "restructured" | "rephrase"> {
  const random = seededRandom(condition, seed, task.id, trial);
  if (condition === "faults" && faults) return withFaults(task, sandbox, faults, random);
  if (condition === "paraphrase")
    return { task, sandbox, rephrase: (text, scope) => paraphrase(text, user, random, scope) };
  // A script does not read its tools, so it could only be broken by another shape of them.
  return { task, sandbox, restructured: condition === "structure" && agent?.info.kind !== "script" };
}
