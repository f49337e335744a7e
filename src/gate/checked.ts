import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { SUGGESTING } from "../base/options.ts";
import { redact } from "../base/secrets.ts";
import { describeIssues } from "../world/issues.ts";

/** A name, a key or a reason that the host gives. */
export const someText = z.string().trim().min(1).max(10_000);

export function checked<Shape extends z.ZodType>(
  shape: Shape,
  given: unknown,
  what: string,
  hint: string,
): z.output<Shape> {
  const parsed = shape.safeParse(given, SUGGESTING);
  if (parsed.success) return parsed.data;
  throw new EndstateError("bad_option", redact(`${what}: ${describeIssues(parsed.error, given)}`), { hint });
}
