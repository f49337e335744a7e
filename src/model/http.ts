import http from "node:http";
import https from "node:https";
import { messageOf, systemCode } from "../base/errors.ts";
import { CONNECT_TIMEOUT_MS, proxyFor, TunnelAgent, toProxy } from "./proxy.ts";

/** Nothing arrives while a model reasons, so only a very long silence means that a request is lost. */
const SILENCE_TIMEOUT_MS = 30 * 60_000;
const MAX_ANSWER_BYTES = 64 * 2 ** 20;

// TCP keep-alive probes stop a NAT from dropping a quiet connection.
const POOL = { keepAlive: true, keepAliveMsecs: 30_000, maxFreeSockets: 4096, timeout: 60_000 };

/** A request that did not end in a whole 2xx answer. Without a status, the message says what the network did. */
export class HttpFailure extends Error {
  override readonly name = "HttpFailure";
  readonly status: number | undefined;
  readonly headers: http.IncomingHttpHeaders;

  constructor(text: string, status?: number, headers: http.IncomingHttpHeaders = {}) {
    super(text);
    this.status = status;
    this.headers = headers;
  }
}

/**
 * The fetch that providers are given. Node's own gives up after five minutes without an answer, ignores proxies and
 * costs more. This one follows no redirect, so a key goes only where it was meant to.
 */
export function fetchFrom(
  baseUrl: string,
  query: string,
  encode = (body: string): Buffer[] => [Buffer.from(body)],
): typeof fetch {
  const send = sender(new URL(baseUrl));
  return (input, init) =>
    new Promise((resolve, reject) => {
      const url = new URL(String(input));
      if (query) for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
      const body = encode(String(init?.body ?? ""));
      const given = init?.headers;
      const headers = given instanceof Headers || Array.isArray(given) ? Object.fromEntries(given) : given;
      const request = send(url, { ...headers, "content-length": body.reduce((sum, { length }) => sum + length, 0) });

      const signal = init?.signal;
      const abort = () => request.destroy(new Error("aborted"));
      signal?.addEventListener("abort", abort);
      request.on("close", () => signal?.removeEventListener("abort", abort));
      const fail = (error: unknown) => reject(new HttpFailure(messageOf(error) || systemCode(error) || "no answer"));
      request.on("error", fail);
      limitWaiting(request);
      request.on("response", (response) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on("error", () => fail("the answer was cut off"));
        response.on("data", (chunk: Buffer) => {
          chunks.push(chunk);
          size += chunk.length;
          if (size > MAX_ANSWER_BYTES) request.destroy(new Error("the answer is larger than 64 MB"));
        });
        response.on("end", () => {
          const status = response.statusCode ?? 0;
          if (status >= 200 && status < 300) resolve(new Response(Buffer.concat(chunks)));
          else reject(new HttpFailure(Buffer.concat(chunks).toString(), status, response.headers));
        });
      });
      for (const part of body) request.write(part);
      request.end();
      if (signal?.aborted) abort();
    });
}

function sender(base: URL): (url: URL, headers: object) => http.ClientRequest {
  const proxy = proxyFor(base);
  if (proxy && base.protocol === "http:") {
    const address = toProxy(proxy);
    const client = proxy.protocol === "https:" ? https : http;
    const agent = new client.Agent(POOL);
    return (url, headers) =>
      client.request({
        ...address,
        agent,
        method: "POST",
        path: url.href,
        headers: { ...headers, ...address.headers, host: url.host },
      });
  }
  const client = base.protocol === "https:" ? https : http;
  const agent = proxy ? new TunnelAgent(proxy, POOL) : new client.Agent(POOL);
  return (url, headers) => client.request(url, { agent, method: "POST", headers: { ...headers } });
}

function limitWaiting(request: http.ClientRequest): void {
  request.setTimeout(SILENCE_TIMEOUT_MS, () => request.destroy(new Error("it timed out")));
  request.on("socket", (socket) => {
    // The request's own timeout takes over once the socket has connected.
    if (socket.connecting) socket.setTimeout(CONNECT_TIMEOUT_MS);
  });
}
