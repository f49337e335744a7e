import type { z } from "zod";
import { EndstateError, type ErrorCode } from "../base/errors.ts";
import type { Locate } from "../base/files/document.ts";
import { isRecord } from "../base/json.ts";
import { SUGGESTING } from "../base/options.ts";
import { redact } from "../base/secrets.ts";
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

export function describeIssues({ issues }: { readonly issues: readonly z.core.$ZodIssue[] }, input: unknown): string {
  const described = issues.slice(0, MOST_ISSUES).map((issue) => describeIssue(issue, input));
  return `${described.join("; ")}.`;
}

interface Source {
  readonly locate: Locate;
  readonly hint: string;
  /** What the value should be, such as "a list of tests". */
  readonly what?: string;
  readonly code?: ErrorCode;
}

/** The value as its schema reads it, or an error that gives the place, the cause and the fix. */
export function readAs<Schema extends z.ZodType>(schema: Schema, value: unknown, source: Source): z.output<Schema> {
  const parsed = schema.safeParse(value, SUGGESTING);
  if (parsed.success) return parsed.data;
  const { locate, what, hint, code = "bad_file" } = source;
  const { path, problem } = problemIn(parsed.error.issues.flatMap(innermost), value);
  throw new EndstateError(code, redact(`${locate(path)}: ${what ? `this is not ${what}: ` : ""}${problem}`), { hint });
}

function problemIn(issues: readonly z.core.$ZodIssue[], value: unknown) {
  // A misspelt key also makes the right one look missing, and is the better thing to report.
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (!unknown) return { path: issues[0]?.path ?? [], problem: describeIssues({ issues }, value) };
  const [key = ""] = unknown.keys;
  const inside = unknown.path.length > 0 ? ` in ${showPath(unknown.path)}` : "";
  return { path: [...unknown.path, key], problem: `unknown key "${key}"${inside}. ${unknown.message}` };
}

/** Of a union's branches, the one of the right kind says what is wrong. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union") return [issue];
  const strays = (branch: z.core.$ZodIssue[]) =>
    branch.flatMap((inner) => (inner.code === "unrecognized_keys" && inner.path.length === 0 ? inner.keys : [])).length;
  const [rightKind] = issue.errors
    .filter((branch) => branch.some(({ code, path }) => code !== "invalid_type" || path.length > 0))
    .sort((a, b) => strays(a) - strays(b));
  if (!rightKind) return [issue];
  return rightKind.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] }));
}
