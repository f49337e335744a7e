import type { McpHost } from "../episode/converse.ts";
import { AgentUrls } from "./agent-urls.ts";
import { toolSetOf } from "./conversation-tools.ts";
import { listen } from "./listen.ts";

export interface RunningMcpHost {
  readonly host: McpHost;
  close(): Promise<void>;
}

/** One loopback server, on which each conversation gets a URL that cannot be guessed. */
export async function startMcpHost(): Promise<RunningMcpHost> {
  const urls = new AgentUrls();
  const listener = await listen({ fetch: (request) => urls.answer(request) });
  return {
    async host(conversation) {
      const { path, withdraw } = urls.publish(toolSetOf(conversation));
      return { url: listener.url + path, close: async () => withdraw() };
    },
    close: listener.close,
  };
}
