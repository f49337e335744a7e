import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { z } from "zod";
import { jsonIn } from "../base/json.ts";
import { describeIssue, valueAt } from "../world/issues.ts";

/** One thing wrong with a request, in the shape that FastAPI's clients know. */
export interface Mistake {
  readonly type: string;
  readonly loc: readonly PropertyKey[];
  readonly msg: string;
  readonly input: unknown;
}

export function mistakesIn(error: z.core.$ZodError, value: unknown, within: readonly string[] = []): Mistake[] {
  return error.issues.flatMap((issue) => {
    const mistake = (type: string, path: readonly PropertyKey[]): Mistake => ({
      type,
      loc: [...within, ...path],
      msg: describeIssue(issue, value),
      input: valueAt(value, path) ?? null,
    });
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => mistake("extra_forbidden", [...issue.path, key]));
    }
    return mistake(valueAt(value, issue.path) === undefined ? "missing" : "value_error", issue.path);
  });
}

/** Thrown in a route, this becomes its answer. */
export function httpError(status: number, detail: unknown): HTTPException {
  return new HTTPException(status as HTTPException["status"], { res: Response.json({ detail }, { status }) });
}

/** The request's JSON, with an empty body read as `{}`. Anything else is answered with 422. */
export async function bodyOf<Schema extends z.ZodType>(context: Context, schema: Schema): Promise<z.output<Schema>> {
  const value = jsonIn((await context.req.text()).trim() || "{}");
  if (value === undefined) {
    throw httpError(422, [{ type: "json_invalid", loc: ["body"], msg: "The body is not JSON.", input: null }]);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw httpError(422, mistakesIn(parsed.error, value, ["body"]));
}

/** The server's address as this client knows it, which inside a container is not the one that it listens on. */
export function originOf(headers: Readonly<Record<string, unknown>>): string {
  return `${headers["x-forwarded-proto"] === "https" ? "https" : "http"}://${headers.host}`;
}
