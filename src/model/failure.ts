import { APICallError, InvalidResponseDataError, type LanguageModelV3FinishReason } from "@ai-sdk/provider";
import { TimedOut } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import { isRecord, jsonIn } from "../base/json.ts";
import { redact } from "../base/secrets.ts";
import { shorten } from "../base/words.ts";
import { HttpFailure } from "./http.ts";

export type FailureKind =
  /** Too many requests, or the provider is overloaded. */
  | "rate_limit"
  /** A 5xx, a broken connection or an answer that cannot be read. */
  | "passing"
  /** No whole answer came within the time that a call may take. */
  | "stalled"
  /** A server's own queue or cache is full, so fewer requests at once would fit. */
  | "overloaded"
  | "context"
  /** The server dropped part of the prompt, and answered the rest. */
  | "cut_prompt"
  /** The server or the model is not set up to call tools. */
  | "no_tools"
  | "content_filter"
  /** The model wrote a tool call that the server could not parse. */
  | "broken_call"
  | "quota"
  | "key"
  | "proxy_login"
  | "not_found"
  | "certificate"
  | "redirect"
  | "bad_request";

export interface Failure {
  readonly kind: FailureKind;
  /** What the provider or the network said, fit to be shown. */
  readonly detail: string;
  readonly retryAfterMs?: number;
}

/** A longer wait than this is a daily or monthly quota. */
const LONGEST_WAIT_MS = 15 * 60_000;

// Google words a per-minute limit as an exceeded quota too, so that phrase alone decides nothing.
const QUOTA =
  /insufficient_quota|credit balance|billing_hard_limit|insufficient (credits|balance)|specified \w* ?API usage limits|"quotaId":\s*"[^"]*PerDay|limit: 0\b|request too large for|spend(ing)? (limit|cap)|prepayment credits|key limit exceeded|budget has been exceeded|tokens per day/i;
// llama.cpp's cache is shared by all open requests. A prompt that is too long by itself gets other words.
const OVERLOADED =
  /context size has been exceeded|failed to find (free )?space in the KV cache|maximum pending requests|no slot available/i;
