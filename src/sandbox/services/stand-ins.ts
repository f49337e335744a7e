// The listeners that an agent's processes reach in place of the network.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import { waitAtMost } from "../../base/deadline.ts";
import { EndstateError, messageOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { isMailServer, MAIL_TOOL, type Outside, type StandIns, type Traffic } from "../../world/services.ts";
import { answerForService, type Caught, refuse, sendError } from "./answer.ts";
import { bareHost, basePath, Destinations, isModelCall, LOOPBACK_ADDRESS, urlOf } from "./destinations.ts";
import { forward, forwardModelCall, tunnel } from "./forward.ts";
import { takeMail } from "./mail.ts";
import { Outgoing } from "./outgoing.ts";
import { runTrust, type Trust } from "./trust.ts";
import { dummyCredentials, hookVariables, proxyVariables } from "./variables.ts";

const TLS_HANDSHAKE = 0x16;
const GREETING_SECONDS = 10;

export interface StandInOptions {
  /** What the child's environment would be without them. */
  readonly env?: NodeJS.ProcessEnv;
  /** The first of the fixed ports: the proxy, SMTP, SMTP over TLS, and then each service. */
  readonly port?: number;
  /** Only model calls are caught, and nothing is refused. */
  readonly modelsOnly?: boolean;
  /** How many workers must load the hook too. Each has its number, from 1, in ENDSTATE_WORKER. */
  readonly workers?: number;
}

export async function openStandIns(outside: Outside, options: StandInOptions = {}): Promise<StandIns> {
  const standIns = new Listeners(outside, await runTrust(), options);
  try {
    await standIns.open();
    return standIns;
  } catch (cause) {
    await standIns.close();
    const hint = "End what is using that port, or choose another.";
    throw new EndstateError("conflict", `The stand-ins cannot listen: ${messageOf(cause)}`, { hint, cause });
  }
}

class Listeners implements StandIns {
  variables: Record<string, string> = {};

  readonly #outside: Outside;
  readonly #trust: Trust;
  readonly #options: StandInOptions & { env: NodeJS.ProcessEnv };
  readonly #destinations: Destinations;
  readonly #proof: string;
  readonly #http = createHttpServer({ keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 2 ** 16 });
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  /** The connections on which a request has come. */
  readonly #asked = new WeakSet<Socket>();
  readonly #closing = new AbortController();
  /** The origin that each service's own port stands for. */
  readonly #origins = new Map<number | undefined, string>();
  #trial: Traffic | undefined;
  #underWay = 0;

  constructor(outside: Outside, trust: Trust, { env = process.env, ...options }: StandInOptions) {
    this.#outside = outside;
    this.#trust = trust;
    this.#options = { env, ...options };
    this.#destinations = new Destinations(outside, env);
    this.#proof = join(trust.folder, randomUUID());
    for (const event of ["request", "upgrade"]) {
      this.#http.on(event, ({ socket }: IncomingMessage) => this.#asked.add(socket));
    }
    this.#http.on("request", (request, response) => void this.#request(request, response));
    this.#http.on("connect", (request, socket: Socket, head) => this.#connect(request, socket, head));
    this.#http.on("upgrade", (request, socket: Socket, head) => this.#upgrade(request, socket, head));
  }

  get busy(): boolean {
    return this.#underWay > 0;
  }

  async open(): Promise<void> {
    const { env, modelsOnly } = this.#options;
    const { services, models, direct, mail, secureMail } = this.#destinations;
    const proxy = await this.#listen((socket) => this.#accept(socket));
    const hooks = (rules: [RegExp, number][], otherwise: number) => {
      const { certificate } = this.#trust;
      const sources = rules.map(([{ source }, port]) => [source, port] as const);
      return hookVariables({ rules: sources, otherwise, certificate, proof: this.#proof }, env);
    };
    writeFileSync(this.#proof, "");
    if (modelsOnly) {
      this.variables = hooks([[models, proxy]], 0);
      return;
    }

    const smtp = await this.#listen((socket) => this.#mail(socket, true));
    const smtps = await this.#listen((socket) => this.#mail(this.#encrypted(socket), false));
    const mailUrl = (url = "") =>
      url.startsWith("smtps:") ? `smtps://127.0.0.1:${smtps}` : `smtp://127.0.0.1:${smtp}`;
    const addresses: Record<string, string> = {
      SMTP_HOST: "127.0.0.1",
      SMTP_PORT: String(env.SMTP_PORT === "465" ? smtps : smtp),
      SMTP_URL: mailUrl(env.SMTP_URL),
    };
    for (const [name, service] of Object.entries(this.#outside.services ?? {})) {
      const url = urlOf(name, service);
      const port = await this.#listen((socket) => this.#accept(socket));
      this.#origins.set(port, url.origin);
      const address = isMailServer(service) ? mailUrl(service.url) : `http://127.0.0.1:${port}${basePath(url)}`;
      if (service.env) addresses[service.env] = address + (service.url?.endsWith("/") ? "/" : "");
    }
    const rules: [RegExp, number][] = [
      [services, proxy],
      [models, proxy],
      [direct, 0],
      [secureMail, smtps],
      [mail, smtp],
      [LOOPBACK_ADDRESS, 0],
      [/^.*:(80|443)$/, proxy],
    ];
    this.variables = {
      ...dummyCredentials(this.#outside, env),
      ...proxyVariables(this.#outside, proxy, this.#trust.bundle),
      ...hooks(rules, proxy),
      ...addresses,
    };
  }

  serve(traffic: Traffic | undefined): void {
    this.#trial = traffic;
  }

  isHooked(port?: number): boolean {
    const notes = readFileSync(this.#proof, "utf8").split("\n");
    const workers = Array.from({ length: this.#options.workers ?? 0 }, (_, at) => `loaded${at + 1}`);
    return [port === undefined ? "loaded" : `listens ${port}`, ...workers].every((note) => notes.includes(note));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(this.#servers.map((server) => new Promise((closed) => server.close(closed))));
    rmSync(this.#proof, { force: true });
  }

  /** Outside a trial, as while an application starts, the routes answer and nothing is kept. */
  get #traffic(): Traffic {
    const call: Traffic["call"] = (tool, args) => new Outgoing(this.#outside).call(tool, args, 0);
    return this.#trial ?? { call, refused: () => {} };
  }

  async #listen(accept: (socket: Socket) => void): Promise<number> {
    const { port } = this.#options;
    const server = createServer({ noDelay: true }, (socket) => {
      this.#sockets.add(socket);
      socket.on("error", () => {}).once("close", () => this.#sockets.delete(socket));
      accept(socket);
    });
    server.listen(port === undefined ? 0 : port + this.#servers.length, "127.0.0.1");
    this.#servers.push(server);
    await once(server, "listening");
    return (server.address() as AddressInfo).port;
  }

  /** One port takes plain HTTP and TLS, which the first byte tells apart. */
  #accept(socket: Socket, target?: URL): void {
    socket.once("readable", () => {
      const first: Buffer | null = socket.read(1);
      if (!first) return void socket.destroy();
      socket.unshift(first);
      const inner = first[0] === TLS_HANDSHAKE ? this.#encrypted(socket, target && bareHost(target)) : socket;
      const traffic = this.#traffic;
      // gRPC, or a client that trusts no certificate but its own, leaves without a request that we could read.
      inner.once("close", () => {
        const name = (inner as { servername?: string | false }).servername;
        const url = target ?? (name ? URL.parse(`https://${name}`) : null);
        if (!url || this.#asked.has(inner)) return;
        if (this.#destinations.of("CONNECT", url).kind === "undeclared") traffic.refused({ method: "CONNECT", url });
      });
      this.#http.emit("connection", inner);
    });
  }

  #encrypted(socket: Socket, host?: string): TLSSocket {
    const { authority } = this.#trust;
    // A client names no host when it connects to an IP address.
    const declared = Object.entries(this.#outside.services ?? {}).map(([name, one]) => bareHost(urlOf(name, one)));
    return new TLSSocket(socket, {
      isServer: true,
      secureContext: authority.contextFor(host ? [host] : ["127.0.0.1", "::1", "localhost", ...declared]),
      SNICallback: (name, use) => use(null, authority.contextFor([name])),
    }).on("error", () => {});
  }

  #urlOf({ url = "/", headers, socket }: IncomingMessage): URL | null {
    if (!url.startsWith("/")) return URL.parse(url);
    const scheme = socket instanceof TLSSocket ? "https" : "http";
    return URL.parse(`${this.#origins.get(socket.localPort) ?? `${scheme}://${headers.host}`}${url}`);
  }

  async #request(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = this.#urlOf(request);
    if (!url) return sendError(response, 400, "The request names no host.");
    await this.#answer({ request, response, url }).catch((error) => sendError(response, 502, messageOf(error)));
  }

  async #answer(caught: Caught): Promise<void> {
    const { request, response, url } = caught;
    const isOwn = (port: number | undefined) =>
      this.#servers.some((one) => (one.address() as AddressInfo)?.port === port);
    const destination = this.#destinations.of(request.method ?? "GET", url);
    const traffic = this.#traffic;
    if (destination.kind === "service") return this.#counted(() => answerForService(caught, destination, traffic));
    if (destination.kind === "undeclared") return refuse(caught, traffic);
    if (destination.kind === "model" && request.method === "POST" && isModelCall(url)) {
      return this.#counted(() => forwardModelCall(caught, traffic, this.#closing.signal));
    }
    // To pass on a request for the proxy itself would never end.
    const port = Number(url.port);
    if (isOwn(port) && !this.#origins.has(port)) return sendError(response, 404, "This is endstate's proxy.");
    return forward(caught);
  }

  #connect({ url: address }: IncomingMessage, socket: Socket, head: Buffer): void {
    const url = URL.parse(`https://${address}`);
    if (!url) return void socket.destroy();
    socket.unshift(head);
    if (this.#destinations.isDirect(url)) tunnel(socket, url);
    else {
      socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      this.#accept(socket, url);
    }
  }

  #upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    const url = this.#urlOf(request);
    const kind = url && this.#destinations.of("GET", url).kind;
    socket.unshift(head);
    if (url && (kind === "direct" || kind === "model")) tunnel(socket, url, request);
    else {
      if (url) this.#traffic.refused({ method: "CONNECT", url });
      socket.end("HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\nendstate does not stand in for a WebSocket.");
    }
  }

  #mail(socket: Socket, isPlain: boolean): void {
    let delivered = () => {};
    const greeting = new Promise<void>((resolve) => {
      delivered = resolve;
    });
    socket.once("close", delivered);
    // A mail is on its way from when its client connects, unless that is a pool which only keeps the connection.
    void this.#counted(() => waitAtMost(GREETING_SECONDS, greeting));
    const deliver = async (mail: JsonObject) => !(await this.#traffic.call(MAIL_TOOL, mail).finally(delivered)).fault;
    takeMail(socket, {
      deliver: (mail) => this.#counted(() => deliver(mail)),
      ...(isPlain && { startTls: (plain) => this.#encrypted(plain) }),
    }).catch(() => socket.destroy());
  }

  async #counted<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#underWay++;
    try {
      return await work();
    } finally {
      this.#underWay--;
    }
  }
}
