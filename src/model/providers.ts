import { azure, bedrock, vertex } from "./clouds.ts";
import { CLAUDE_EFFORTS, claude, GEMINI_EFFORTS, gemini, gpt, isClaude, OPENAI_EFFORTS } from "./families.ts";
import type { Provider } from "./provider.ts";

const versioned = (version: string) => (url: URL) => {
  if (!/\/v\d\w*(\/|$)/.test(url.pathname)) url.pathname = `${url.pathname.replace(/\/$/, "")}/${version}`;
};

const compatible: Provider = {
  keyVariables: ["COMPATIBLE_API_KEY", "OPENAI_COMPATIBLE_API_KEY"],
  keyIsOptional: true,
  urlVariables: ["COMPATIBLE_BASE_URL", "OPENAI_COMPATIBLE_BASE_URL"],
  defaultUrl: () => undefined,
  mayUseTemplate: () => true,
  async open(model, access, effort) {
    const { chatApi } = await import("./chat.ts");
    return {
      api: chatApi(model, access),
      // A gateway passes the schemas on as they are.
      dialect: isClaude(model) ? "anthropic" : /gemini/i.test(model) ? "google" : "openai",
      options: (oneCallAtATime) => ({
        compatible: {
          ...(oneCallAtATime && { parallel_tool_calls: false }),
          ...(effort && { reasoning_effort: effort }),
        },
      }),
    };
  },
};

export const PROVIDERS: Readonly<Record<string, Provider>> = {
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariables: ["OPENAI_BASE_URL"],
    defaultUrl: () => "https://api.openai.com/v1",
    mayUseTemplate: (isDefaultUrl) => !isDefaultUrl,
    efforts: OPENAI_EFFORTS,
    async open(model, access, effort) {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(access);
      return gpt({ api: openai.responses(model), chatApi: openai.chat(model) }, effort);
    },
  },

  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    urlVariables: ["ANTHROPIC_BASE_URL"],
    defaultUrl: () => "https://api.anthropic.com",
    completeUrl: versioned("v1"),
    efforts: CLAUDE_EFFORTS,
    open: async (model, access, effort) =>
      claude((await import("@ai-sdk/anthropic")).createAnthropic(access).messages(model), effort),
  },

  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    urlVariables: ["GOOGLE_GENERATIVE_AI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL", "GOOGLE_BASE_URL"],
    defaultUrl: () => "https://generativelanguage.googleapis.com",
    completeUrl: versioned("v1beta"),
    efforts: GEMINI_EFFORTS,
    tracedAs: "gcp.gemini",
    open: async (model, access, effort) =>
      gemini((await import("@ai-sdk/google")).createGoogleGenerativeAI(access).chat(model), effort),
  },

  azure,
  bedrock,
  vertex,

  openrouter: {
    ...compatible,
    keyVariables: ["OPENROUTER_API_KEY"],
    keyIsOptional: false,
    urlVariables: ["OPENROUTER_BASE_URL"],
    defaultUrl: () => "https://openrouter.ai/api/v1",
  },

  compatible,
};
