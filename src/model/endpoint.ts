import { EndstateError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { keepSecret, redact } from "../base/secrets.ts";
import { suggest } from "../base/words.ts";
import { PROVIDERS, type Provider } from "./providers.ts";

/** Where a model is, and the key to it. */
export interface Endpoint {
  /** As `provider:model`. */
  readonly name: string;
  readonly provider: Provider;
  readonly model: string;
  /** Safe to show and to store. */
  readonly url: string;
  /** The base URL's query, which goes with each request and may hold a secret. */
  readonly query: string;
  readonly isDefaultUrl: boolean;
  readonly key: string | undefined;
  /** The variable that the key came from, or should be put in. */
  readonly keyVariable: string;
}

/** Splits `provider:model` at its first colon, since a model's name may hold more. */
export function splitModelName(name: string): { provider: string; model: string } | undefined {
  const colon = name.indexOf(":");
  const provider = name.slice(0, Math.max(0, colon));
  return own(PROVIDERS, provider) && { provider, model: name.slice(colon + 1).trim() };
}

export function findEndpoint(name: string, baseUrl: string | undefined, needsKey = true): Endpoint {
  const parts = splitModelName(name);
  const provider = parts && PROVIDERS[parts.provider];
  if (!provider || !parts.model) {
    const choices = parts ? "" : ` ${suggest(name.split(":")[0] ?? "", Object.keys(PROVIDERS))}`;
    throw new EndstateError("bad_option", `"${name}" does not name a model.`, {
      hint: `Write provider:model, such as openai:gpt-5.${choices}`,
    });
  }

  const urlVariable = provider.urlVariables.find(variable);
  const given = baseUrl ?? (urlVariable && variable(urlVariable));
  const address = given ?? provider.defaultUrl();
  if (address === undefined) {
    throw new EndstateError("bad_option", `${name} needs the address of its server.`, {
      hint: `Pass --base-url, or set ${provider.urlVariables[0]}.`,
    });
  }
  const keyVariable = provider.keyVariables.find(variable) ?? provider.keyVariables[0] ?? "";
  const url = parseBaseUrl(address, baseUrl === undefined && urlVariable ? urlVariable : "--base-url", keyVariable);
  // People often paste the whole URL of a request.
  const path = url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|responses|messages)$/, "");
  for (const [parameter, value] of url.searchParams) if (!/version/i.test(parameter)) keepSecret(value);

  return {
    name,
    provider,
    model: parts.model,
    url: url.origin + (provider.completePath?.(path, url.hostname) ?? path),
    query: url.search.slice(1),
    isDefaultUrl: given === undefined,
    key: readKey(name, keyVariable, needsKey && !provider.keyIsOptional),
    keyVariable,
  };
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function parseBaseUrl(address: string, source: string, keyVariable: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new EndstateError("bad_option", `${source} is not an HTTP address: "${redact(address)}".`, {
      hint: "Write it in full, such as http://localhost:11434/v1.",
    });
  }
  if (url.username || url.password) {
    throw new EndstateError("bad_option", `${source} holds a user name or password.`, {
      hint: `Take it out of the address, and put the key in ${keyVariable}.`,
    });
  }
  return url;
}

function readKey(name: string, keyVariable: string, isRequired: boolean): string | undefined {
  const key = variable(keyVariable);
  if (key === undefined) {
    if (!isRequired) return undefined;
    throw new EndstateError("missing_key", `${name} needs an API key, and ${keyVariable} is not set.`, {
      hint: `Set ${keyVariable} in the environment. To try endstate with no key, use --agent scripted:sloppy.`,
    });
  }
  keepSecret(key);
  if (/[^ -~]/.test(key)) {
    throw new EndstateError("missing_key", `${keyVariable} holds a line break or another character that no key has.`, {
      hint: "Copy the key again.",
    });
  }
  return key;
}
