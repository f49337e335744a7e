import { type Context, Hono } from "hono";
import { z } from "zod";
import { jsonIn } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { plural } from "../../base/words.ts";
import { bodyOf, httpError, originOf } from "../requests.ts";
import { schemas } from "./actions.ts";
import type { Registry } from "./registry.ts";
import { answerRpc } from "./rpc.ts";

const NAME = "endstate";
const SPLIT = "test";

const described = (method: string, summary: string) => ({
  [method]: { summary, responses: { 200: { description: "Success" } } },
});

/** With no `/reset`, `/step` or `/state`, this is production mode. The version selects OpenEnv's profile. */
const OPENAPI = {
  openapi: "3.1.0",
  info: { title: NAME, version: "1.0.0" },
  paths: {
    "/health": described("get", "Whether the server is up"),
    "/ready": described("get", "Whether episodes can start"),
    "/metadata": described("get", "What is served"),
    "/schema": described("get", "JSON Schemas of actions, observations and state"),
    "/mcp": described("post", "Sessions and tool calls, as JSON-RPC"),
    "/list_environments": described("get", "The name to use in task discovery"),
  },
};

const inSplit = z.object({ split: z.string() });

/** The plain HTTP side of OpenEnv. Episodes run on its sockets. */
export function openEnvRoutes(registry: Registry): Hono {
  const { suite } = registry.service;
  const tasks = suite.tasks.map(({ task: { id, world, tags } }) => ({ test_uid: id, scenario: world.name, tags }));
  const metadata = {
    name: NAME,
    description: `${suite.name}: ${plural(tasks.length, "task")}, graded by the state that the agent leaves.`,
    readme_content: null,
    version: VERSION,
    author: null,
    documentation_url: null,
  };

  const requireEnvironment = (context: Context) => {
    if (context.req.param("env")?.toLowerCase() !== NAME) throw httpError(404, `The only environment is "${NAME}".`);
  };
  const asked = async <Schema extends z.ZodType<{ split: string }>>(context: Context, schema: Schema) => {
    requireEnvironment(context);
    const body = await bodyOf(context, schema);
    if (body.split !== SPLIT) throw httpError(400, `The only split is "${SPLIT}".`);
    return body;
  };

  return (
    new Hono()
      .get("/health", () => Response.json({ status: "healthy" }))
      // The server listens only once every task has been set up and solved.
      .get("/ready", () => Response.json({ ready: true, tasks: true }))
      .get("/openapi.json", () => Response.json(OPENAPI))
      .get("/metadata", () => Response.json(metadata))
      .get("/schema", () => Response.json(schemas()))
      .post("/mcp", async ({ req }) => {
        const origin = originOf(req.header());
        return Response.json(await answerRpc(jsonIn(await req.text()), { registry, origin }));
      })
      .get("/list_environments", () => Response.json([NAME]))
      .get("/:env/splits", (context) => {
        requireEnvironment(context);
        return Response.json([{ name: SPLIT, type: SPLIT }]);
      })
      .post("/:env/tasks", async (context) => {
        await asked(context, inSplit);
        return Response.json({ tasks, env_name: NAME });
      })
      .post("/:env/num_tasks", async (context) => {
        await asked(context, inSplit);
        return Response.json({ num_tasks: tasks.length });
      })
      .post("/:env/task", async (context) => {
        const task = tasks[(await asked(context, inSplit.extend({ index: z.int() }))).index];
        if (!task) throw httpError(400, `The index must be from 0 to ${tasks.length - 1}.`);
        return Response.json({ task });
      })
      .post("/:env/task_range", async (context) => {
        const { start, stop } = await asked(
          context,
          inSplit.extend({ start: z.int().nullish(), stop: z.int().nullish() }),
        );
        return Response.json({ tasks: tasks.slice(start ?? undefined, stop ?? undefined) });
      })
  );
}
