// Catches the requests of code that runs in our own process, where trials share connections: so by request, not socket.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, type ClientRequest, createServer, type RequestOptions } from "node:http";
import { type AddressInfo, connect, Socket } from "node:net";
import { getGlobalDispatcher, setGlobalDispatcher } from "undici7";
import { messageOf } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import type { Outside, Traffic } from "../../world/services.ts";
import { answerForService, refuse, sendError } from "./answer.ts";
import { Destinations, urlOf } from "./destinations.ts";
import { warnOnce } from "./warnings.ts";

interface Scope {
  readonly destinations: Destinations;
  readonly traffic: Traffic;
}

const scopes = new AsyncLocalStorage<Scope>();
const destinationsOf = new WeakMap<Outside, Destinations>();
/** The requests that are on their way to our server, by the path that each was given. */
const redirected = new Map<string, Scope & { url: URL }>();
let installed: Promise<void> | undefined;

/** Runs `work` with the requests that it makes through fetch, undici, http and https going to `traffic`. */
export async function catchingRequests<Result>(outside: Outside, traffic: Traffic, work: () => Promise<Result>) {
  installed ??= install();
  await installed;
  const destinations = cached(destinationsOf, outside, () => {
    for (const [name, service] of Object.entries(outside.services ?? {})) {
      if (service.env) process.env[service.env] ??= service.url ?? urlOf(name, service).origin;
    }
    return new Destinations(outside, process.env);
  });
  return scopes.run({ destinations, traffic }, work);
}

/** The path on our server for a request that is caught. */
function redirect(method: string, url: URL | null): string | undefined {
  const scope = scopes.getStore();
  if (!scope || !url || ["direct", "model"].includes(scope.destinations.of(method, url).kind)) return undefined;
  const path = `/${randomUUID()}`;
  redirected.set(path, { ...scope, url });
  return path;
}

async function install(): Promise<void> {
  const server = createServer((request, response) => {
    const found = redirected.get(request.url ?? "");
    redirected.delete(request.url ?? "");
    if (!found) return sendError(response, 502, "endstate could not tell where this request was meant to go.");
    const caught = { request, response: response.setHeader("connection", "close"), url: found.url };
    const destination = found.destinations.of(request.method ?? "GET", found.url);
    if (destination.kind !== "service") return refuse(caught, found.traffic);
    answerForService(caught, destination, found.traffic).catch((error) => sendError(response, 502, messageOf(error)));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  redirectFetch(port);
  redirectHttp(port);
  refuseOtherConnections();
}

function redirectFetch(port: number): void {
  setGlobalDispatcher(
    getGlobalDispatcher().compose((dispatch) => (options, handler) => {
      const path = redirect(options.method, URL.parse(`${new URL(String(options.origin)).origin}${options.path}`));
      return dispatch(path ? { ...options, origin: `http://127.0.0.1:${port}`, path } : options, handler);
    }),
  );
}

/** A mail client, or a client with a dispatcher of its own, must still not reach the real thing. */
function refuseOtherConnections(): void {
  const connectSocket = Socket.prototype.connect;
  Reflect.set(Socket.prototype, "connect", function (this: Socket, ...args: Parameters<Socket["connect"]>) {
    const [first, second]: unknown[] = args.flat();
    const { host, port } = isRecord(first) ? first : { port: first, host: second };
    const address = `${typeof host === "string" ? host.toLowerCase() : "localhost"}:${port}`;
    const { destinations, traffic } = scopes.getStore() ?? {};
    const { services, mail, secureMail, models } = destinations ?? {};
    const isCaught = [services, mail, secureMail].some((pattern) => pattern?.test(address)) && !models?.test(address);
    if (!isCaught) return connectSocket.apply(this, args);
    const message = `endstate refused a connection to ${address}. In its own process it catches only fetch, http and https. Use those, or \`send\` for mail, or run the agent as a module or a command.`;
    warnOnce(message);
    traffic?.refused({ method: "CONNECT", url: new URL(`http://${address.replace(/^(.*:.*):/, "[$1]:")}`) });
    return this.destroy(new Error(message));
  });
}

function redirectHttp(port: number): void {
  const addRequest = Reflect.get(Agent.prototype, "addRequest");
  Reflect.set(Agent.prototype, "addRequest", function (this: Agent, request: ClientRequest, options: RequestOptions) {
    const host = request.host.includes(":") ? `[${request.host}]` : request.host;
    const path = redirect(request.method, URL.parse(request.path, `${request.protocol}//${host}:${options.port}`));
    if (!path) return addRequest.call(this, request, options);
    request.path = path;
    // Only once it is connected, since a client of https would wait for a handshake.
    const socket = connect(port, "127.0.0.1", () => request.onSocket(socket));
    socket.on("error", (error) => request.destroy(error));
  });
}
