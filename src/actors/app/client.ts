import { Agent, fetch, getSetCookies, type RequestInit } from "undici7";

const MOST_REDIRECTS = 5;
// An agent may think for long, so the trial sets the deadline.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: 64 * 2 ** 20, pipelining: 0 });

/** Talks to one app as one browser would: it keeps cookies, and follows redirects within the app. */
export class AppClient {
  readonly #origin: string;
  readonly #cookies = new Map<string, string>();

  constructor(origin: string) {
    this.#origin = origin;
  }

  readonly fetch = async (path: string, init: globalThis.RequestInit = {}): Promise<Response> => {
    let url = new URL(path, this.#origin);
    if (url.origin !== this.#origin) throw new Error(`${url.origin} is not the app. Give a path, such as "/login".`);
    for (let redirects = 0; ; redirects++) {
      const response = await this.#send(url, init as RequestInit);
      const location = URL.parse(response.headers.get("location") ?? "", url.href);
      const moved = response.status >= 301 && response.status <= 308 && location?.origin === this.#origin;
      if (!moved || init.redirect === "manual" || redirects === MOST_REDIRECTS) return response as unknown as Response;
      await response.body?.cancel();
      url = location;
      if (response.status < 307) init = { ...init, method: "GET", body: undefined };
    }
  };

  async #send(url: URL, init: RequestInit) {
    const headers = Object.fromEntries(new Headers(init.headers as globalThis.RequestInit["headers"]));
    const cookies = [...this.#cookies].map(([name, value]) => `${name}=${value}`).concat(headers.cookie ?? []);
    if (cookies.length > 0) headers.cookie = cookies.join("; ");
    const response = await fetch(url, { ...init, headers, redirect: "manual", dispatcher });
    for (const { name, value, maxAge, expires } of getSetCookies(response.headers)) {
      const isOver = maxAge === undefined ? Number(expires) <= Date.now() : maxAge <= 0;
      if (isOver) this.#cookies.delete(name);
      else this.#cookies.set(name, value);
    }
    return response;
  }
}
