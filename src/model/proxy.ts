import http from "node:http";
import https from "node:https";
import type { Duplex } from "node:stream";
import { EndstateError } from "../base/errors.ts";
import { keepSecret } from "../base/secrets.ts";

export const CONNECT_TIMEOUT_MS = 10_000;

/** The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for a URL. Loopback never goes through one. */
export function proxyFor(target: URL, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  const name = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = (env[name.toLowerCase()] || env[name])?.trim();
  if (!address || isExempt(target, env.no_proxy || env.NO_PROXY || "")) return undefined;
  const whole = address.includes("://") ? address : `http://${address}`;
  if (!/^https?:/i.test(whole) || !URL.canParse(whole)) {
    throw new EndstateError("bad_option", `${name} is not the address of an HTTP proxy.`, {
      hint: `Write it as http://host:port, or add ${target.hostname} to NO_PROXY.`,
    });
  }
  return new URL(whole);
}

function isExempt({ hostname, port, protocol }: URL, exemptions: string): boolean {
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)) return true;
  const names = [hostname, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  return exemptions
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .some((entry) => entry === "*" || (entry && names.some((name) => name === entry || name.endsWith(`.${entry}`))));
}

/** The options of a request that is addressed to the proxy itself. */
export function toProxy(proxy: URL) {
  const login = `${decodeURIComponent(proxy.username)}:${keepSecret(decodeURIComponent(proxy.password))}`;
  return {
    protocol: proxy.protocol,
    hostname: proxy.hostname.replace(/^\[|\]$/g, ""),
    port: proxy.port,
    headers: proxy.username ? { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` } : {},
  };
}

/** Keeps TLS connections that run through a proxy's CONNECT tunnels, so the proxy never sees a key. */
export class TunnelAgent extends https.Agent {
  readonly #proxy: URL;

  constructor(proxy: URL, options: https.AgentOptions) {
    super(options);
    this.#proxy = proxy;
  }

  override createConnection(options: https.RequestOptions, done: (error: Error | null, socket?: Duplex) => void) {
    const { headers, ...address } = toProxy(this.#proxy);
    const path = `${options.host?.includes(":") ? `[${options.host}]` : options.host}:${options.port}`;
    const request = (address.protocol === "https:" ? https : http).request({
      ...address,
      method: "CONNECT",
      path,
      headers: { ...headers, host: path },
      agent: false,
      timeout: CONNECT_TIMEOUT_MS,
    });
    request.on("timeout", () => request.destroy(new Error("the proxy did not answer")));
    request.on("error", done);
    request.on("connect", ({ statusCode }, socket) => {
      if (statusCode === 200) {
        const tunnelled = { ...options, socket: socket.setTimeout(0).setKeepAlive(true, 30_000) };
        return done(null, super.createConnection(tunnelled) ?? undefined);
      }
      socket.destroy();
      done(new Error(`the proxy answered ${statusCode}`));
    });
    request.end();
    return undefined;
  }
}
