import { EndstateError } from "../base/errors.ts";
import { suggest } from "../base/words.ts";
import { findEndpoint, splitModelName } from "./endpoint.ts";
import type { Model, ModelOptions } from "./model.ts";

export type { Model, ModelOptions };

/** Whether `spec` starts with a provider's name and a colon. */
export function isModelName(spec: string): boolean {
  return splitModelName(spec) !== undefined;
}

/** --base-url is for the provider of the first model among `names`. Another provider's key must not be sent there. */
export function baseUrlFor(name: string, names: readonly string[], baseUrl: string | undefined): string | undefined {
  const served = names.map(splitModelName).find(Boolean);
  return served && served.provider === splitModelName(name)?.provider ? baseUrl : undefined;
}

/** Checks the name, key and options, and loads the provider's client. It sends nothing. */
export async function connectModel(spec: string, options: ModelOptions = {}, needsKey = true): Promise<Model> {
  const endpoint = findEndpoint(spec, options.baseUrl, needsKey);
  const { efforts } = endpoint.provider;
  if (options.reasoningEffort !== undefined && efforts && !efforts.includes(options.reasoningEffort)) {
    throw new EndstateError("bad_option", `${spec} has no reasoning effort "${options.reasoningEffort}".`, {
      hint: suggest(options.reasoningEffort, efforts),
    });
  }
  const { openModel } = await import("./client.ts");
  return openModel(endpoint, options);
}
