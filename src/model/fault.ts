import { AgentFault, EndstateError, Outage } from "../base/errors.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Failure } from "./failure.ts";
import type { Role } from "./usage.ts";

/**
 * Says whose fault a failure is, once retrying is over. `proven` means that the provider has answered other requests
 * with the same tools and settings, so a rejection is about this conversation and need not stop the run.
 */
export function faultFor({ kind, detail }: Failure, endpoint: Endpoint, role: Role, proven: boolean): Error {
  const { name, url, keyVariable } = endpoint;
  const stop = (what: string, hint: string) =>
    new EndstateError("provider_refused", `${name} ${what} (${detail}).`, { hint });

  switch (kind) {
    case "context": {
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
      return endpoint.key === undefined
        ? stop("asks for a key", `Set ${keyVariable} in the environment.`)
        : stop("refused the key", `Check that ${keyVariable} is a key for ${url}, and that it may use this model.`);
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
      return /schema|tool|function/i.test(detail)
        ? stop(
            "rejected the tools",
            "Simplify the input of the tool that it names, or use a model that can call tools.",
          )
        : stop("rejected the request", "Check that it takes your --temperature, --reasoning-effort and --max-tokens.");
  }
}
