import { isRecord } from "../../base/json.ts";
import type { Answer } from "./answer.ts";

const NETWORK_CODES = /^(ECONNREFUSED|ECONNRESET|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|UND_ERR_(SOCKET|CONNECT_TIMEOUT))$/;
/** The database has no connection to spare, or is going down. */
const DATABASE_CODES = /^(53300|57P0[123]|ER_CON_COUNT_ERROR|ER_SERVER_SHUTDOWN)$/;
const DEEPEST_CAUSE = 5;
/** How the common model clients word an outage or a refused key, when nothing catches it. */
const UNCAUGHT_OUTAGE =
  /\b(RateLimit|APIConnection|APITimeout|InternalServer|ServiceUnavailable|Overloaded|Authentication|Connection(Refused|Reset))Error:|(HTTP Error|Error code:) (401|429|5\d\d)\b|\bECONN(REFUSED|RESET)\b/;
/** The same for databases, whose drivers all pass on the server's own words. */
const DATABASE_FULL =
  /too many clients already|Too many connections|too many connections for (role|database)|connection slots are reserved/;

/** Whether the last words of a program in any language show that something which it needs was down. */
export function showsOutage(errorSummary: string): boolean {
  return UNCAUGHT_OUTAGE.test(errorSummary) || DATABASE_FULL.test(errorSummary);
}

/** What an error thrown by an agent's code amounts to. Its model's 429 or 5xx is no more its fault than ours would be. */
export function answerForThrown(error: unknown): Answer {
  // Under a test runner the error may come from another realm, where `instanceof` fails.
  const message = isRecord(error) && typeof error.message === "string" ? error.message : String(error);
  if (causesOf(error).some(isOutage)) return { text: "", outage: message };
  const stack = isRecord(error) && typeof error.stack === "string" ? error.stack : "";
  const frame = stack
    .split("\n")
    .find((line) => /^\s+at /.test(line) && !/node_modules|node:|<anonymous>\)/.test(line));
  return { text: "", crash: frame ? `${message} (${frame.trim()})` : message };
}

function causesOf(error: unknown, depth = 0): Readonly<Record<string, unknown>>[] {
  if (!isRecord(error) || depth > DEEPEST_CAUSE) return [];
  return [error, ...causesOf(error.cause ?? error.lastError, depth + 1)];
}

function isOutage({ status, statusCode, code }: Readonly<Record<string, unknown>>): boolean {
  const http = Number(status ?? statusCode);
  if (http === 401 || http === 429 || (http >= 500 && http < 600)) return true;
  return typeof code === "string" && (NETWORK_CODES.test(code) || DATABASE_CODES.test(code));
}
