// The HTTP requests of an agent's Node code whose answers it still awaits.
const channels: typeof import("node:diagnostics_channel") = require("node:diagnostics_channel");
const { performance }: typeof import("node:perf_hooks") = require("node:perf_hooks");

type Socket = import("node:net").Socket;
interface Request extends NodeJS.EventEmitter {
  readonly method: string;
  readonly upgrade?: unknown;
  /** undici has the first, and `node:http` the second. */
  readonly headers?: object;
  getHeaders?(): object;
}
interface Message {
  readonly request: Request;
  readonly socket: Socket;
  readonly response: import("node:http").IncomingMessage;
}

interface Open {
  readonly since: number;
  readonly among: Map<Request, Open>;
  socket?: Socket;
  /** Set once the headers have come. A body that nobody reads may never end. */
  isRead?: () => boolean;
}

/** A subscription to them has no end. A model's streamed answer comes to a POST. */
const EVENTS = "text/event-stream";
const opened = new WeakMap<Request, Open>();

function hidden(name: string, holder: object = {}): { readonly paused?: boolean } | undefined {
  const key = Object.getOwnPropertySymbols(holder).find(({ description }) => description === name);
  return key && Reflect.get(holder, key);
}

/** undici pauses when the reader lags. It has no public way to tell, and over HTTP/2 no parser. */
function isParsing(request: Request, socket: Socket | undefined): boolean {
  return (hidden("parser", socket) ?? hidden("controller", request))?.paused === false;
}

/** `node:http` stops once its buffer is full, as when it is piped to a stream that nobody reads. */
function isReading({ complete, readableFlowing, readableLength, readableHighWaterMark }: Message["response"]): boolean {
  return !complete && readableFlowing !== null && readableLength < readableHighWaterMark;
}

/** A server may hold its headers back until the first event. */
function asksForEvents(request: Request): boolean {
  return request.method === "GET" && Object.values(request.getHeaders?.() ?? request.headers ?? {}).includes(EVENTS);
}

function end({ request }: Pick<Message, "request">): void {
  opened.get(request)?.among.delete(request);
}

function answered(request: Request, headers: object, isRead: (open: Open) => boolean): void {
  const open = opened.get(request);
  if (!open) return;
  if (request.method === "GET" && Object.values(headers).join().includes(EVENTS)) end({ request });
  open.isRead = () => isRead(open);
}

class PendingRequests {
  /** From now on, each new request goes to the one that `owner` gives. */
  static watch(owner: () => PendingRequests | undefined): void {
    const on = (name: string, listener: (message: Message) => void) =>
      channels.subscribe(name, (message) => listener(message as Message));
    const begin = ({ request }: Message) => {
      const requests = owner();
      // undici tells of no end to one that becomes a WebSocket or a tunnel.
      if (!requests || request.upgrade || request.method === "CONNECT" || asksForEvents(request)) return false;
      const open = { since: performance.now(), among: requests.#open };
      opened.set(request, open);
      requests.#open.set(request, open);
      return true;
    };
    on("undici:request:create", begin);
    on("undici:client:sendHeaders", ({ request, socket }) => Object.assign(opened.get(request) ?? {}, { socket }));
    on("undici:request:headers", ({ request, response }) =>
      answered(request, response.headers, ({ socket }) => isParsing(request, socket)),
    );
    on("undici:request:trailers", end);
    on("undici:request:error", end);
    on("http.client.request.start", (message) => begin(message) && message.request.once("close", () => end(message)));
    on("http.client.response.finish", ({ request, response }) =>
      answered(request, response.rawHeaders, () => isReading(response)),
    );
  }

  readonly #open = new Map<Request, Open>();

  /** A body that is still coming by now is a stream that stays open. */
  beginTurn(): void {
    for (const [request, { isRead }] of this.#open) if (isRead) this.#open.delete(request);
  }

  /** When each of those that are awaited was made. */
  awaited(): number[] {
    return [...this.#open.values()].filter(({ isRead }) => isRead?.() ?? true).map(({ since }) => since);
  }
}

export type PendingRequestsClass = typeof PendingRequests;
module.exports = PendingRequests;
