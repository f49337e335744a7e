import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { jsonIn } from "../../base/json.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { MAX_BODY_BYTES } from "../guard.ts";
import { refuseUpgrade } from "../listen.ts";
import { originOf } from "../requests.ts";
import { explain } from "../service.ts";
import { NoFreeSlot } from "../slots.ts";
import { type Answer, answerFrame, errorFrame } from "./frames.ts";
import type { Registered, Registry } from "./registry.ts";
import { answerRpc, type Caller, rpcFailure } from "./rpc.ts";

const NORMAL_CLOSURE = 1000;
// A client waits for each answer, so only a flood gets this far ahead. Reading stops until it has been worked off.
const MOST_WAITING_FRAMES = 16;
const TCP_KEEP_ALIVE_MS = 60_000;

/** What is spoken on a socket. */
interface SocketProtocol {
  answer(message: unknown, caller: Caller & { readonly own: Registered }): Promise<Answer>;
  refusal(error: unknown): object;
}

const FRAMES: SocketProtocol = {
  answer: answerFrame,
  refusal: (error) =>
    error instanceof NoFreeSlot
      ? errorFrame("CAPACITY_REACHED", error.message, error.counts)
      : errorFrame("SESSION_ERROR", explain(error)),
};

const BARE_RPC: SocketProtocol = {
  answer: async (message, caller) => ({ frame: await answerRpc(message, caller) }),
  refusal: (error) => rpcFailure(null, error),
};

const PROTOCOLS = new Map([
  ["/ws", FRAMES],
  ["/mcp", BARE_RPC],
]);

export interface Sockets {
  upgrade(url: URL, request: IncomingMessage, socket: Duplex, head: Buffer): void;
  close(): void;
}

export function openEnvSockets(registry: Registry): Sockets {
  const server = new WebSocketServer({ noServer: true, maxPayload: MAX_BODY_BYTES });
  return {
    upgrade(url, request, stream, head) {
      const protocol = PROTOCOLS.get(url.pathname);
      if (!protocol) return refuseUpgrade(stream, 404, "WebSockets are served at /ws and /mcp.");
      // An attached session is never idle, so a peer that has vanished must be noticed some other way.
      request.socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS);
      server.handleUpgrade(request, stream, head, (socket) => {
        // ws has closed the socket with the fitting code by then.
        socket.on("error", () => {});
        const origin = originOf(request.headers);
        try {
          const own = attach(socket, registry, origin, url.searchParams.get("session_id"));
          answerInOrder(socket, protocol, { registry, origin, own });
        } catch (error) {
          socket.send(JSON.stringify(protocol.refusal(error)));
          socket.close(NORMAL_CLOSURE);
        }
      });
    },
    close() {
      for (const socket of server.clients) socket.terminate();
    },
  };
}

/** Puts the socket on a new session, or on the one that it names. */
function attach(socket: WebSocket, registry: Registry, origin: string, id: string | null): Registered {
  const entry = id === null ? registry.create(origin) : registry.find(id);
  if (!entry) throw new Error("There is no such session.");
  if (entry.closeSocket) throw new Error("This session has a socket already.");
  const { slot } = entry.environment.session;
  entry.closeSocket = () => socket.close(NORMAL_CLOSURE);
  entry.endsWithSocket = id === null;
  const left = new Promise<void>((resolve) => {
    socket.once("close", () => {
      entry.closeSocket = undefined;
      if (entry.endsWithSocket) void slot.release();
      resolve();
    });
  });
  if (id !== null) void slot.during(() => left);
  return entry;
}

/** Frames carry no ids, so each gets exactly one answer, in order. */
function answerInOrder(
  socket: WebSocket,
  protocol: SocketProtocol,
  caller: Caller & { readonly own: Registered },
): void {
  const inOrder = oneAtATime();
  const { own } = caller;
  let waiting = 0;

  const respond = async (text: string) => {
    if (socket.readyState !== socket.OPEN) return;
    const { frame, close } = await protocol.answer(jsonIn(text), caller);
    if (frame) await new Promise((sent) => socket.send(JSON.stringify(frame), sent));
    if (!close) return;
    // Freed before the client hears of the close, so that it can connect again at once.
    if (own.endsWithSocket) void own.environment.session.slot.release();
    socket.close(NORMAL_CLOSURE);
  };

  socket.on("message", (data) => {
    if (++waiting >= MOST_WAITING_FRAMES) socket.pause();
    void inOrder(() => own.environment.session.slot.during(() => respond(String(data))))
      .catch((error: unknown) => {
        socket.send(JSON.stringify(protocol.refusal(error)));
        socket.close(NORMAL_CLOSURE);
      })
      .finally(() => --waiting < MOST_WAITING_FRAMES && socket.resume());
  });
}
