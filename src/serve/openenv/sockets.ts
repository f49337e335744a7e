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
import type { Held, Registry } from "./registry.ts";
import { answerRpc, type Caller, rpcFailure } from "./rpc.ts";

const NORMAL_CLOSURE = 1000;
// A client waits for each answer, so only a flood gets this far ahead. Reading stops until it has been worked off.
const MOST_WAITING_FRAMES = 16;
const TCP_KEEP_ALIVE_MS = 60_000;

/** What is spoken on a socket. */
interface Dialect {
  answer(message: unknown, caller: Caller & { readonly own: Held }): Promise<Answer>;
  refusal(error: unknown): object;
}

const FRAMES: Dialect = {
  answer: answerFrame,
  refusal: (error) =>
    error instanceof NoFreeSlot
      ? errorFrame("CAPACITY_REACHED", error.message, error.counts)
      : errorFrame("SESSION_ERROR", explain(error)),
};

const BARE_RPC: Dialect = {
  answer: async (message, caller) => ({ frame: await answerRpc(message, caller) }),
  refusal: (error) => rpcFailure(null, error),
};

const DIALECTS = new Map([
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
      const dialect = DIALECTS.get(url.pathname);
      if (!dialect) return refuseUpgrade(stream, 404, "WebSockets are served at /ws and /mcp.");
      // An attached session is never idle, so a peer that has vanished must be noticed some other way.
      request.socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS);
      server.handleUpgrade(request, stream, head, (socket) => {
        // ws has closed the socket with the fitting code by then.
        socket.on("error", () => {});
        const origin = originOf(request.headers);
        try {
          const own = seat(socket, registry, origin, url.searchParams.get("session_id"));
          converse(socket, dialect, { registry, origin, own });
        } catch (error) {
          socket.send(JSON.stringify(dialect.refusal(error)));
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
function seat(socket: WebSocket, registry: Registry, origin: string, id: string | null): Held {
  const held = id === null ? registry.create(origin) : registry.find(id);
  if (!held) throw new Error("There is no such session.");
  if (held.hangUp) throw new Error("This session has a socket already.");
  const { slot } = held.environment.session;
  held.hangUp = () => socket.close(NORMAL_CLOSURE);
  held.endsWithSocket = id === null;
  const left = new Promise<void>((resolve) => {
    socket.once("close", () => {
      held.hangUp = undefined;
      if (held.endsWithSocket) void slot.release();
      resolve();
    });
  });
  if (id !== null) void slot.during(() => left);
  return held;
}

/** Frames carry no ids, so each gets exactly one answer, in order. */
function converse(socket: WebSocket, dialect: Dialect, caller: Caller & { readonly own: Held }): void {
  const inOrder = oneAtATime();
  const { own } = caller;
  let waiting = 0;

  const respond = async (text: string) => {
    if (socket.readyState !== socket.OPEN) return;
    const { frame, close } = await dialect.answer(jsonIn(text), caller);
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
        socket.send(JSON.stringify(dialect.refusal(error)));
        socket.close(NORMAL_CLOSURE);
      })
      .finally(() => --waiting < MOST_WAITING_FRAMES && socket.resume());
  });
}
