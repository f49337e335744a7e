import type { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { showValue } from "../base/words.ts";

const MOST_ISSUES = 8;

export function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>(
    (value, step) => (isRecord(value) || Array.isArray(value) ? Reflect.get(value, step) : undefined),
    root,
  );
}

export function showPath(path: readonly PropertyKey[]): string {
  return path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`))
    .join("")
    .replace(/^\./, "");
}

/** One validation issue, naming the field, what it needs and what it got. */
export function describeIssue(issue: z.core.$ZodIssue, input: unknown): string {
  const field = showPath(issue.path);
  if (issue.code === "unrecognized_keys") {
    const near = issue.message.endsWith("?") ? ` (${issue.message.replace("Did", "did")})` : "";
    return `unknown ${field ? `key in ${field}` : "key"}: ${issue.keys.join(", ")}${near}`;
  }
  const value = valueAt(input, issue.path);
  if (value === undefined && field) return `${field} is required`;
  const need = issue.message.replace(/^Invalid (input|option): /, "").replace(/, received \w+$/, "");
  return `${field ? `${field}: ` : ""}${need}, got ${showValue(value)}`;
}

export function describeIssues(error: z.core.$ZodError, input: unknown): string {
  const described = error.issues.slice(0, MOST_ISSUES).map((issue) => describeIssue(issue, input));
  return `${described.join("; ")}.`;
}

/** The value as its schema reads it. `place` is its file and line. */
export function readAs<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  place: string,
  hint: string,
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new EndstateError("bad_file", `${place}: ${describeIssues(parsed.error, value)}`, { hint });
}
