import { isRecord } from "../../base/json.ts";
import { shorten } from "../../base/words.ts";
import { reasoningLeftOut, type Usage } from "../../model/usage.ts";

export type ReportedUsage = Omit<Usage, "role">;

/** Reads our own form of usage, and those of OpenAI, Anthropic, LangChain and the AI SDK. */
export function readUsage(reported: unknown, model?: unknown): ReportedUsage[] {
  if (Array.isArray(reported)) return reported.flatMap((one) => readUsage(one, model));
  if (!isRecord(reported)) return [];
  const figure = (...paths: string[]) => paths.map((path) => valueAt(reported, path)).find(isAmount);

  const input = figure("input", "inputTokens", "input_tokens", "promptTokens", "prompt_tokens");
  const output = figure("output", "outputTokens", "output_tokens", "completionTokens", "completion_tokens");
  const dollars = figure("dollars");
  if (input === undefined && output === undefined && dollars === undefined) return [];

  // These count cached tokens inside the input. Anthropic's figures, like ours, stand beside it.
  const readInside =
    figure(
      "prompt_tokens_details.cached_tokens",
      "input_tokens_details.cached_tokens",
      "input_token_details.cache_read",
      "inputTokenDetails.cacheReadTokens",
      "cachedInputTokens",
    ) ?? 0;
  const writtenInside =
    figure(
      "prompt_tokens_details.cache_write_tokens",
      "input_tokens_details.cache_write_tokens",
      "input_token_details.cache_creation",
      "inputTokenDetails.cacheWriteTokens",
    ) ?? 0;
  const name = [reported.model, model].find((one) => typeof one === "string");
  return [
    {
      model: shorten(name || "unnamed", 200),
      input: Math.max(0, (input ?? 0) - readInside - writtenInside),
      cacheRead: figure("cacheRead", "cache_read_input_tokens") ?? readInside,
      cacheWrite: figure("cacheWrite", "cache_creation_input_tokens") ?? writtenInside,
      output: (output ?? 0) + reasoningLeftOut(reported, name),
      ...(dollars !== undefined && { dollars }),
    },
  ];
}

function valueAt(record: unknown, path: string): unknown {
  return path.split(".").reduce((inner, name) => (isRecord(inner) ? inner[name] : undefined), record);
}

function isAmount(value: unknown): value is number {
  return typeof value === "number" && Number.isFinite(value) && value >= 0;
}
