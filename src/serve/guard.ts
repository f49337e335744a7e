import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { withoutBrackets } from "../base/hosts.ts";

export const MAX_BODY_BYTES = 4 * 1024 * 1024;

/** Why a request is turned away before any route sees it. */
export interface Rejection {
  readonly status: 403 | 413;
  readonly detail: string;
}

export const TOO_LARGE: Rejection = { status: 413, detail: `The body is larger than ${MAX_BODY_BYTES} bytes.` };

/** 192 random bits, safe in a URL. Holding one is the credential. */
export function unguessable(): string {
  return randomBytes(24).toString("base64url");
}

/** Takes the same time wherever the two differ. */
export function sameSecret(given: string, secret: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

export function bearerIn(authorization: string | null | undefined): string {
  return /^Bearer +(.*)$/i.exec(authorization ?? "")?.[1] ?? "";
}

export function unauthorized(detail: string, more: object = {}): Response {
  return Response.json({ ...more, detail }, { status: 401, headers: { "www-authenticate": "Bearer" } });
}

/**
 * Keeps web pages out. A page can reach a local port by pointing a name of its own at it, which shows in `Host`,
 * or by asking for it outright, which shows in `Origin`. An address in `Host` cannot have been rebound.
 */
export function checkHeaders({ headers }: IncomingMessage, allowedHosts: readonly string[]): Rejection | undefined {
  const host = URL.parse(`http://${headers.host ?? ""}`);
  const isAllowed = (name: string) =>
    name === "localhost" || isIP(withoutBrackets(name)) !== 0 || allowedHosts.some((one) => one.toLowerCase() === name);
  if (!host || !isAllowed(host.hostname)) {
    return { status: 403, detail: "The Host header is not a name that this server was told to answer to." };
  }
  if (headers.origin !== undefined && !isSameHost(URL.parse(headers.origin), headers.host ?? "")) {
    return { status: 403, detail: "Requests from a web page of another origin are refused." };
  }
  return Number(headers["content-length"]) > MAX_BODY_BYTES ? TOO_LARGE : undefined;
}

function isSameHost(origin: URL | null, host: string): boolean {
  return origin !== null && origin.host === URL.parse(`${origin.protocol}//${host}`)?.host;
}
