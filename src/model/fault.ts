import { AgentFault, EndstateError, Outage } from "../base/errors.ts";
import { PARSER_FIX } from "./calls-in-text.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Failure } from "./failure.ts";
import type { ModelRequest } from "./model.ts";

export const CONTEXT_FIX =
  "Give the server a larger context: -c for llama.cpp, --max-model-len for vLLM, OLLAMA_CONTEXT_LENGTH for Ollama. Then add --resume.";

export const PROXY_FIX = "Put the login in HTTPS_PROXY or HTTP_PROXY, as http://user:password@host:port.";

/**
 * Says whose fault a failure is, once retrying is over. `proven` means that the provider has answered other requests
 * with the same tools and settings, so a rejection is about this conversation and need not stop the run.
 */
export function faultFor({ kind, detail }: Failure, endpoint: Endpoint, request: ModelRequest, proven: boolean): Error {
  const { name, url, keyVariable, provider } = endpoint;
  const { role, messages, tools } = request;
  const stop = (what: string, hint: string) =>
    new EndstateError("provider_refused", `${name} ${what} (${detail}).`, { hint });

  switch (kind) {
    case "cut_prompt":
      return stop("was given only part of the prompt by its server", CONTEXT_FIX);
    case "no_tools":
      return stop("is not set up to call tools", PARSER_FIX);
    case "overloaded":
      return new Outage(`The server of ${name} has no room, even for one request (${detail}). ${CONTEXT_FIX}`);
    case "context": {
      // Before its first answer the agent has added nothing to the prompt.
      const isOpening = tools !== undefined && messages.filter((one) => one.role !== "assistant").length === 1;
      const isFirst = role === "agent" ? isOpening : !proven;
      if (isFirst) return stop("has too small a context for the very first request", CONTEXT_FIX);
      const message = `The conversation no longer fits the context of ${name} (${detail}).`;
      return role === "agent" ? new AgentFault("context_limit", message) : new Outage(`The ${role}: ${message}`);
    }
    case "rate_limit":
      return new Outage(`${name} kept refusing requests (${detail}).`);
    case "stalled":
      return new Outage(`${name} at ${url} stalled (${detail}). If it is only slow, raise --max-seconds.`);
    case "passing":
    case "broken_call":
      return new Outage(`${name} at ${url} gave no answer (${detail}).`);
    case "content_filter":
      return new Outage(`The content filter of ${name} blocked a request (${detail}).`);
    case "quota":
      return stop("has no quota left for this request", "Add credit or raise the limit, then run again with --resume.");
    case "key":
      if (endpoint.signsIn)
        return stop("did not accept your credentials", `Set ${keyVariable}. ${provider.signIn?.hint}`);
      return endpoint.key === undefined
        ? stop("asks for a key", `Set ${keyVariable} in the environment.`)
        : stop("refused the key", `Check that ${keyVariable} is a key for ${url}, and that it may use this model.`);
    case "proxy_login":
      return stop("is behind a proxy that asks for a login", PROXY_FIX);
    case "not_found":
      return stop(
        `was not found at ${url}`,
        endpoint.isDefaultUrl
          ? "Check the model's name, and that your account can use it."
          : "Check the model's name, and the base URL, which usually ends in /v1.",
      );
    case "redirect":
      return stop(`is redirected from ${url}`, "Pass the final address as --base-url. Keys do not follow redirects.");
    case "certificate":
      return stop(
        `at ${url} cannot be trusted`,
        "If it has a private authority, name its file in NODE_EXTRA_CA_CERTS.",
      );
    case "bad_request":
      if (proven) return new Outage(`${name} rejected a request (${detail}).`);
      if (/template|alternate/i.test(detail))
        return stop("rejected the conversation", "Check the server's chat template.");
      return /schema|tool|function/i.test(detail)
        ? stop(
            "rejected the tools",
            "Simplify the input of the tool that it names, or use a model that can call tools.",
          )
        : stop("rejected the request", "Check that it takes your --temperature, --reasoning-effort and --max-tokens.");
  }
}
