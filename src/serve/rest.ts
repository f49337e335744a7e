import { type Context, Hono } from "hono";
import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import type { ServedEpisode } from "./episode.ts";
import { bodyOf, httpError, originOf } from "./requests.ts";
import { explain, type Service } from "./service.ts";
import { Session } from "./session.ts";
import { NoFreeSlot } from "./slots.ts";

const newSession = z.strictObject({ task: z.string() });
const agentReply = z.strictObject({ text: z.string(), done: z.boolean().optional() });

/** Plain JSON routes, for a harness that needs only an MCP URL for its agent and a verdict afterwards. */
export function restRoutes(service: Service): Hono {
  const sessions = new Map<string, Session>();
  const sessionIn = (context: Context) => {
    const session = sessions.get(context.req.param("id") ?? "");
    if (session?.episode) return { session, episode: session.episode };
    throw httpError(404, "There is no such session. It may have been idle for longer than --idle-seconds.");
  };

  const open = async (id: string, origin: string) => {
    const prepared = service.suite.find(id, "task");
    const session: Session = new Session(service, () => sessions.delete(session.id));
    try {
      const { task, conversation, opening, databaseUrl } = await session.handle(() => session.begin(prepared, origin));
      sessions.set(session.id, session);
      const { instructions } = conversation;
      return { id: session.id, task: task.id, mcpUrl: session.mcpUrl, databaseUrl, instructions, message: opening };
    } catch (error) {
      await session.slot.release();
      throw error;
    }
  };

  return new Hono()
    .get("/tasks", (context) =>
      context.json({
        tasks: service.suite.tasks.map(({ task: { id, world, tags } }) => ({ id, world: world.name, tags })),
      }),
    )
    .post("/sessions", async (context) => {
      const { task } = await bodyOf(context, newSession);
      const origin = originOf(context.req.header());
      try {
        return context.json(await open(task, origin), 201);
      } catch (error) {
        if (error instanceof EndstateError && error.code === "not_found") throw httpError(404, explain(error));
        throw httpError(error instanceof NoFreeSlot ? 429 : 503, explain(error));
      }
    })
    .post("/sessions/:id/reply", async (context) => {
      const { session, episode } = sessionIn(context);
      const turn = await bodyOf(context, agentReply);
      const answer = await session.handle(async () => {
        const message = await episode.reply(turn);
        return message === undefined ? ended(episode) : { done: false, message };
      });
      return Response.json(answer);
    })
    .post("/sessions/:id/finish", async (context) => {
      const { session, episode } = sessionIn(context);
      await bodyOf(context, z.strictObject({}));
      return Response.json(await session.handle(() => ended(episode)));
    })
    .delete("/sessions/:id", async (context) => {
      await sessionIn(context).session.slot.release();
      return context.body(null, 204);
    });
}

async function ended(episode: ServedEpisode) {
  const { verdict } = await episode.finish();
  return { done: true, task: episode.task.id, ending: episode.conversation.ending, ...verdict };
}
