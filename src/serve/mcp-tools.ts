import { type CallToolResult, createMcpHandler, Server, type Tool } from "@modelcontextprotocol/server";
import { isJsonObject, isRecord, type Json, jsonIn } from "../base/json.ts";
import { VERSION } from "../base/version.ts";
import { replyText, type ToolReply } from "../world/call.ts";
import type { ToolListing } from "../world/tool.ts";

/** All that an MCP client can reach. */
export interface ToolSet {
  readonly tools: readonly ToolListing[];
  /** Given to the client when it connects. */
  readonly instructions?: string;
  /** Takes any name, listed or not. The message of a throw reaches the client. */
  call(tool: string, args: Json): Promise<ToolReply>;
}

/** A server that offers tools and nothing else. It holds no state, so one can be made for each request. */
export function mcpServer(set: ToolSet): Server {
  const server = new Server(
    { name: "endstate", version: VERSION },
    { capabilities: { tools: {} }, instructions: set.instructions || undefined },
  );
  server.setRequestHandler("tools/list", () => ({ tools: set.tools.map(asMcpTool) }));
  server.setRequestHandler("tools/call", async ({ params }) =>
    asMcpResult(await set.call(params.name, (params.arguments ?? {}) as Json)),
  );
  return server;
}

/** Answers one request of streamable HTTP, in any revision of the protocol. */
export async function answerMcp(request: Request, set: ToolSet): Promise<Response> {
  const handler = createMcpHandler(() => mcpServer(set));
  if (request.method !== "POST") return handler.fetch(request);
  const body = await request.text();
  const { url, method, headers } = request;
  // Text that is not JSON is left for the SDK to complain of.
  const parsedBody = jsonIn(body);
  dropNullArguments(parsedBody);
  return handler.fetch(new Request(url, { method, headers, body }), { parsedBody });
}

/** Some clients write absent arguments as null, which the SDK would refuse. */
export function dropNullArguments(message: unknown): void {
  if (isRecord(message) && isRecord(message.params) && message.params.arguments === null) {
    Reflect.deleteProperty(message.params, "arguments");
  }
}

function asMcpTool({ name, description, inputSchema, readOnly }: ToolListing): Tool {
  return {
    name,
    description,
    inputSchema: { ...inputSchema, type: "object" },
    ...(readOnly && { annotations: { readOnlyHint: true } }),
  };
}

function asMcpResult(reply: ToolReply): CallToolResult {
  const content = [{ type: "text" as const, text: replyText(reply) }];
  if (reply.outcome !== "ok") return { content, isError: true };
  return { content, ...(isJsonObject(reply.result) && { structuredContent: reply.result }) };
}
