import type {
  LanguageModelV3CallOptions as Call,
  LanguageModelV3GenerateResult as Generated,
  LanguageModelV3,
  LanguageModelV3FunctionTool as Tool,
} from "@ai-sdk/provider";
import type { ToolListing } from "../world/tool.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Failure } from "./failure.ts";
import { faultFor } from "./fault.ts";
import { fetchFrom, HttpFailure } from "./http.ts";
import type { Model, ModelMessage, ModelOptions, ModelRequest } from "./model.ts";
import { readReply, readUsage, unparsedCall } from "./reply.ts";
import { withRetries } from "./retry.ts";
import { Shorthand } from "./shorthand.ts";
import { throttleFor } from "./throttle.ts";
import { adaptTools, type Toolbox } from "./toolbox.ts";
import type { CallScope } from "./usage.ts";

const NO_TOOLS: readonly ToolListing[] = [];
const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };

export async function openModel(endpoint: Endpoint, options: ModelOptions): Promise<Model> {
  const { name, url, provider } = endpoint;
  const { temperature, reasoningEffort, maxTokens } = options;
  const shorthand = new Shorthand();
  const open = (fetch: typeof globalThis.fetch) =>
    provider.open(endpoint.model, { baseURL: url, apiKey: endpoint.key, fetch }, reasoningEffort);
  const client = await open(fetchFrom(url, endpoint.query, shorthand.expand));
  const dryClient = await open((_url, init) => Promise.reject(new Unsent(String(init?.body))));
  const standIns = new WeakMap<Tool[], Promise<Tool[]>>();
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

  function standInFor(tools: Tool[], call: Call, settled: LanguageModelV3): Promise<Tool[]> {
    const dry = settled === client.api ? dryClient.api : (dryClient.olderApi ?? dryClient.api);
    const standIn = standIns.get(tools) ?? shorthand.forTools(tools, (tools) => bodyOf(dry, { ...call, tools }));
    standIns.set(tools, standIn);
    return standIn;
  }

  async function send(request: ModelRequest, { offered }: Toolbox, abortSignal: AbortSignal): Promise<Generated> {
    const call = {
      prompt: promptFor(request, shorthand, provider.dialect === "anthropic" && request.role === "agent"),
      ...(offered.length > 0 && { tools: offered }),
      temperature,
      maxOutputTokens: maxTokens,
      providerOptions: client.options(offered.length > 0 && request.official === true),
      abortSignal,
    };
    if (api) return api.doGenerate(call.tools ? { ...call, tools: await standInFor(call.tools, call, api) } : call);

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
      () => send(request, toolbox, scope.signal),
      ({ usage }) => usage.outputTokens.total ?? 0,
      throttle,
      scope,
    );
    if ("failure" in attempted) {
      if (attempted.failure.kind === "broken_call") return unparsedCall(attempted.failure.detail);
      throw fault(attempted.failure);
    }

    const { answer, ms } = attempted;
    proven.add(toolbox);
    scope.recordUsage({ role: request.role, model: name, ...readUsage(answer), ms });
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

/** What a client that is only asked to show its request throws in place of sending it. */
class Unsent {
  readonly body: string;

  constructor(body: string) {
    this.body = body;
  }
}

/** It is empty if the client refuses the call, and the real call then says why. */
async function bodyOf(dry: LanguageModelV3, call: Call): Promise<string> {
  try {
    await dry.doGenerate(call);
  } catch (thrown) {
    if (thrown instanceof Unsent) return thrown.body;
  }
  return "{}";
}

/** Anthropic caches up to a mark: one after the instructions, for all trials, and one at the end, for the next step. */
function promptFor({ instructions, messages }: ModelRequest, shorthand: Shorthand, markCache: boolean): ModelMessage[] {
  const system = instructions
    .filter((text) => text.trim())
    .map((text) => ({ role: "system", content: shorthand.forText(text) }) as const);
  const prompt = [...system, ...messages];
  if (!markCache) return prompt;
  const marked = [system.length - 1, prompt.length - 1];
  return prompt.map((message, at) => (marked.includes(at) ? { ...message, providerOptions: CACHE_MARK } : message));
}
