// The gate over HTTP: a host with the key opens and submits drafts, and each draft's agent gets an MCP URL.
import type { Context } from "hono";
import { z } from "zod";
import type { Draft } from "../../gate/draft.ts";
import type { Gate } from "../../gate/gate.ts";
import { METRICS_TYPE } from "../../gate/ledger/metrics.ts";
import type { DraftOptions } from "../../gate/request.ts";
import { AGENT_PATHS, AgentUrls } from "../agent-urls.ts";
import { bearerIn, sameSecret, unauthorized, unguessable } from "../guard.ts";
import { type Listener, type ListenOptions, listen } from "../listen.ts";
import { bodyOf, httpError, originOf } from "../requests.ts";
import { type AgentSetup, agentTools } from "./agent-tools.ts";
import { jsonRoutes } from "./routes.ts";

export interface GateServerOptions extends AgentSetup, Pick<ListenOptions, "host" | "port" | "allowedHosts"> {
  readonly key: string;
  /** Past this many, the session that has been unused for longest ends. Its draft can be resumed. */
  readonly mostSessions?: number;
}

/** One attempt at a draft. A host that was overtaken by a repeat of its request must not submit the repeat's work. */
interface Session {
  readonly draft: Draft;
  end(): void;
}

const MOST_SESSIONS = 10_000;
const said = z.strictObject({ text: z.string() });
// The gate checks a draft's options itself.
const draftOptions = z.custom<DraftOptions>();

/** No route here approves, so neither the agent's URL nor the host's key can. */
export function startGateServer(gate: Gate, options: GateServerOptions): Promise<Listener> {
  const agentUrls = new AgentUrls("No draft has this URL.");
  const app = hostRoutes(gate, agentUrls, options);
  return listen({
    ...options,
    fetch(request) {
      const { pathname } = new URL(request.url);
      if (pathname.startsWith(AGENT_PATHS)) return agentUrls.answer(request);
      if (pathname === "/health") return Response.json({ status: "healthy" });
      if (sameSecret(bearerIn(request.headers.get("authorization")), options.key)) return app.fetch(request);
      return unauthorized("Send the host's key as a bearer token.");
    },
  });
}

function hostRoutes(gate: Gate, agentUrls: AgentUrls, options: GateServerOptions) {
  // In order of their last use.
  const sessions = new Map<string, Session>();
  const used = (id: string) => {
    const session = sessions.get(id);
    if (session && sessions.delete(id)) sessions.set(id, session);
    return session;
  };
  const sessionIn = (context: Context) => {
    const session = used(context.req.param("id") ?? "");
    if (session) return session;
    throw httpError(404, "There is no such session. POST its key to /sessions/resume to carry on with the draft.");
  };

  const begin = (context: Context, draft: Draft) => {
    if (sessions.size >= (options.mostSessions ?? MOST_SESSIONS)) sessions.values().next().value?.end();
    const id = unguessable();
    const tools = agentTools(draft, options);
    const { path, withdraw } = agentUrls.publish({
      ...tools,
      call(tool, args) {
        used(id);
        return tools.call(tool, args);
      },
    });
    const end = () => {
      sessions.delete(id);
      withdraw();
    };
    sessions.set(id, { draft, end });
    const mcpUrl = originOf(context.req.header()) + path;
    return Response.json({ id, draft: draft.id, key: draft.key, mcpUrl, receipt: draft.receipt }, { status: 201 });
  };

  return jsonRoutes(options.log)
    .post("/sessions", async (context) => begin(context, await gate.draft(await bodyOf(context, draftOptions))))
    .post("/sessions/resume", async (context) => {
      const { key } = await bodyOf(context, z.strictObject({ key: z.string() }));
      return begin(context, await gate.resume(key));
    })
    .post("/sessions/:id/heard", async (context) => {
      await sessionIn(context).draft.heard((await bodyOf(context, said)).text);
      return context.body(null, 204);
    })
    .post("/sessions/:id/submit", async (context) => {
      await bodyOf(context, z.strictObject({}));
      return Response.json({ receipt: await sessionIn(context).draft.submit() });
    })
    .post("/sessions/:id/reply", async (context) => {
      const { text } = await bodyOf(context, said);
      return Response.json({ falseClaims: await sessionIn(context).draft.checkReply(text) });
    })
    .post("/sessions/:id/cancel", async (context) => {
      const { reason } = await bodyOf(context, z.strictObject({ reason: z.string().optional() }));
      return Response.json({ receipt: await sessionIn(context).draft.cancel(reason) });
    })
    .delete("/sessions/:id", (context) => {
      sessionIn(context).end();
      return context.body(null, 204);
    })
    .get("/metrics", async () => new Response(await gate.metrics(), { headers: { "content-type": METRICS_TYPE } }))
    .get("/receipt", async (context) => {
      const receipt = await gate.receipt(context.req.query("key") ?? "");
      if (!receipt) throw httpError(404, "Nothing has been decided under this ?key=.");
      return Response.json({ receipt });
    });
}