const NO_TOOLS =
  /enable-auto-tool-choice|requires --jinja|does(n't| not) support tool|no endpoints found that support tool/i;
/** llama.cpp answers 500 when a chat template raises an error. */
const TEMPLATE = /jinja exception|roles must alternate/i;
const CONTEXT =
  /context[ _-](length|window|size|limit)|(prompt|input) is too long|maximum prompt length|input token count.{0,40}exceeds|reduce the length of|longer than the maximum model length|string_above_max_length/i;
const CONTENT_FILTER =
  /content_filter|content[ _](management[ _])?policy|invalid_prompt|"blockReason"|flagged_input|requires moderation|(was|been) flagged|content filtering policy|ContentPolicyViolation|data_inspection_failed/i;
/** Finish reasons. A gateway may pass on its provider's own. */
const FILTERED =
  /^(content_filter(ed)?|safety|prohibited_content|blocklist|recitation|spii|guardrail_intervened|sensitive)$/i;
const BROKEN_CALL =
  /tool_use_failed|error parsing tool call|failed to parse (tool call|input at pos)|output that does not match the expected|invalid sequence as part of ToolUse/i;
const KEY = /API_KEY_INVALID|api key (not valid|expired)|incorrect api key/i;
const NO_MODEL = /model_not_found|DeploymentNotFound|not a valid model|invalid model|model identifier is invalid/i;

export function classify(error: unknown): Failure {
  if (error instanceof TimedOut) return { kind: "stalled", detail: tidy(error.message) };
  if (error instanceof HttpFailure) {
    if (error.status !== undefined) return classifyAnswer(error.status, error.message, error.headers);
    return { kind: /certificate/i.test(error.message) ? "certificate" : "passing", detail: tidy(error.message) };
  }
  if (APICallError.isInstance(error)) return classifyAnswer(200, error.responseBody ?? "", {});
  // Only what the client library refused to send is sure to fail again.
  const unsendable = error instanceof Error && /^AI_(InvalidArgument|InvalidPrompt|Unsupported)/.test(error.name);
  const detail = tidy(
    InvalidResponseDataError.isInstance(error) ? `unreadable answer: ${error.message}` : messageOf(error),
  );
  return { kind: unsendable ? "bad_request" : "passing", detail };
}

/** The failure that an answer with a 200 reports in place of an ordinary end. */
export function failureIn({ unified, raw = "stop" }: Partial<LanguageModelV3FinishReason>): Failure | undefined {
  if (["model_context_window_exceeded", "model_length"].includes(raw)) return { kind: "context", detail: raw };
  // A model's own refusal ends as usual, and is its reply.
  if (FILTERED.test(raw) || (unified === "content-filter" && raw !== "stop"))
    return { kind: "content_filter", detail: raw };
  const broke = ["error", "abort", "network_error", "insufficient_system_resource"].includes(raw);
  return broke ? { kind: "passing", detail: `its reply ended in "${raw}"` } : undefined;
}

function classifyAnswer(sentStatus: number, body: string, headers: HttpFailure["headers"]): Failure {
  const error = errorIn(body);
  // Some gateways report a failure inside a 200.
  const code = Number(error?.code);
  const status = sentStatus === 200 && code >= 400 && code < 600 ? code : sentStatus;
  const said = causeIn(body);
  const unreadable = status === 200 && !error;
  const detail = tidy(unreadable ? `unreadable answer: ${body || "(empty)"}` : `HTTP ${status}${said && `: ${said}`}`);
  const retryAfterMs = retryAfter(headers, body);
  // The words in a cut-off answer are the model's, and say nothing about the failure.
  if (unreadable) return { kind: "passing", detail };
  return { kind: kindOf(status, body, retryAfterMs), detail, retryAfterMs };
}

/** Whether a refusal lies with the provider or the account, and not with what the caller sent. */
export function isProvidersFault(status: number, body: string): boolean {
  return !["context", "broken_call", "bad_request", "not_found", "redirect"].includes(kindOf(status, body));
}

function kindOf(status: number, body: string, retryAfterMs?: number): FailureKind {
  if (status === 407) return "proxy_login";
  // These two quote the model's own words, which could be taken for any other cause.
  if (BROKEN_CALL.test(body)) return "broken_call";
  if (status === 403 && CONTENT_FILTER.test(body)) return "content_filter";
  if (status === 402 || (status < 500 && QUOTA.test(body))) return "quota";
  if (status === 429 || status === 529 || (status === 503 && retryAfterMs !== undefined))
    return (retryAfterMs ?? 0) > LONGEST_WAIT_MS ? "quota" : "rate_limit";
  if (OVERLOADED.test(body)) return "overloaded";
  if (NO_TOOLS.test(body)) return "no_tools";
  if (TEMPLATE.test(body)) return "bad_request";
  // A web page comes from a proxy, whose limit on bodies is no model's context.
  if (status === 413 && /^\s*</.test(body)) return "bad_request";
  if (status === 413 || (status <= 500 && CONTEXT.test(body))) return "context";
  if (status >= 500 || [408, 409, 425, 499].includes(status)) return "passing";
  if (CONTENT_FILTER.test(body)) return "content_filter";
  if (status === 200) return "passing";
  if (status < 400) return "redirect";
  if (status === 404 || status === 405 || NO_MODEL.test(body)) return "not_found";
  return status === 401 || status === 403 || KEY.test(body) ? "key" : "bad_request";
}

/** The wait that a provider asks for: in milliseconds, in seconds, as a date or, from Google, in the body. */
function retryAfter(headers: HttpFailure["headers"], body: string): number | undefined {
  const header = String(headers["retry-after"] ?? "");
  // A date is measured against the server's own clock.
  const now = Date.parse(String(headers.date)) || Date.now();
  const wait = [
    Number.parseFloat(String(headers["retry-after-ms"] ?? headers["x-ms-retry-after-ms"])),
    /^-?[\d.]+s?$/.test(header) ? Number.parseFloat(header) * 1000 : Date.parse(header) - now,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

function errorIn(body: string): Readonly<Record<string, unknown>> | undefined {
  // Google may wrap it in a list.
  const [parsed] = [jsonIn(body)].flat();
  const error = isRecord(parsed) ? parsed.error : undefined;
  if (typeof error === "string") return { message: error };
  return isRecord(error) ? error : undefined;
}

/** OpenRouter's own message only says that its provider failed, and that provider's answer is in `metadata.raw`. */
function causeIn(body: string): string {
  const error = errorIn(body) ?? jsonIn(body);
  if (!isRecord(error) || typeof error.message !== "string") return body;
  const raw = isRecord(error.metadata) ? error.metadata.raw : undefined;
  return raw ? `${error.message}: ${causeIn(typeof raw === "string" ? raw : JSON.stringify(raw))}` : error.message;
}

function tidy(text: string): string {
  const oneLine = redact(text).replace(/[\s\p{Cc}]+/gu, " ");
  return shorten(oneLine.trim().replace(/\.$/, ""), 400);
}
