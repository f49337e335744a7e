import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { Post } from "./http.ts";
import type { Quirk } from "./quirks.ts";

/** Whose rules a model's tool schemas follow. */
export type Dialect = "openai" | "anthropic" | "google";

export interface Access {
  readonly baseURL: string;
  readonly apiKey: string | undefined;
  post(url: string, init: Parameters<Post>[1]): Promise<string>;
  /** `post`, as a client library takes it. */
  readonly fetch: typeof fetch;
}

export interface Client {
  readonly api: Pick<LanguageModelV3, "doGenerate">;
  /** Chat completions, for a gateway that turns out not to serve the Responses API. */
  readonly chatApi?: LanguageModelV3;
  readonly dialect: Dialect;
  /** Put on a message, it asks that the prompt be cached up to there. */
  readonly cacheMark?: SharedV3ProviderOptions;
  options(oneCallAtATime: boolean, quirks: ReadonlySet<Quirk>): SharedV3ProviderOptions;
}

/** All that differs between providers. */
export interface Provider {
  /** The first that is set is used. No variable is shared, so no key can reach another provider. */
  readonly keyVariables: readonly string[];
  readonly keyIsOptional?: boolean;
  /** With no key it uses its cloud's own credentials, once one of `ifSet` is set if there are any. */
  readonly signIn?: { readonly ifSet?: readonly string[]; readonly hint: string };
  readonly urlVariables: readonly string[];
  /** Throws if the address needs a setting that is missing. */
  defaultUrl(model: string): string | undefined;
  /** Adds to a base URL what the provider's own client would. */
  completeUrl?(url: URL): void;
  /** Whether the server may render the conversation with an open model's chat template. */
  mayUseTemplate?(isDefaultUrl: boolean): boolean;
  /** The reasoning efforts that it takes, if they are known. */
  readonly efforts?: readonly string[];
  /** Its name in the bundled price list, and in OpenTelemetry's conventions, where that is not our own. */
  readonly pricedAs?: string;
  readonly tracedAs?: string;
  open(model: string, access: Access, effort: string | undefined): Promise<Client>;
}

/** The first of these environment variables that is set. */
export function variable(...names: readonly string[]): string | undefined {
  return names.map((name) => process.env[name]?.trim()).find(Boolean);
}
