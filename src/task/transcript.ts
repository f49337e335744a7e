import type { AgentFaultReason } from "../base/errors.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Period } from "../state/period.ts";
import type { Called } from "../world/call.ts";

export type { Called, InjectedFault } from "../world/call.ts";

export interface Said {
  readonly kind: "user" | "agent";
  readonly text: string;
  /** The agent wrote this beside tool calls, before it knew their results. */
  readonly interim?: boolean;
  /** The customer never saw this: it is the gate's rejection, or a reply that the gate withheld. */
  readonly private?: boolean;
}

export type Entry = Said | Called;

/** Why a conversation ended. The first three mean that it finished by itself. */
export type Ending = "agent_done" | "user_done" | "ending_tool" | AgentFaultReason | "error";

/** What was said and called, with the changes that each call made. */
export interface Transcript {
  readonly entries: readonly Entry[];
  readonly ending: Ending;
  /** What went wrong, when it did not finish by itself. */
  readonly reason?: string;
  /** When it took place. Runs of 0.1.0 do not say. */
  readonly period?: Period;
  /** Set if the agent could reach the state without a tool: what it changed that way, in each turn but the last. */
  readonly ownChanges?: readonly Changeset[];
  /** In a gated trial, each time that the gate stepped in. */
  readonly gate?: readonly GateStop[];
}

export interface GateStop {
  /** `cancelled` is the draft of an agent that did not finish, and `false_claim` a reply that was withheld. */
  readonly outcome: "rejected" | "review" | "cancelled" | "false_claim";
  /** The call that a rule refused before it ran. The rest of the draft went on. */
  readonly call?: number;
  /** How many entries came before. */
  readonly after: number;
  readonly findings: readonly { readonly message: string; readonly rule?: string }[];
  /** The trial's net changes and the agent's reply, had the gate let them through. */
  readonly changes: Changeset;
  readonly reply?: string;
}

export function finished({ ending }: Pick<Transcript, "ending">): boolean {
  return ending === "agent_done" || ending === "user_done" || ending === "ending_tool";
}

export function callsOf({ entries }: Pick<Transcript, "entries">): Called[] {
  return entries.filter((entry) => entry.kind === "call");
}

/** All that the agent wrote, in order. */
export function agentTexts({ entries }: Pick<Transcript, "entries">): string[] {
  return entries.flatMap((entry) => (entry.kind === "agent" ? [entry.text] : []));
}

export function finalReply(transcript: Pick<Transcript, "entries">): string {
  return agentTexts(transcript).at(-1) ?? "";
}
