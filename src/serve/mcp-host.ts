import type { McpHost } from "../trial/converse.ts";
import { toolsOf } from "./conversation-tools.ts";
import { unguessable } from "./guard.ts";
import { listen } from "./listen.ts";
import { answerMcp, type ToolSet } from "./mcp-tools.ts";

export interface RunningMcpHost {
  readonly host: McpHost;
  close(): Promise<void>;
}

/** One loopback server, on which each conversation gets a URL that cannot be guessed. */
export async function startMcpHost(): Promise<RunningMcpHost> {
  const byPath = new Map<string, ToolSet>();
  const listener = await listen({
    fetch(request) {
      const tools = byPath.get(new URL(request.url).pathname.replace(/\/$/, ""));
      return tools ? answerMcp(request, tools) : Response.json({ detail: "No trial has this URL." }, { status: 404 });
    },
  });
  return {
    async host(conversation) {
      const path = `/agent/${unguessable()}/mcp`;
      byPath.set(path, toolsOf(conversation));
      return { url: listener.url + path, close: async () => void byPath.delete(path) };
    },
    close: listener.close,
  };
}
