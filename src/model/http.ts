// Installed as "undici7", so that the providers, which want version 6, share one copy under the plain name.

import { createRequire } from "node:module";
import { brotliDecompressSync, unzipSync } from "node:zlib";
import type { Dispatcher } from "undici7";
import { onAbort } from "../base/deadline.ts";
import { EndstateError, messageOf, systemCode } from "../base/errors.ts";
import { isLoopback } from "../base/hosts.ts";
import { cached } from "../base/maps.ts";
import { keepSecret } from "../base/secrets.ts";

const MAX_ANSWER_MB = 64;
// Nothing arrives while a model reasons, so the caller sets the deadline.
const LIMITS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_ANSWER_MB * 2 ** 20 };

const TOO_LARGE = `the answer is larger than ${MAX_ANSWER_MB} MB`;
const PLAIN_WORDS: Readonly<Record<string, string>> = {
  UND_ERR_RES_EXCEEDED_MAX_SIZE: TOO_LARGE,
  ERR_BUFFER_TOO_LARGE: TOO_LARGE,
  UND_ERR_SOCKET: "the connection was cut off",
};

/** A request that did not end in a whole 2xx answer. Without a status, the message says what the network did. */
export class HttpFailure extends Error {
  override readonly name = "HttpFailure";
  readonly status: number | undefined;
  readonly headers: Dispatcher.ResponseData["headers"];

  constructor(text: string, status?: number, headers: HttpFailure["headers"] = {}) {
    super(text);
    this.status = status;
    this.headers = headers;
  }
}

export type Post = (url: URL, init: Pick<RequestInit, "body" | "headers" | "signal">) => Promise<string>;

/** Posts to one server, and gives the answer's text. It follows no redirect, so a key goes only where it was meant to. */
export function postTo(server: URL): Post {
  const proxy = proxyFor(server);
  return async ({ origin, pathname, search }, { body, headers, signal }) => {
    try {
      const request = {
        origin,
        path: pathname + search,
        method: "POST",
        headers: headers as Record<string, string>,
        body: Buffer.isBuffer(body) ? body : String(body),
      };
      const answer = await answerTo(request, await dispatcherFor(server, proxy), signal);
      if (answer.status < 300) return textOf(answer);
      throw new HttpFailure(textOf(answer), answer.status, answer.headers);
    } catch (error) {
      if (error instanceof HttpFailure) throw error;
      // undici gives a proxy's status only in words.
      if (/^Proxy .*\(407\)/.test(messageOf(error))) throw new HttpFailure("Proxy Authentication Required", 407);
      const code = systemCode(error) ?? "";
      throw new HttpFailure(PLAIN_WORDS[code] ?? (messageOf(error) || code));
    }
  };
}

interface Answer {
  readonly status: number;
  readonly headers: HttpFailure["headers"];
  readonly bytes: Buffer;
}

const decoder = new TextDecoder();

/** We ask for no compression, but some gateways pass on their provider's. */
function textOf({ headers: { "content-encoding": encoding }, bytes }: Answer): string {
  const expand = encoding === "br" ? brotliDecompressSync : /gzip|deflate/i.test(String(encoding)) && unzipSync;
  return decoder.decode(
    expand && bytes.length > 0 ? expand(bytes, { maxOutputLength: LIMITS.maxResponseSize }) : bytes,
  );
}

/** `dispatcher.request` would make a stream of each answer, which costs as much as all the rest. */
function answerTo(request: Dispatcher.DispatchOptions, dispatcher: Dispatcher, signal?: AbortSignal | null) {
  return new Promise<Answer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let [status, headers]: [number, HttpFailure["headers"]] = [0, {}];
    let stopListening: (() => void) | undefined;
    dispatcher.dispatch(request, {
      onRequestStart(controller) {
        const abort = () => controller.abort(signal?.reason);
        if (signal?.aborted) abort();
        else if (signal) stopListening = onAbort(signal, abort);
      },
      onResponseStart(_controller, ...start) {
        [status, headers] = start;
      },
      onResponseData: (_controller, chunk) => void chunks.push(chunk),
      onResponseEnd() {
        stopListening?.();
        resolve({ status, headers, bytes: Buffer.concat(chunks) });
      },
      onResponseError(_controller, error) {
        stopListening?.();
        reject(error);
      },
    });
  });
}

const dispatchers = new Map<string, Promise<Dispatcher>>();

export function dispatcherFor(server: URL, proxy = proxyFor(server)): Promise<Dispatcher> {
  return cached(dispatchers, proxy, async () => {
    // To import it, Node would first scan it for the names that it exports.
    const { Agent, EnvHttpProxyAgent }: typeof import("undici7") = createRequire(import.meta.url)("undici7");
    if (!proxy) return new Agent(LIMITS);
    return new EnvHttpProxyAgent({ ...LIMITS, httpProxy: proxy, httpsProxy: proxy, proxyTunnel: false });
  });
}

/** The proxy that the environment names for this server, or "". Loopback never goes through one. */
function proxyFor({ protocol, hostname }: URL): string {
  const name = protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = (process.env[name.toLowerCase()] || process.env[name])?.trim();
  if (!address || isLoopback(hostname)) return "";
  const proxy = URL.parse(address.includes("://") ? address : `http://${address}`);
  if (!proxy || !/^(https?|socks5?):$/.test(proxy.protocol)) {
    throw new EndstateError("bad_option", `${name} is not the address of a proxy.`, {
      hint: "Write it as http://host:port, or unset it.",
    });
  }
  keepSecret(decodeURIComponent(proxy.password));
  return proxy.href;
}
