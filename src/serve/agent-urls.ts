import { unguessable } from "./guard.ts";
import { answerMcp, type ToolSet } from "./mcp-tools.ts";

export const AGENT_PATHS = "/agent/";

export interface AgentUrl {
  readonly path: string;
  withdraw(): void;
}

/** The URLs that agents are given. Each leads to one set of tools, and is the only credential for it. */
export class AgentUrls {
  readonly #byPath = new Map<string, ToolSet>();
  readonly #unknown: string;

  constructor(unknown = "No trial has this URL.") {
    this.#unknown = unknown;
  }

  publish(tools: ToolSet): AgentUrl {
    const path = `${AGENT_PATHS}${unguessable()}/mcp`;
    this.#byPath.set(path, tools);
    return { path, withdraw: () => void this.#byPath.delete(path) };
  }

  async answer(request: Request): Promise<Response> {
    const tools = this.#byPath.get(new URL(request.url).pathname.replace(/\/$/, ""));
    return tools ? answerMcp(request, tools) : Response.json({ detail: this.#unknown }, { status: 404 });
  }
}
