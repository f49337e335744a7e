import type { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import type { Locate } from "../base/files/document.ts";
import { describeIssues } from "../world/issues.ts";

/** Validates a value from another project's file. A failure says where, and that it is not `what` it should be. */
export function checked<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  { locate, what, hint }: { locate: Locate; what: string; hint: string },
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const place = locate(parsed.error.issues[0]?.path ?? []);
  throw new EndstateError("bad_file", `${place}: this is not ${what}: ${describeIssues(parsed.error, value)}`, {
    hint,
  });
}
