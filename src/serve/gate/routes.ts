// What the host's server and the reviewers' have in common.
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { EndstateError, type ErrorCode } from "../../base/errors.ts";
import { explain } from "../service.ts";

const STATUS: Partial<Record<ErrorCode, number>> = { not_found: 404, conflict: 409, too_large: 413, bad_option: 422 };

/** Routes whose every failure is answered as `{ detail }`. */
export function jsonRoutes<Bindings extends object>(log: (line: string) => void) {
  return new Hono<{ Bindings: Bindings }>()
    .notFound(() => Response.json({ detail: "There is no such route." }, { status: 404 }))
    .onError((error) => {
      if (error instanceof HTTPException) return error.getResponse();
      const status = error instanceof EndstateError ? STATUS[error.code] : undefined;
      if (status === undefined) log(`A request failed: ${explain(error)}`);
      return Response.json({ detail: explain(error) }, { status: status ?? 500 });
    });
}
