import { isJsonObject } from "../../base/json.ts";
import { type Outcome, replyText, type ToolReply } from "../../world/call.ts";
import type { ToolListing } from "../../world/tool.ts";

const TOOL_ERRORS = { unknown_tool: "tool_not_found", invalid_arguments: "invalid_args" } as const;

export function listed(tools: readonly ToolListing[]) {
  return tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema }));
}

/** A tool's own refusal is no error here: it travels as a result. */
export function toolErrorOf(outcome: Outcome) {
  return outcome === "ok" || outcome === "refused" ? undefined : TOOL_ERRORS[outcome];
}

/** Always wrapped, because clients return `data`, and would unwrap a tool's own key of that name. */
export function wrapped(reply: ToolReply) {
  const { result } = reply;
  return {
    content: [{ type: "text", text: replyText(reply) }],
    structured_content: isJsonObject(result) ? result : { result },
    data: result,
    meta: null,
    is_error: false,
  };
}

export function errorTextIn(reply: ToolReply): string {
  const { result } = reply;
  return isJsonObject(result) && typeof result.error === "string" ? result.error : replyText(reply);
}

/** The fields of a tool observation that `MCPToolClient` reads. */
export function forToolClient(tool_name: string, reply: ToolReply) {
  const error_type = toolErrorOf(reply.outcome);
  return error_type
    ? { tool_name, result: null, error: { error_type, message: errorTextIn(reply) } }
    : { tool_name, result: wrapped(reply), error: null };
}
