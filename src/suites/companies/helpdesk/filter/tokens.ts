import { Refusal } from "../../../../task/authoring.ts";

const STRING = "'(?:[^']|'')*'";
const DATE = String.raw`[1-9]\d{3}-(?:0\d|1[0-2])-(?:[0-2]\d|3[01])`;
const MINUTE = String.raw`(?:[01]\d|2[0-3]):[0-5]\d`;
const SECONDS = String.raw`::?[0-5]\d(?:\.\d{1,12})?`;

// The first pattern that matches wins, and there are no word boundaries: `nullable` is `null`, then `able`.
// An opaque literal parses, but never equals the value of a field.
const PATTERNS = [
  ["opaque", String.raw`duration'[+-]?P(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?'`],
  ["string", STRING],
  ["opaque", `geography${STRING}`],
  ["opaque", String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`],
  ["opaque", `${DATE}T${MINUTE}(?:${SECONDS})?(?:Z|[+-]${MINUTE})?`],
  ["opaque", DATE],
  ["opaque", MINUTE + SECONDS],
  ["number", String.raw`[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?`],
  ["boolean", "true|false"],
  ["null", "null"],
  ["operator", String.raw`\s+(?:add|sub|mul|div|mod|and|or|eq|ne|lt|le|gt|ge|in)\s+`],
  ["minus", "-"],
  ["not", String.raw`not\s+`],
  ["any", "any"],
  ["all", "all"],
  ["name", String.raw`[a-z_](?:\.?[\p{L}\p{N}_]){0,127}`],
  ["blank", String.raw`\s+`],
  ["(", String.raw`\(`],
  [")", String.raw`\)`],
  [",", ","],
  ["/", "/"],
  [":", ":"],
  ["=", "="],
] as const;

const MATCHERS = PATTERNS.map(([kind, pattern]) => ({ kind, pattern: new RegExp(pattern, "iuy") }));

export interface Token {
  readonly kind: (typeof PATTERNS)[number][0] | "end";
  readonly text: string;
  /** Where it starts in the filter. */
  readonly at: number;
}

export function unreadable({ text, at }: Pick<Token, "text" | "at">): Refusal {
  const found = text ? `${JSON.stringify(text)} was not expected at character ${at + 1}` : "it ends too early";
  return new Refusal(`The filter cannot be read: ${found}. Write it like status eq 'open', with single quotes.`);
}

export function tokenize(filter: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < filter.length; ) {
    const token = tokenAt(filter, at);
    tokens.push(token);
    at += token.text.length;
  }
  return tokens;
}

function tokenAt(filter: string, at: number): Token {
  for (const { kind, pattern } of MATCHERS) {
    pattern.lastIndex = at;
    const text = pattern.exec(filter)?.[0];
    if (text) return { kind, text, at };
  }
  throw unreadable({ text: filter.charAt(at), at });
}
