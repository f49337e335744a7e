import { EndstateError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { keepSecret, redact } from "../base/secrets.ts";
import { suggest } from "../base/words.ts";
import { type Provider, variable } from "./provider.ts";
import { PROVIDERS } from "./providers.ts";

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
  /** It has no key, and uses its cloud's own credentials. */
  readonly signsIn: boolean;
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

  const urlVariable = provider.urlVariables.find((name) => variable(name));
  const given = baseUrl ?? (urlVariable && variable(urlVariable));
  const address = given ?? provider.defaultUrl(parts.model);
  if (address === undefined) {
    throw new EndstateError("bad_option", `${name} needs the address of its server.`, {
      hint: `Pass --base-url, or set ${provider.urlVariables[0]}.`,
    });
  }
  const keyVariable = provider.keyVariables.find((name) => variable(name)) ?? provider.keyVariables[0] ?? "";
  const url = parseBaseUrl(address, baseUrl === undefined && urlVariable ? urlVariable : "--base-url", keyVariable);
  // People often paste the whole URL of a request.
  url.pathname = url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|responses|messages)$/, "");
  provider.completeUrl?.(url);
  for (const [parameter, value] of url.searchParams) if (!/version/i.test(parameter)) keepSecret(value);
  const { signIn } = provider;
  const maySignIn = signIn !== undefined && (!signIn.ifSet || variable(...signIn.ifSet) !== undefined);
  const key = readKey(name, keyVariable, needsKey && !provider.keyIsOptional && !maySignIn, signIn?.hint);

  return {
    name,
    provider,
    model: parts.model,
    url: url.origin + url.pathname.replace(/\/$/, ""),
    query: url.search.slice(1),
    isDefaultUrl: given === undefined,
    // A run that leaves its calls to workers needs no credentials, nor their packages.
    key: key ?? (needsKey ? undefined : "unused"),
    signsIn: key === undefined && maySignIn,
    keyVariable,
  };
}

function parseBaseUrl(address: string, source: string, keyVariable: string): URL {
  const url = URL.parse(address);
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

function readKey(name: string, keyVariable: string, isRequired: boolean, otherwise?: string): string | undefined {
  const key = variable(keyVariable);
  if (key === undefined) {
    if (!isRequired) return undefined;
    throw new EndstateError("missing_key", `${name} needs an API key, and ${keyVariable} is not set.`, {
      hint: `Set ${keyVariable} in the environment. ${otherwise ?? "To try endstate with no key, use --agent scripted:sloppy."}`,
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
