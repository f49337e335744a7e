import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";

interface Access {
  readonly baseURL: string;
  readonly apiKey: string | undefined;
  readonly fetch: typeof fetch;
}

interface Client {
  readonly api: LanguageModelV3;
  /** Chat completions, for a gateway that turns out not to serve the Responses API. */
  readonly olderApi?: LanguageModelV3;
  options(oneCallAtATime: boolean): SharedV3ProviderOptions;
}

/** All that differs between providers. */
export interface Provider {
  /** The first that is set is used. No variable is shared, so no key can reach another provider. */
  readonly keyVariables: readonly string[];
  readonly keyIsOptional?: boolean;
  readonly urlVariables: readonly string[];
  defaultUrl(): string | undefined;
  /** Adds what the provider's own client would add to a base URL's path. */
  completePath?(path: string, host: string): string;
  /** Whose rules its tool schemas and calls follow. */
  readonly dialect: "openai" | "anthropic" | "google";
  /** The reasoning efforts that it takes, if they are known. */
  readonly efforts?: readonly string[];
  open(model: string, access: Access, effort: string | undefined): Promise<Client>;
}

const versioned = (version: string) => (path: string) => (/\/v\d\w*(\/|$)/.test(path) ? path : `${path}/${version}`);

function openAiOptions(effort: string | undefined): Client["options"] {
  return (oneCallAtATime) => ({
    openai: {
      // Reasoning then travels with the conversation, so nothing depends on what the provider kept.
      store: false,
      // A deployment's name does not say whether its model reasons.
      ...(effort && { reasoningEffort: effort, forceReasoning: true }),
      ...(oneCallAtATime && { parallelToolCalls: false }),
    },
  });
}

const OPENAI_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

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

export const PROVIDERS: Readonly<Record<string, Provider>> = {
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariables: ["OPENAI_BASE_URL"],
    defaultUrl: () => "https://api.openai.com/v1",
    dialect: "openai",
    efforts: OPENAI_EFFORTS,
    async open(model, access, effort) {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(access);
      return { api: openai.responses(model), olderApi: openai.chat(model), options: openAiOptions(effort) };
    },
  },

  azure: {
    keyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
    urlVariables: ["AZURE_BASE_URL", "AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"],
    defaultUrl() {
      const resource = process.env.AZURE_RESOURCE_NAME?.trim();
      return resource ? `https://${resource}.openai.azure.com` : undefined;
    },
    completePath: (path, host) => (path === "" && host.endsWith(".azure.com") ? "/openai/v1" : path),
    dialect: "openai",
    efforts: OPENAI_EFFORTS,
    async open(model, access, effort) {
      const azure = (await import("@ai-sdk/azure")).createAzure(access);
      return { api: azure.responses(model), olderApi: azure.chat(model), options: openAiOptions(effort) };
    },
  },

  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    urlVariables: ["ANTHROPIC_BASE_URL"],
    defaultUrl: () => "https://api.anthropic.com",
    completePath: versioned("v1"),
    dialect: "anthropic",
    efforts: ["none", "low", "medium", "high", "xhigh", "max"],
    async open(model, access, effort) {
      const api = (await import("@ai-sdk/anthropic")).createAnthropic(access).messages(model);
      const thinking = effort === undefined ? {} : claudeThinking(model, effort);
      return {
        api,
        options: (oneCallAtATime) => ({
          anthropic: { ...thinking, ...(oneCallAtATime && { disableParallelToolUse: true }) },
        }),
      };
    },
  },

  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    urlVariables: ["GOOGLE_GENERATIVE_AI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL", "GOOGLE_BASE_URL"],
    defaultUrl: () => "https://generativelanguage.googleapis.com",
    completePath: versioned("v1beta"),
    dialect: "google",
    efforts: ["none", "minimal", "low", "medium", "high", "xhigh"],
    async open(model, access, effort) {
      const api = (await import("@ai-sdk/google")).createGoogleGenerativeAI(access).chat(model);
      if (effort === undefined) return { api, options: () => ({}) };
      const takesBudget = effort === "none" || model.includes("gemini-2");
      const thinkingConfig = takesBudget ? { thinkingBudget: THINKING_BUDGETS[effort] } : { thinkingLevel: effort };
      return { api, options: () => ({ google: { thinkingConfig } }) };
    },
  },

  compatible: {
    keyVariables: ["COMPATIBLE_API_KEY", "OPENAI_COMPATIBLE_API_KEY"],
    keyIsOptional: true,
    urlVariables: ["COMPATIBLE_BASE_URL", "OPENAI_COMPATIBLE_BASE_URL"],
    defaultUrl: () => undefined,
    dialect: "openai",
    async open(model, access, effort) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return {
        api: createOpenAICompatible({ name: "compatible", ...access }).chatModel(model),
        options: (oneCallAtATime) => ({
          compatible: {
            ...(effort && { reasoningEffort: effort }),
            ...(oneCallAtATime && { parallel_tool_calls: false }),
          },
        }),
      };
    },
  },
};

function claudeThinking(model: string, effort: string) {
  if (effort === "none") return { thinking: { type: "disabled" } };
  // Claude takes an effort from 4.6 on.
  const takesBudget = /claude-(3|(sonnet|opus|haiku)-4(-[0-5](?!\d)|-\d{8}|$))/.test(model);
  return takesBudget
    ? { thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[effort] } }
    : { thinking: { type: "adaptive" }, effort };
}
