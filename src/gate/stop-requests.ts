// A call is run again, and may never commit. So a request that could change something must not leave from inside one.
import { subscribe } from "node:diagnostics_channel";
import { Agent, type ClientRequest } from "node:http";
import { connect } from "node:http2";
import { Socket } from "node:net";
import { PassThrough } from "node:stream";
import { TRACER_PATHS } from "../base/hosts.ts";
import type { Tool } from "../world/tool.ts";
import { isExistingTool } from "./existing-tool.ts";
import { type RunningCall, running, stop, USE_SEND } from "./running-call.ts";
import { guardBuiltInSqlite, guardDrivers } from "./stop-connections.ts";

let installing: Promise<void> | undefined;

/** A wrapped tool is run once, outside any transaction. */
export async function stoppingRequests<Result>(
  name: string,
  tool: Tool | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  if (isExistingTool(tool)) return work();
  installing ??= guardDrivers().then(install);
  await installing;
  guardBuiltInSqlite();
  const call: RunningCall = { tool: name, readOnly: tool?.readOnly === true };
  return running.run(call, work).finally(() => {
    call.ended = performance.now();
    // The tool may have caught the error, or wrapped it.
    return call.stopped && Promise.reject(call.stopped);
  });
}

/** Any span or error may set off a batch of the whole application's. A path such as /v1/logs could be anyone's. */
const isTracing = (path: unknown, headers: unknown) =>
  TRACER_PATHS.test(String(path).replace(/\?.*/, "")) || String(headers).includes("OTel-OTLP-Exporter");

/** A tool that is `readOnly` may search by POST. */
const objectionTo = (method: string, host: unknown, path: unknown, headers: unknown) =>
  !running.getStore() || /^(GET|HEAD|OPTIONS|CONNECT)$/i.test(method) || isTracing(path, headers)
    ? undefined
    : stop(`made a ${method} request to ${host}`, "maybe", USE_SEND);

interface UndiciRequest {
  readonly method: string;
  readonly origin: unknown;
  readonly path: string;
  readonly headers: unknown;
  /** It is aborted with this, just before the first byte would be written. */
  error?: Error;
}

/** These are below every client, whenever it took its reference to `fetch` or to `request`. */
function install(): void {
  // A repeating timer, such as a buffer's flush, is the application's, even if a tool is the first to need it.
  globalThis.setInterval = new Proxy(setInterval, {
    apply: (...call) => running.run(undefined, () => Reflect.apply(...call)),
  });

  subscribe("undici:request:create", (message) => {
    const { request } = message as { request: UndiciRequest };
    const objection = objectionTo(request.method, request.origin, request.path, request.headers);
    if (objection) request.error = objection;
  });
  const agent = Agent.prototype as Agent & { addRequest(request: ClientRequest, ...rest: unknown[]): void };
  const { addRequest } = agent;
  agent.addRequest = function (request, ...rest) {
    const objection = objectionTo(request.method, request.host, request.path, request.getHeader("user-agent"));
    if (objection) throw objection;
    addRequest.call(this, request, ...rest);
  };

  // Node does not export the class of an HTTP/2 session.
  const socketless = () =>
    connect("http://localhost", { createConnection: () => new PassThrough() }).on("error", () => {});
  const sample = socketless();
  const session: typeof sample = Object.getPrototypeOf(sample);
  sample.destroy();
  const { request } = session;
  session.request = function (headers, ...rest) {
    const { ":method": method = "GET", ":authority": host = this.originSet?.[0] ?? "an HTTP/2 server" } = headers ?? {};
    const objection = objectionTo(String(method), host, headers?.[":path"], headers?.["user-agent"]);
    if (!objection) return request.call(this, headers, ...rest);
    // gRPC would take a throw for a lost connection, and try again without end.
    const nowhere = socketless();
    return request
      .call(nowhere, headers)
      .destroy(objection)
      .once("close", () => nowhere.destroy());
  };

  // Every SMTP client begins a mail with this line, inside TLS too.
  const { _write } = Socket.prototype;
  Socket.prototype._write = function (data: Buffer | string, encoding, done) {
    const isMail = running.getStore() && /^MAIL FROM:/i.test(String(data.slice(0, 10)));
    const objection = isMail && stop("sent a mail by SMTP", "yes", USE_SEND);
    if (objection) done(objection);
    else _write.call(this, data, encoding, done);
  };
}
