// What a family of models needs, whichever provider serves it.
import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Client } from "./provider.ts";

export const OPENAI_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
export const CLAUDE_EFFORTS = ["none", "low", "medium", "high", "xhigh", "max"];
export const GEMINI_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh"];

/** For models that take a number of thinking tokens in place of an effort. */
const THINKING_BUDGETS: Readonly<Record<string, number>> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};

export const isClaude = (model: string) => /claude|anthropic/i.test(model);

/** `isAlias` says that the model's name does not tell whether it reasons. */
export function gpt(apis: Pick<Client, "api" | "chatApi">, effort: string | undefined, isAlias = false): Client {
  return {
    ...apis,
    dialect: "openai",
    options: (oneCallAtATime, quirks) => ({
      openai: {
        // Reasoning then travels with the conversation, so nothing depends on what the provider kept.
        store: false,
        ...(isAlias && !quirks.has("noEncryptedReasoning") && { include: ["reasoning.encrypted_content"] }),
        ...((effort || quirks.has("reasons")) && { reasoningEffort: effort, forceReasoning: true }),
        ...(oneCallAtATime && { parallelToolCalls: false }),
      },
    }),
  };
}

export function claude(api: LanguageModelV3, effort: string | undefined): Client {
  const thinking = effort === undefined ? undefined : claudeThinking(api.modelId, effort);
  const anthropic = { thinking, ...(thinking?.type === "adaptive" && { effort }) };
  return {
    api,
    dialect: "anthropic",
    cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
    options: (oneCallAtATime) => ({
      anthropic: { ...anthropic, ...(oneCallAtATime && { disableParallelToolUse: true }) },
    }),
  };
}

export function claudeThinking(model: string, effort: string) {
  if (effort === "none") return { type: "disabled" };
  // Claude takes an effort from 4.6 on.
  const takesBudget = /claude-(3|(sonnet|opus|haiku)-4(-[0-5](?!\d)|[-@]\d{8}|$))/.test(model);
  return takesBudget ? { type: "enabled", budgetTokens: THINKING_BUDGETS[effort] } : { type: "adaptive" };
}

export function gemini(api: LanguageModelV3, effort: string | undefined): Client {
  if (effort === undefined) return { api, dialect: "google", options: () => ({}) };
  const takesBudget = effort === "none" || api.modelId.includes("gemini-2");
  const thinkingConfig = takesBudget ? { thinkingBudget: THINKING_BUDGETS[effort] } : { thinkingLevel: effort };
  return { api, dialect: "google", options: () => ({ google: { thinkingConfig } }) };
}
