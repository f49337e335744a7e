// Requests to a world's services, as tasks write them in `expect` and in `solution`.
import { z } from "zod";
import { type JsonObject, own } from "../base/json.ts";
import { suggest } from "../base/words.ts";
import { REQUESTS } from "../state/changeset.ts";
import type { Call } from "../world/call.ts";
import { findRoute, isRead, MAIL_TOOL, requestTool, type Service } from "../world/services.ts";
import type { World } from "../world/world.ts";
import type { Effect } from "./effect.ts";
import { type Refuse, readValues } from "./effect-values.ts";

const FIELDS = ["method", "path", "query", "body", "status"];

export const requestStep = z.strictObject({
  request: z.string().describe("The service that the request goes to."),
  method: z.string().optional().describe("The default is POST."),
  path: z.string().regex(/^\/[^?]*$/, "expected a path that starts with /, with its query under `query`"),
  query: z.record(z.string(), z.unknown()).optional(),
  body: z.unknown().optional(),
  fails: z.boolean().optional().describe("The service is meant to answer with an error."),
});

export const mailStep = z.strictObject({
  send: z.literal("email").describe("A mail goes out."),
  to: z.union([z.string(), z.array(z.string())]),
  subject: z.string().optional(),
  body: z.string().optional(),
  attachments: z.array(z.string()).optional().describe("The names of the files."),
});

type Step = z.output<typeof requestStep | typeof mailStep>;

/** The call that a step of a solution stands for. */
export function outgoingCall(step: Step): Call {
  if ("send" in step) {
    const { send: _, ...args } = step;
    return { tool: MAIL_TOOL, args } as Call;
  }
  const { request, fails, method = "POST", ...rest } = step;
  return { tool: requestTool(request), args: { method: method.toUpperCase(), ...rest }, fails } as Call;
}

/** The same, checked against the world. */
export function readOutgoingStep(step: Step, world: World, refuse: Refuse): Call {
  if ("request" in step) {
    const { request, method = "POST", path } = step;
    requireRoute(request, serviceNamed(request, world, refuse), method.toUpperCase(), path, refuse);
  }
  return outgoingCall(step);
}

export function readRequestEffect(name: string, written: JsonObject, world: World, refuse: Refuse): Effect {
  const service = serviceNamed(name, world, refuse);
  const stray = Object.keys(written).find((field) => !FIELDS.includes(field));
  if (stray !== undefined) {
    refuse(["with", stray], `a request has no "${stray}".`, `It has ${FIELDS.join(", ")}. Fields go under \`body\`.`);
  }
  const { path } = written;
  const method = typeof written.method === "string" ? written.method.toUpperCase() : undefined;
  if (typeof path === "string") requireRoute(name, service, method, path, refuse);
  const request = { method: method ?? "", path: typeof path === "string" ? path : "", query: {}, body: {} };
  if (method && isRead({ ...service, reads: Array.isArray(service.reads) ? service.reads : [] }, request)) {
    refuse(["with", "method"], "that request only reads, so it is never an effect.", "Leave it out.");
  }
  const values = readValues({ ...written, ...(method && { method }) }, undefined, ["with"], refuse);
  return { op: "insert", table: REQUESTS, with: { service: name, ...values } };
}

function serviceNamed(name: string, { name: world, services = {} }: World, refuse: Refuse): Service {
  const service = own(services, name);
  return (
    service ?? refuse(["request"], `world "${world}" has no service "${name}".`, suggest(name, Object.keys(services)))
  );
}

function requireRoute(name: string, service: Service, method: string | undefined, path: string, refuse: Refuse): void {
  const methods = method === undefined ? ["POST", "PUT", "PATCH", "DELETE"] : [method];
  if (methods.some((one) => findRoute(service, one, path))) return;
  const route = `${method ?? "POST"} ${path}`;
  refuse([], `the service "${name}" has no route for ${route}.`, suggest(route, Object.keys(service.routes ?? {})));
}
