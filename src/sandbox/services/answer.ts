// Answers over HTTP for a service, or for a host that is refused.

import type { IncomingMessage, ServerResponse } from "node:http";
import { isJsonObject, type Json } from "../../base/json.ts";
import { requestTool, type Traffic } from "../../world/services.ts";
import { readBody, readQuery } from "./bodies.ts";
import { type Destination, refusalOf } from "./destinations.ts";
import type { Answered } from "./outgoing.ts";
import { warnOnce } from "./warnings.ts";

const IDEMPOTENCY_HEADERS = ["idempotency-key", "x-idempotency-key", "paypal-request-id"];

export interface Caught {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** Where the request was meant to go. */
  readonly url: URL;
}

export async function answerForService(
  { request, response, url }: Caught,
  { name, path }: Destination & { kind: "service" },
  traffic: Traffic,
): Promise<void> {
  const key = IDEMPOTENCY_HEADERS.map((header) => request.headers[header]).find(Boolean);
  const args = {
    method: request.method ?? "GET",
    path,
    query: readQuery(url),
    body: await readBody(request),
    ...(key && { idempotencyKey: String(key) }),
  };
  const { result, fault } = await traffic.call(requestTool(name), args);
  if (!fault) return send(response, result as Answered);
  if (fault.kind === "partial") return send(response, fault.reply?.result as Answered, { cutOff: true });
  // An injected fault's text starts with its status.
  const message = String(isJsonObject(result) && result.error);
  sendError(response, Number.parseInt(message, 10), message);
}

export function refuse({ request, response, url }: Caught, traffic: Traffic): void {
  const method = request.method ?? "GET";
  const message = refusalOf(method, url);
  warnOnce(message);
  traffic.refused({ method, url });
  sendError(response, 403, message);
}

/** In the shape from which most clients take an error's text. */
export function sendError(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) response.destroy();
  else send(response, { status, body: { error: { message } } });
}

function send(response: ServerResponse, { status, body, headers }: Answered, { cutOff = false } = {}): void {
  const type = headers?.["content-type"] ?? typeOf(body);
  const isText = typeof body === "string" && (body === "" || !type.includes("json"));
  const bytes = Buffer.from(isText ? body : JSON.stringify(body));
  response.writeHead(status, { ...headers, "content-type": type, "content-length": bytes.length });
  if (cutOff) response.write(bytes.subarray(0, bytes.length / 2), () => response.destroy());
  else response.end(bytes);
}

const typeOf = (body: Json) => (typeof body === "string" ? "text/plain; charset=utf-8" : "application/json");
