import { isIP } from "node:net";

export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[(.*)\]$/, "$1");
}

export function isLoopback(hostname: string): boolean {
  const name = withoutBrackets(hostname).toLowerCase();
  return name === "localhost" || name === "::1" || (isIP(name) === 4 && name.startsWith("127."));
}

/** Where only traces and error reports are taken in: by Sentry, Langfuse, LangSmith, and OpenTelemetry over gRPC. */
export const TRACER_PATHS =
  /^\/api\/\d+\/envelope\/?$|^\/api\/public\/ingestion$|\/runs\/multipart$|^\/opentelemetry\.proto\.collector\./;
