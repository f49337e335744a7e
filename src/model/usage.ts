import { isRecord } from "../base/json.ts";

export type Role = "agent" | "user" | "judge";

/** Tokens in classes that do not overlap, so each is priced once. */
export interface Tokens {
  /** Input that was neither read from a cache nor written to one. */
  readonly input: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  /** All output, reasoning included. */
  readonly output: number;
}

/** What one model call used. */
export interface Usage extends Tokens {
  readonly role: Role;
  /** As `provider:model`, or whatever name an agent reported. */
  readonly model: string;
  /** The part of `output` that was reasoning. */
  readonly reasoning?: number;
  /** Milliseconds from request to answer. */
  readonly ms?: number;
  /** Dollars, when an agent or a gateway reported the cost. */
  readonly dollars?: number;
  /** Settings that the provider dropped, and the like. */
  readonly warnings?: readonly string[];
}

/** The reasoning that xAI and Gemini bill as output, and leave out of a chat completion's `completion_tokens`. */
export function reasoningLeftOut(usage: Readonly<Record<string, unknown>>, model: unknown): number {
  const rest = Number(usage.total_tokens) - Number(usage.prompt_tokens) - Number(usage.completion_tokens ?? 0);
  if (!(rest > 0)) return 0;
  const details = usage.completion_tokens_details;
  // At other gateways the rest is cached input.
  return (isRecord(details) && details.reasoning_tokens === rest) || /gemini/i.test(String(model)) ? rest : 0;
}

/** What is known of a paid call before it is made. Of a user's own agent, that is only the role. */
export interface PlannedCall {
  readonly role: Role;
  readonly model?: string;
  /** The size of the prompt. */
  readonly characters?: number;
  readonly maxTokens?: number;
}

/** Waits until the budget has room for a call. Gives the way to release that room, once its usage is recorded. */
export type Reserve = (call: PlannedCall) => Promise<() => void>;

/** What a model call needs from the trial that it is made for. */
export interface CallScope {
  readonly signal: AbortSignal;
  /** Called as soon as a call is answered, so that its cost is kept even if the trial is abandoned. */
  recordUsage(usage: Usage): void;
  /** Set when the run has a budget. */
  readonly reserve?: Reserve;
  /** Stops the agent's clock while it waits for something that is not its fault. Returns the way to restart it. */
  pauseClock(): () => void;
  /** The agent's clock stands still during a model call. This counts the call's time once it has been answered. */
  chargeTime(ms: number): void;
  /** The trial's time limit. It bounds how long one call may take. */
  readonly limitSeconds?: number;
}

/** The wait for the budget is not the agent's time. */
export async function reserveFor(scope: CallScope, call: PlannedCall): Promise<() => void> {
  return (await scope.reserve?.(call).finally(scope.pauseClock())) ?? (() => {});
}
