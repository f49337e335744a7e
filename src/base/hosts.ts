import { isIP } from "node:net";

export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[(.*)\]$/, "$1");
}

export function isLoopback(hostname: string): boolean {
  const name = withoutBrackets(hostname).toLowerCase();
  return name === "localhost" || name === "::1" || (isIP(name) === 4 && name.startsWith("127."));
}
