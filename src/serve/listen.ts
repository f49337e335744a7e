import { once } from "node:events";
import { createServer, IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { EndstateError, messageOf, systemCode } from "../base/errors.ts";
import { checkHeaders, MAX_BODY_BYTES, type Rejection, TOO_LARGE } from "./guard.ts";

// Longer than any common client keeps an idle connection, so that we never close one that is about to be used.
const KEEP_ALIVE_MS = 95_000;

export interface ListenOptions {
  /** Default: 127.0.0.1. Whoever passes another must ask for a credential in `fetch` and `upgrade`. */
  readonly host?: string;
  /** Default: any free port. */
  readonly port?: number;
  /** Names that `Host` may have, beside `localhost` and addresses. */
  readonly allowedHosts?: readonly string[];
  fetch(request: Request): Response | Promise<Response>;
  /** Takes a WebSocket handshake. */
  upgrade?(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

export interface Listener {
  /** With no trailing slash. */
  readonly url: string;
  close(): Promise<void>;
}

/** Java's HTTP client offers an upgrade to h2c with every request, and Node would pass each one to `upgrade`. */
class UpgradingToWebSocket extends IncomingMessage {
  get upgrade(): boolean {
    return this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(_offered: unknown) {}
}

/** An HTTP server whose handlers see only requests with a sound `Host`, `Origin` and size. */
export async function listen(options: ListenOptions): Promise<Listener> {
  const { host = "127.0.0.1", port = 0, fetch, upgrade } = options;
  const allowedHosts = [host, ...(options.allowedHosts ?? [])];
  const route = getRequestListener((request) => fetch(request), { overrideGlobalObjects: false });

  const handle = async (request: IncomingMessage, response: ServerResponse) => {
    const rejection = checkHeaders(request, allowedHosts);
    if (rejection) return reject(response, rejection);
    const rawBody = await readBody(request);
    // The adapter takes the body from `rawBody` when the stream has been read already.
    return rawBody ? route(Object.assign(request, { rawBody }), response) : reject(response, TOO_LARGE);
  };
  const settings = { keepAliveTimeout: KEEP_ALIVE_MS, ...(upgrade && { IncomingMessage: UpgradingToWebSocket }) };
  const server = createServer(settings, (request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  if (upgrade) {
    server.on("upgrade", (request: IncomingMessage, socket: Duplex, head: Buffer) => {
      socket.on("error", () => socket.destroy());
      const rejection = checkHeaders(request, allowedHosts);
      if (rejection) refuseUpgrade(socket, rejection.status, rejection.detail);
      else upgrade(request, socket, head);
    });
  }

  await once(server.listen({ host, port, backlog: 4096 }), "listening").catch((cause: unknown) => {
    const taken = systemCode(cause) === "EADDRINUSE";
    const why = taken ? "another program is using it" : messageOf(cause);
    throw new EndstateError("bad_option", `Cannot listen on port ${port} of ${host}: ${why}.`, {
      hint: taken
        ? "Choose another --port, or 0 for any free one."
        : "Give an address of this machine, and a free port.",
      cause,
    });
  });
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

export function refuseUpgrade(socket: Duplex, status: number, detail: string): void {
  const body = JSON.stringify({ detail });
  const headers = ["Connection: close", "Content-Type: application/json", `Content-Length: ${Buffer.byteLength(body)}`];
  socket.end([`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers, "", body].join("\r\n"), () => socket.destroy());
}

/** Node discards the rest of the body, so a client that is still sending gets to read the answer. */
function reject(response: ServerResponse, { status, detail }: Rejection): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ detail }));
}

/** Gives nothing as soon as the body passes the limit, and keeps no more of it. */
function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((resolve, fail) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) chunks.push(chunk);
      else resolve(undefined);
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", fail);
  });
}
