import { AISDKError, type LanguageModelV3GenerateResult as Generated } from "@ai-sdk/provider";
import { messageOf } from "../base/errors.ts";
import { cached } from "../base/maps.ts";
import { keepSecret } from "../base/secrets.ts";
import type { ToolListing } from "../world/tool.ts";
import { standardCompletion } from "./completion.ts";
import type { Endpoint } from "./endpoint.ts";
import { HttpFailure, postTo } from "./http.ts";
import { type ModelOptions, type ModelRequest, textMessage } from "./model.ts";
import { promptFor } from "./prompt.ts";
import type { Access } from "./provider.ts";
import { type Quirk, quirkIn } from "./quirks.ts";
import { adaptTools, type Toolbox } from "./toolbox.ts";

const NO_TOOLS: readonly ToolListing[] = [];

/** Puts requests into the form that one model's server takes, and sends each once. */
export async function openSender(endpoint: Endpoint, options: ModelOptions, post = postFor(endpoint)) {
  const { provider, model, url, key, isDefaultUrl, signsIn } = endpoint;
  const access = { baseURL: url, apiKey: key, post, fetch: fetchThrough(post) };
  const client = await provider.open(model, access, options.reasoningEffort);
  const quirks = new Set<Quirk>();
  const rules = { strict: provider.mayUseTemplate?.(isDefaultUrl) ?? false, cacheMark: client.cacheMark, quirks };
  const toolboxes = new WeakMap<object, Map<string, Toolbox>>();
  let hasAnswered = false;

  function toolboxFor({ tools = NO_TOOLS, official = false }: Pick<ModelRequest, "tools" | "official">): Toolbox {
    const learnt = quirks.has("anthropicSchemas") ? "anthropic" : quirks.has("googleSchemas") ? "google" : undefined;
    const dialect = learnt ?? client.dialect;
    const forms = cached(toolboxes, tools, () => new Map());
    return cached(forms, `${dialect} ${official}`, () => adaptTools(tools, dialect, official));
  }

  async function send(request: ModelRequest, abortSignal?: AbortSignal): Promise<Generated> {
    const { offered } = toolboxFor(request);
    const known = new Set(quirks);
    try {
      const generated = await ((known.has("chatOnly") && client.chatApi) || client.api).doGenerate({
        prompt: promptFor(request, rules),
        ...(offered.length > 0 && { tools: offered }),
        temperature: options.temperature,
        maxOutputTokens: options.maxTokens,
        providerOptions: client.options(offered.length > 0 && request.official === true, quirks),
        abortSignal,
      });
      hasAnswered = true;
      return generated;
    } catch (error) {
      // What is neither the network's nor the client library's comes from the search for credentials.
      if (signsIn && !(error instanceof HttpFailure || AISDKError.isInstance(error))) {
        throw new HttpFailure(`cannot sign in: ${messageOf(error)}`, 401);
      }
      const quirk = quirkIn(error);
      const isSettled = !client.chatApi || isDefaultUrl || (hasAnswered && !quirks.has("chatOnly"));
      if (!quirk || known.has(quirk) || (quirk === "chatOnly" && isSettled)) throw error;
      quirks.add(quirk);
      return send(request, abortSignal);
    }
  }

  return { send, toolboxFor };
}

/** The sampling settings that the client library would really send. It drops those that a model does not take. */
export async function settingsSent(endpoint: Endpoint, options: ModelOptions) {
  const { temperature, reasoningEffort, maxTokens } = options;
  if (temperature === undefined) return { reasoningEffort, maxTokens };
  let body = "";
  const dryRun = await openSender({ ...endpoint, key: "none", signsIn: false }, options, async (_url, init) => {
    body = String(init?.body);
    throw new HttpFailure("not sent");
  });
  await dryRun.send({ role: "agent", instructions: [], messages: [textMessage("user", "")] }).catch(() => {});
  const sent = /"temperature":([^,}]+)/.exec(body)?.[1];
  return { temperature: sent === undefined ? undefined : Number(sent), reasoningEffort, maxTokens };
}

function postFor({ url, query, signsIn }: Endpoint): Access["post"] {
  const post = postTo(new URL(url));
  const targets = new Map<string, URL>();
  const withQuery = (address: string) => {
    const target = new URL(address);
    for (const [name, value] of new URLSearchParams(query)) target.searchParams.set(name, value);
    return target;
  };
  return (address, init) => {
    if (signsIn) keepTokens(new Headers(init.headers));
    return post(
      cached(targets, address, () => withQuery(address)),
      init,
    );
  };
}

/** Node's own fetch gives up after five minutes without an answer, ignores proxies and costs more. */
function fetchThrough(post: Access["post"]): typeof fetch {
  return async (input, init = {}) => {
    const text = await post(String(input), init);
    return new Response(/\/chat\/completions(\?|$)/.test(String(input)) ? standardCompletion(text) : text);
  };
}

/** A provider's refusal may quote them. */
function keepTokens(headers: Headers): void {
  const bearer = /^Bearer (.+)/.exec(headers.get("authorization") ?? "")?.[1];
  for (const token of [bearer, headers.get("x-amz-security-token")]) if (token) keepSecret(token);
}
