import type {
  LanguageModelV3GenerateResult as Generated,
  JSONObject,
  LanguageModelV3ToolCall,
  SharedV3Warning,
} from "@ai-sdk/provider";
import { messageOf } from "../base/errors.ts";
import { isJsonObject, isTooDeep, type Json, TOO_DEEP } from "../base/json.ts";
import { showValue } from "../base/words.ts";
import { TOOL_NAME } from "../world/tool.ts";
import { newCallId } from "./completion.ts";
import { type ModelCall, type ModelMessage, type ModelReply, textMessage } from "./model.ts";
import { withoutReasoning } from "./reasoning.ts";
import { plainName, type Toolbox } from "./toolbox.ts";
import type { Usage } from "./usage.ts";

type Part = Extract<ModelMessage, { role: "assistant" }>["content"][number];

/** Google and Bedrock parse calls themselves, and pass on nothing of one that they cannot. */
const MALFORMED = /^(MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL|malformed_tool_use)$/i;

export function readReply(generated: Generated, toolbox: Toolbox): ModelReply {
  const chat = chatMessageIn(generated);
  const texts: string[] = [];
  const calls: ModelCall[] = [];
  const content: Part[] = [];

  for (const part of generated.content) {
    const providerOptions = part.providerMetadata;
    if (part.type === "reasoning" && !chat) content.push({ type: "reasoning", text: part.text, providerOptions });
    if (part.type === "text" && (part.text.trim() || providerOptions)) {
      texts.push(part.text);
      content.push({ type: "text", text: part.text, providerOptions });
    }
    if (part.type === "tool-call") {
      const { call, sentBack } = readCall(part, toolbox);
      const attached = chat?.tool_calls?.[calls.length];
      content.push({ ...sentBack, providerOptions: attached ? passOn(attached) : providerOptions });
      calls.push(call);
    }
  }

  const { finishReason, providerMetadata = {} } = generated;
  if (calls.length === 0 && MALFORMED.test(finishReason.raw ?? ""))
    return unparsedCall(String((providerMetadata.google ?? providerMetadata.vertex)?.finishMessage ?? ""));
  // OpenAI's parts are whole messages, and the others' may be pieces of a sentence.
  const text = withoutReasoning(texts.join(chat || providerMetadata.openai || providerMetadata.azure ? "\n\n" : ""));
  const cutOff = finishReason.unified === "length";
  const answer = (results: readonly string[]) => resultsMessage(content, results);
  // Providers refuse an empty turn, and reasoning that leads to nothing.
  if (calls.length === 0 && !text.trim()) return { text: "", calls, cutOff, answer };
  return {
    text,
    calls,
    cutOff,
    answer,
    message: { role: "assistant", content, providerOptions: chat && passOn(chat) },
  };
}

/** Google wants all of a turn's results in one message. */
function resultsMessage(turn: readonly Part[], results: readonly string[]): ModelMessage {
  const content = turn
    .filter((part) => part.type === "tool-call")
    .map(({ toolCallId, toolName }, at) => {
      const output = { type: "text", value: results[at] || "(no result)" } as const;
      return { type: "tool-result", toolCallId, toolName, output } as const;
    });
  return { role: "tool", content };
}

/** A call that the server could not parse, and so never passed on. It has no id, so the answer is plain text. */
export function unparsedCall(written: string): ModelReply {
  return {
    text: "",
    calls: [{ tool: "(unreadable)", args: written, parseError: "the tool call is malformed" }],
    answer: ([result]) => textMessage("user", `[From the system, not the user] Your tool call did not run: ${result}`),
  };
}

function readCall(part: LanguageModelV3ToolCall, toolbox: Toolbox) {
  // Some servers send nothing, or null, for a call with no arguments.
  const written = ["", "null"].includes(part.input?.trim() ?? "") ? "{}" : part.input;
  const { args, parseError } = parseArguments(written);
  const call: ModelCall = { ...toolbox.restore(part.toolName, args), ...(parseError && { parseError }) };
  // A made-up name or broken arguments in the history would get the next request refused.
  const sentBack = {
    type: "tool-call",
    toolCallId: part.toolCallId || newCallId(),
    toolName: TOOL_NAME.test(part.toolName) ? part.toolName : plainName(part.toolName),
    // Parsed again, so that a tool that changes its arguments cannot change the history.
    input: parseError ? {} : JSON.parse(written),
  } as const;
  return { call, sentBack };
}

function parseArguments(text: string): { args: Json; parseError?: string } {
  try {
    const args: Json = JSON.parse(text);
    if (isTooDeep(args)) return { args: text, parseError: `they are ${TOO_DEEP}` };
    return isJsonObject(args) ? { args } : { args: text, parseError: `expected an object, got ${showValue(args)}` };
  } catch (error) {
    return { args: text, parseError: messageOf(error) };
  }
}

type ChatMessage = JSONObject & { tool_calls?: JSONObject[] };

/** The message as a compatible server sent it. */
function chatMessageIn({ providerMetadata, response }: Generated): ChatMessage | undefined {
  if (!providerMetadata?.compatible) return undefined;
  return (response?.body as { choices: { message: ChatMessage }[] } | undefined)?.choices[0]?.message;
}

const REBUILT = new Set(["role", "content", "tool_calls", "refusal", "id", "type", "function", "index"]);

/** Sends back what a compatible server attached, such as `reasoning_details`, under the names that it used. */
function passOn(fields: JSONObject) {
  const isEmpty = (value: unknown) =>
    value === null || value === undefined || (Array.isArray(value) && value.length === 0);
  const attached = Object.entries(fields).filter(([name, value]) => !REBUILT.has(name) && !isEmpty(value));
  return { compatible: Object.fromEntries(attached) };
}

export function readUsage(
  { usage, warnings, finishReason }: Generated,
  doubts: readonly string[],
): Omit<Usage, "role" | "model"> {
  const { total, cacheRead = 0, cacheWrite = 0 } = usage.inputTokens;
  const { total: output = 0, reasoning } = usage.outputTokens;
  const notes = new Set([...warnings.map(describeWarning), ...doubts]);
  if (total === undefined) notes.add("The provider reported no usage.");
  if (finishReason.unified === "length") notes.add("A reply was cut off at the token limit.");
  // OpenRouter says what it charged.
  const cost = usage.raw?.cost;
  return {
    input: Math.max(0, (total ?? 0) - cacheRead - cacheWrite),
    cacheRead,
    cacheWrite,
    output,
    ...(reasoning ? { reasoning } : {}),
    ...(typeof cost === "number" && cost > 0 && { dollars: cost }),
    ...(notes.size > 0 && { warnings: [...notes] }),
  };
}

function describeWarning(warning: SharedV3Warning): string {
  if (warning.type === "other") return warning.message;
  return warning.details ?? `${warning.feature} is not supported by this model.`;
}
