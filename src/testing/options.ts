import { EndstateError } from "../base/errors.ts";
import { suggest } from "../base/words.ts";

/** A misspelt key would be passed over, and the test would check less than it seems to. */
export function requireKnownKeys(method: string, given: object | undefined, known: readonly string[]): void {
  const stray = Object.keys(given ?? {}).find((key) => !known.includes(key));
  if (stray === undefined) return;
  throw new EndstateError("bad_option", `${method} takes no "${stray}".`, { hint: suggest(stray, known) });
}
