import type { RunningMcpHost } from "./mcp-host.ts";

/** Most agents never ask for an MCP URL, and the SDK is slow to load. */
export function lazyMcpHost(): RunningMcpHost {
  let started: Promise<RunningMcpHost> | undefined;
  return {
    async host(conversation) {
      started ??= import("./mcp-host.ts").then(({ startMcpHost }) => startMcpHost());
      return (await started).host(conversation);
    },
    async close() {
      await (await started?.catch(() => undefined))?.close();
    },
  };
}
