import { redact } from "../../base/secrets.ts";

const MOST_WARNINGS = 10;
const warned = new Set<string>();

/** The agent's code may swallow the answer that says what to declare, so the user is told too. */
export function warnOnce(message: string): void {
  if (warned.has(message) || warned.size >= MOST_WARNINGS) return;
  warned.add(message);
  console.error(redact(message).replace(/[^\P{Cc}\n]/gu, " "));
}
