import { stripVTControlCharacters } from "node:util";
import { redact } from "./secrets.ts";

/** The lines of a log that best say why a program died: the last, less stack frames. */
export function errorSummary(log: string): string {
  const lines = redact(stripVTControlCharacters(log))
    .split("\n")
    .filter((line) => /\w/.test(line) && !/^\s+at |^Node\.js v/.test(line));
  const error = lines.findLast((line) => /^[\w.]*(Error|Exception)\b/.test(line));
  return error ?? lines.slice(-3).join(" ").slice(-400);
}
