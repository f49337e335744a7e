// Configs are often written without types. A misspelt option that is passed over switches a check off in silence.
import type { z } from "zod";
import { EndstateError } from "./errors.ts";
import { isRecord } from "./json.ts";
import { suggest } from "./words.ts";

/** Refuses an option that is not one of `known`. `what` names the function, or the part of its options. */
export function checkOptions(what: string, given: unknown, known: readonly string[]): void {
  const unknown = Object.keys(isRecord(given) ? given : {}).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const near = suggest(unknown, known);
  const message = `${what} has no option "${unknown}".${near.endsWith("?") ? ` ${near}` : ""}`;
  throw badOption(message, `Its options are ${known.join(", ")}.`);
}

/** The same for options that have a schema: parsed with this, an unknown key's issue has the fix as its message. */
export const SUGGESTING: z.core.ParseContext<z.core.$ZodIssue> = {
  error(issue) {
    if (issue.code !== "unrecognized_keys") return undefined;
    const { shape = {} } = (issue.inst?._zod.def ?? {}) as { shape?: object };
    return suggest(
      issue.keys[0] ?? "",
      Object.keys(shape).filter((key) => key !== "$schema"),
    );
  },
};

export function badOption(message: string, hint: string): EndstateError {
  return new EndstateError("bad_option", message, { hint });
}
