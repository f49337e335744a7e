import type { LanguageModelV3GenerateResult as Generated, LanguageModelV3 } from "@ai-sdk/provider";
import type { ToolListing } from "../world/tool.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Failure } from "./failure.ts";
import { faultFor } from "./fault.ts";
import { HttpFailure, postTo } from "./http.ts";
import type { Model, ModelMessage, ModelOptions, ModelRequest } from "./model.ts";
import { readReply, readUsage, unparsedCall } from "./reply.ts";
import { secondsForCall, withRetries } from "./retry.ts";
import { throttleFor } from "./throttle.ts";
import { adaptTools, type Toolbox } from "./toolbox.ts";
import type { CallScope } from "./usage.ts";

const NO_TOOLS: readonly ToolListing[] = [];
const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };

export async function openModel(endpoint: Endpoint, options: ModelOptions): Promise<Model> {
  const { name, url, provider } = endpoint;
  const { temperature, reasoningEffort, maxTokens } = options;
  const access = { baseURL: url, apiKey: endpoint.key, fetch: fetchFrom(endpoint) };
  const client = await provider.open(endpoint.model, access, reasoningEffort);
  // Providers set their limits by model.
  const throttle = throttleFor(`${url} ${endpoint.model}`);
  const toolboxes = { official: new WeakMap<object, Toolbox>(), own: new WeakMap<object, Toolbox>() };
  const proven = new WeakSet<Toolbox>();
  let api: LanguageModelV3 | undefined = endpoint.isDefaultUrl || !client.olderApi ? client.api : undefined;

  function toolboxFor(tools: readonly ToolListing[], official = false): Toolbox {
    const cache = official ? toolboxes.official : toolboxes.own;
    const toolbox = cache.get(tools) ?? adaptTools(tools, provider.dialect, official);
    cache.set(tools, toolbox);
    return toolbox;
  }

  async function send(request: ModelRequest, { offered }: Toolbox, abortSignal: AbortSignal): Promise<Generated> {
    const call = {
      prompt: promptFor(request, provider.dialect === "anthropic" && request.role === "agent"),
      ...(offered.length > 0 && { tools: offered }),
      temperature,
      maxOutputTokens: maxTokens,
      providerOptions: client.options(offered.length > 0 && request.official === true),
      abortSignal,
    };
    if (api) return api.doGenerate(call);

    // The first answer settles which API this server has.
    const settleOn = async (candidate: LanguageModelV3) => {
      const generated = await candidate.doGenerate(call);
      api ??= candidate;
      return generated;
    };
    return settleOn(client.api).catch((error: unknown) => {
      const missing = error instanceof HttpFailure && [404, 405, 501].includes(error.status ?? 0);
      if (missing && client.olderApi) return settleOn(client.olderApi);
      throw error;
    });
  }

  async function generate(request: ModelRequest, scope: CallScope) {
    const toolbox = toolboxFor(request.tools ?? NO_TOOLS, request.official);
    const fault = (failure: Failure) => faultFor(failure, endpoint, request.role, proven.has(toolbox));
    const attempted = await withRetries(
      (signal) => send(request, toolbox, signal),
      ({ usage }) => usage.outputTokens.total ?? 0,
      throttle,
      scope,
      secondsForCall(request.role, scope),
    );
    if ("failure" in attempted) {
      if (attempted.failure.kind === "broken_call") return unparsedCall(attempted.failure.detail);
      throw fault(attempted.failure);
    }

    const { answer, ms, ownMs } = attempted;
    proven.add(toolbox);
    scope.recordUsage({ role: request.role, model: name, ...readUsage(answer), ms });
    if (request.role === "agent") scope.chargeTime(ownMs);
    scope.signal.throwIfAborted();
    const finish = answer.finishReason.raw;
    if (finish === "model_context_window_exceeded") throw fault({ kind: "context", detail: finish });
    if (finish === "error") throw fault({ kind: "passing", detail: "it failed in the middle of a reply" });
    return readReply(answer, toolbox, provider.dialect);
  }

  return {
    name,
    settings: {
      ...(!endpoint.isDefaultUrl && { baseUrl: url }),
      ...(temperature !== undefined && { temperature }),
      ...(reasoningEffort !== undefined && { reasoningEffort }),
      ...(maxTokens !== undefined && { maxTokens }),
    },
    checkTools: (tools) => void toolboxFor(tools),
    generate,
  };
}

/** Node's own fetch gives up after five minutes without an answer, ignores proxies and costs more. */
function fetchFrom({ url, query }: Endpoint): typeof fetch {
  const post = postTo(new URL(url));
  return async (input, init = {}) => {
    const target = new URL(String(input));
    for (const [name, value] of new URLSearchParams(query)) target.searchParams.set(name, value);
    return new Response(await post(target, init));
  };
}

/** Anthropic caches up to a mark: one after the instructions, for all trials, and one at the end, for the next step. */
function promptFor({ instructions, messages }: ModelRequest, markCache: boolean): ModelMessage[] {
  const system = instructions.filter((text) => text.trim()).map((text) => ({ role: "system", content: text }) as const);
  const prompt = [...system, ...messages];
  if (!markCache) return prompt;
  const marked = [system.length - 1, prompt.length - 1];
  return prompt.map((message, at) => (marked.includes(at) ? { ...message, providerOptions: CACHE_MARK } : message));
}
