import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { mcp } from "../../src/sandbox/mcp/index.ts";
import { listen } from "../../src/serve/listen.ts";
import { answerMcp } from "../../src/serve/mcp-tools.ts";
import { setUpWorld } from "../../src/task/authoring.ts";
import { shop } from "./contract.ts";

export const SHOP_SERVER = fileURLToPath(new URL("shop-server.mjs", import.meta.url));
export const command = [process.execPath, SHOP_SERVER];
/** Whatever the developer has set, this server keeps its rows in memory. */
export const withHooks = (env = {}) => ({ command, env: { DATABASE_URL: "", PORT: "", ...env } });

/** The contract's shop, with the server's tools in place of its own. */
export const shopOn = (options, world = shop) => setUpWorld({ ...world, tools: {} }, { backend: mcp(options) });

/** A server in this process, built on the official SDK. Each trial's URL leads to tools of its own. */
export async function remoteServer(makeTools, inputSchema = {}, isUp = () => true) {
  const byPath = new Map();
  const listener = await listen({
    fetch(request) {
      if (!isUp()) return new Response("Bad gateway", { status: 502 });
      const { pathname } = new URL(request.url);
      if (!byPath.has(pathname)) byPath.set(pathname, makeTools());
      const tools = byPath.get(pathname);
      return answerMcp(request, {
        tools: Object.keys(tools).map((name) => ({ name, description: "", inputSchema })),
        async call(name, args) {
          try {
            return { outcome: "ok", result: tools[name](args) ?? {} };
          } catch (error) {
            if (error.code) throw error;
            return { outcome: "refused", result: error.message };
          }
        },
      });
    },
  });
  onTestFinished(listener.close);
  let trials = 0;
  return { ...listener, server: () => ({ url: `${listener.url}/${++trials}` }) };
}
