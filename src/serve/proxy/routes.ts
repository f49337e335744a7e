import { type Context, Hono } from "hono";
import { z } from "zod";
import { type Json, jsonIn } from "../../base/json.ts";
import { failedReply, replyText } from "../../world/call.ts";
import { answerMcp, type ToolSet } from "../mcp-tools.ts";
import { originOf } from "../requests.ts";
import { explain, type ProxyFormat, type Service } from "../service.ts";
import { NoFreeSlot } from "../slots.ts";
import { NO_SESSION, ProxyRefusal, ProxySession, sessionRequest } from "./session.ts";

const SESSION_HEADER = "x-tb-session-id";

const object = z.record(z.string(), z.unknown());
const named = z.object({ session_id: z.string() });

/** ThinkingBox's session proxy. A failure is never 502, 503 or 504, which would make `tb` send a write again. */
export function proxyRoutes(format: ProxyFormat, service: Service): Hono {
  const app = new Hono();
  const sessions = new Map<string, ProxySession>();
  const sessionOf = ({ session_id }: { session_id: string }) => {
    const session = sessions.get(session_id);
    if (!session) throw new ProxyRefusal(NO_SESSION);
    return session;
  };

  function route<Schema extends z.ZodType>(
    path: string,
    schema: Schema,
    answer: (body: z.output<Schema>, context: Context) => Promise<object | string>,
  ): void {
    app.post(path, async (context) => {
      const body = jsonIn(await context.req.text());
      if (body === undefined) return context.text("The body is not JSON.", 500);
      try {
        const parsed = schema.safeParse(body);
        if (!parsed.success) throw new ProxyRefusal("Invalid input");
        return enveloped(200, await answer(parsed.data, context));
      } catch (error) {
        service.log(`${path} failed: ${explain(error)}`);
        // tb waits and tries again after a 429, for as long as it takes.
        if (error instanceof NoFreeSlot) return enveloped(429, error.message);
        return error instanceof ProxyRefusal ? enveloped(400, error.message) : context.text(explain(error), 500);
      }
    });
  }

  route("/session_create", sessionRequest, async (request, context) => {
    // Read again, because 450.0 and 450 hash differently, and JSON.parse makes them one.
    const { server_config } = sessionRequest.parse(format.parse(await context.req.text()));
    const id = request.session_id;
    if (sessions.has(id)) throw new ProxyRefusal("Session already exists");
    const session = new ProxySession(service, request, () => sessions.delete(id));
    sessions.set(id, session);
    return session.start({ ...request, server_config }, format).catch(async (error: unknown) => {
      await session.slot.release();
      throw error;
    });
  });

  route("/list_tools", named, async (body) => {
    const session = sessionOf(body);
    const tools = await session.slot.during(async () => session.tools);
    const byName = tools.map(({ name, description, inputSchema }) => [name, { description, inputSchema }]);
    return { tools: Object.fromEntries(byName) };
  });

  route("/call_tool", named.extend({ tool_name: z.string(), arguments: object.nullish() }), async (body) => {
    const session = sessionOf(body);
    if (!session.offers(body.tool_name)) throw new ProxyRefusal(`Tool ${body.tool_name} does not exist`);
    return replyText(await session.call(body.tool_name, (body.arguments ?? {}) as Json));
  });

  route("/get_effects", named, (body) => sessionOf(body).effects());

  route("/session_destroy", named, async (body) => {
    await sessionOf(body).slot.release();
    return "Ok";
  });

  route("/session_destroy_all", z.object({}), async () => {
    await Promise.all([...sessions.values()].map(({ slot }) => slot.release()));
    return "Ok";
  });

  route("/session_info", named.extend({ update: object.default({}) }), async (body) => {
    const session = sessionOf(body);
    session.info = { ...session.info, ...body.update };
    return session.slot.during(async () => session.info);
  });

  route("/garbage_collect", z.object({ inactivity_minutes: z.number() }), async ({ inactivity_minutes }) => {
    const idle = [...sessions].filter(([, { slot }]) => slot.idleSeconds > inactivity_minutes * 60);
    await Promise.all(idle.map(([, { slot }]) => slot.release()));
    return { count: idle.length, session_ids: idle.map(([id]) => id) };
  });

  route("/session_mcp_url", named, async (body, { req }) => {
    return originOf(req.header()) + sessionOf(body).agentPath;
  });

  const overMcp = ({ req }: Context) =>
    answerMcp(req.raw, sessions.get(req.header(SESSION_HEADER) ?? "")?.forAgent ?? NO_TOOLS);
  // Without the header, `/mcp` is OpenEnv's.
  app.all("/mcp", (context, next) => (context.req.header(SESSION_HEADER) === undefined ? next() : overMcp(context)));
  return app.all("/mcp/", overMcp);
}

const NO_TOOLS: ToolSet = {
  get tools(): never {
    throw new Error(`${NO_SESSION}. Name one in the header X-TB-Session-Id.`);
  },
  call: async (tool) => failedReply("refused", tool, NO_SESSION),
};

function enveloped(status: number, value: object | string): Response {
  return Response.json({ success: status === 200, content: { type: typeof value, value } }, { status });
}
