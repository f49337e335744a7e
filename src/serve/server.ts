import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { AGENT_PATHS, AgentUrls } from "./agent-urls.ts";
import { bearerIn, sameSecret, unauthorized } from "./guard.ts";
import { type Listener, type ListenOptions, listen, refuseUpgrade } from "./listen.ts";
import { Registry } from "./openenv/registry.ts";
import { openEnvRoutes } from "./openenv/routes.ts";
import { openEnvSockets } from "./openenv/sockets.ts";
import { proxyRoutes } from "./proxy/routes.ts";
import { restRoutes } from "./rest.ts";
import { explain, type ProxyFormat, type ServedSuite, type ServeSetup, type Service } from "./service.ts";
import { type SessionLimits, Slots } from "./slots.ts";

export interface ServerOptions extends SessionLimits, Pick<ListenOptions, "host" | "port" | "allowedHosts"> {
  /** Needed for every route but `/health` and the agents' own URLs. */
  readonly key: string;
  readonly proxy?: ProxyFormat;
}

const NEEDS_KEY =
  "This route needs the server's key. Use the URL that `endstate serve` printed, which ends in /key/<key>.";

/** Serves a suite to outside harnesses. An agent's URL is answered before, and apart from, all of their routes. */
export async function startServer(suite: ServedSuite, setup: ServeSetup, options: ServerOptions): Promise<Listener> {
  const service: Service = { ...setup, suite, slots: new Slots(options), agentUrls: new AgentUrls() };
  const registry = new Registry(service);
  const sockets = openEnvSockets(registry);
  const app = harnessRoutes(service, registry, options);

  const listener = await listen({
    ...options,
    async fetch(request) {
      const asked = new URL(request.url);
      if (asked.pathname.startsWith(AGENT_PATHS)) return service.agentUrls.answer(request);
      const url = admitted(asked, request.headers.get("authorization"), options.key);
      if (!url) return unauthorized(NEEDS_KEY, { success: false, error: "Unauthorized" });
      if (url === asked) return app.fetch(request);
      const { method, headers } = request;
      const body = method === "GET" || method === "HEAD" ? undefined : await request.text();
      return app.fetch(new Request(url, { method, headers, body }));
    },
    upgrade(request, socket, head) {
      const target = URL.parse(`http://localhost${request.url}`);
      const url = target && admitted(target, request.headers.authorization, options.key);
      if (url) sockets.upgrade(url, request, socket, head);
      else refuseUpgrade(socket, 401, NEEDS_KEY);
    },
  });
  return {
    url: listener.url,
    async close() {
      const closed = listener.close();
      await service.slots.releaseAll();
      sockets.close();
      await closed;
    },
  };
}

function harnessRoutes(service: Service, registry: Registry, { proxy }: ServerOptions): Hono {
  const app = new Hono();
  if (proxy) app.route("/", proxyRoutes(proxy, service));
  app.route("/", restRoutes(service)).route("/", openEnvRoutes(registry));
  app.notFound(({ req }) => {
    const allowed = ["GET", "POST", "DELETE"].filter((method) =>
      app.router.match(method, req.path)[0].some(([[, route]]) => route.method === method),
    );
    const detail = allowed.length > 0 ? `Use ${allowed.join(" or ")}.` : "There is no such route.";
    return Response.json(
      { detail },
      allowed.length > 0 ? { status: 405, headers: { allow: allowed.join() } } : { status: 404 },
    );
  });
  return app.onError((error) => {
    if (error instanceof HTTPException) return error.getResponse();
    service.log(`A request failed: ${explain(error)}`);
    return Response.json({ detail: explain(error) }, { status: 500 });
  });
}

/** The URL to route, if the caller may. OpenEnv's clients cannot set a header, so the key may lead the path instead. */
function admitted(url: URL, authorization: string | null | undefined, key: string): URL | undefined {
  if (url.pathname === "/health") return url;
  if (sameSecret(bearerIn(authorization), key)) return url;
  const [, given = "", rest] = /^\/key\/([^/]+)(\/.*)$/.exec(url.pathname) ?? [];
  return sameSecret(given, key) ? new URL(url.origin + rest + url.search) : undefined;
}
