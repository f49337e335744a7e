// Passes a request on to where it was meant to go.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { connect } from "node:net";
import type { Duplex, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../../base/errors.ts";
import { isRecord, jsonIn } from "../../base/json.ts";
import { dispatcherFor } from "../../model/http.ts";
import type { ModelAnswer, Traffic } from "../../world/services.ts";
import type { Caught } from "./answer.ts";
import { readBytes } from "./bodies.ts";
import { bareHost, portOf } from "./destinations.ts";

const ONE_HOP = /^(connection|keep-alive|proxy-.*|transfer-encoding|upgrade|expect|te|host)$/;

const passedOn = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !ONE_HOP.test(name)));

async function ask({ request, url }: Caught, signal: AbortSignal, body: Buffer | Readable | null, more = {}) {
  const headers = { ...passedOn(request.headers), ...more };
  const { origin, pathname, search } = url;
  const method = request.method ?? "GET";
  return (await dispatcherFor(url)).request({ origin, path: pathname + search, method, headers, body, signal });
}

export async function forward(caught: Caught): Promise<void> {
  const { request, response } = caught;
  const gone = new AbortController();
  response.once("close", () => gone.abort());
  const hasBody = "transfer-encoding" in request.headers || Number(request.headers["content-length"]) > 0;
  const { statusCode, headers, body } = await ask(caught, gone.signal, hasBody ? request : null);
  response.writeHead(statusCode, passedOn(headers)).flushHeaders();
  await pipeline(body, response);
}

/** The answer is read to its end even if the agent hangs up, since it is paid for all the same. */
export async function forwardModelCall(caught: Caught, traffic: Traffic, signal: AbortSignal): Promise<void> {
  const { request, response, url } = caught;
  const sent = await readBytes(request);
  const report = await traffic.modelCall?.(url, sent.toString());
  const askWith = (body: Buffer) =>
    ask(caught, signal, body, { "accept-encoding": "identity", "content-length": String(body.length) });
  const answer: { -readonly [Key in keyof ModelAnswer]: ModelAnswer[Key] } = { text: "" };
  try {
    let amended = askingForUsage(url, sent);
    let reply = await askWith(amended ?? sent);
    if (amended && [400, 422].includes(reply.statusCode)) {
      await reply.body.dump();
      amended = undefined;
      reply = await askWith(sent);
    }
    const { "content-length": _, ...headers } = passedOn(reply.headers);
    response.writeHead(reply.statusCode, headers).flushHeaders();
    const decoder = new TextDecoder();
    const filter = amended ? withoutUsageEvent() : undefined;
    for await (const chunk of reply.body) {
      const text = decoder.decode(chunk, { stream: true });
      answer.text += text;
      response.write(filter ? filter(text) : chunk);
    }
    if (filter) response.write(filter("", true));
    answer.status = reply.statusCode;
  } catch (error) {
    answer.text = messageOf(error);
    throw error;
  } finally {
    // Before the answer ends, so that the steps in it are on the record before the agent takes them.
    await report?.(answer);
  }
  response.end();
}

/** A streamed chat completion has its usage only on request. */
function askingForUsage({ pathname }: URL, sent: Buffer): Buffer | undefined {
  const body = pathname.endsWith("/completions") && jsonIn(sent.toString());
  if (!isRecord(body) || body.stream !== true) return undefined;
  const options = isRecord(body.stream_options) ? body.stream_options : {};
  if (options.include_usage) return undefined;
  return Buffer.from(JSON.stringify({ ...body, stream_options: { ...options, include_usage: true } }));
}

/** Code that did not ask for usage reads `choices[0]` of every event, and the one with the usage has none. */
function withoutUsageEvent(): (text: string, isLast?: boolean) => string {
  let unfinished = "";
  return (text, isLast) => {
    const events = (unfinished + text).split(/(?<=\n\r?\n)/);
    unfinished = isLast || /\n\r?\n$/.test(events.at(-1) ?? "") ? "" : (events.pop() ?? "");
    return events.filter((event) => !(/"choices":\s*\[\]/.test(event) && /"usage":\s*\{/.test(event))).join("");
  };
}

/** Joins a client to the real host. With `upgrade`, that request is sent first, as for a WebSocket. */
export function tunnel(client: Duplex, url: URL, upgrade?: IncomingMessage): void {
  const address = { host: bareHost(url), port: portOf(url) };
  const isTls = upgrade && url.protocol === "https:";
  const server = isTls ? connectTls({ ...address, servername: address.host }) : connect(address);
  server.once("connect", () => {
    if (!upgrade) client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    else {
      const headers = Object.entries(upgrade.headers).map(([name, value]) => `${name}: ${value}\r\n`);
      server.write(`${upgrade.method} ${url.pathname}${url.search} HTTP/1.1\r\n${headers.join("")}\r\n`);
    }
    client.pipe(server).pipe(client);
  });
  server.on("error", () => client.destroy());
  client.once("close", () => server.destroy());
}
