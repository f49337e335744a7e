export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? noun : nouns}`;
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

const LONGEST_VALUE = 120;
const LEAD_IN = 30;

/** A value as it is written in messages. Absent, null and "" all look different. */
export function showValue(value: unknown): string {
  return value === undefined ? "(absent)" : shorten(JSON.stringify(value), LONGEST_VALUE);
}

/** Shows a value so that it can be told from `other`: a long text starts shortly before the two differ. */
export function showAgainst(value: unknown, other: unknown): string {
  if (typeof value !== "string" || typeof other !== "string") return showValue(value);
  if (Math.max(value.length, other.length) <= LONGEST_VALUE - 2) return showValue(value);
  let shared = 0;
  while (shared < value.length && value[shared] === other[shared]) shared++;
  return showValue(shared > 2 * LEAD_IN ? `…${value.slice(shared - LEAD_IN)}` : value);
}

const MOST_LISTED = 12;

/** The fix for a name that is not known: the likely typo if there is one, and else the choices. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return "There are none to choose from.";
  const [closest] = known
    .map((option) => ({ option, distance: editDistance(shorten(name, 200).toLowerCase(), option.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  if (closest && closest.distance <= Math.max(1, name.length / 3)) return `Did you mean "${closest.option}"?`;
  const more = known.length > MOST_LISTED ? ` and ${known.length - MOST_LISTED} more` : "";
  return `Use one of ${known.slice(0, MOST_LISTED).join(", ")}${more}.`;
}

/** The known word that this one is a slip for: but for case and dashes, they are one letter or one swap apart. */
export function slipOf(word: string, known: readonly string[]): string | undefined {
  const lettersOf = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  const a = lettersOf(word);
  return known.find((option) => {
    const b = lettersOf(option);
    // "tier_a" and "tier_b" are two names, as are "line1" and "line2".
    const isNumbered = [word, option].some((one) => /\d|_[a-z]$/.test(snakeCase(one)));
    if (a === b || isNumbered || Math.abs(a.length - b.length) > 1) return a === b;
    const at = [...a].findIndex((letter, place) => letter !== b[place]);
    const isSwap = at >= 0 && a === `${b.slice(0, at)}${b[at + 1]}${b[at]}${b.slice(at + 2)}`;
    // "sms" and "mms", or "sent" and "rent", are two words.
    return isSwap || (Math.max(a.length, b.length) > (a.length === b.length ? 4 : 3) && editDistance(a, b) === 1);
  });
}

/** Levenshtein distance, between two strings or two lists. */
export function editDistance<Item>(a: ArrayLike<Item>, b: ArrayLike<Item>): number {
  let previous = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const current = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const replace = (previous[j] ?? 0) + (a[i] === b[j] ? 0 : 1);
      current.push(Math.min(replace, (previous[j + 1] ?? 0) + 1, (current[j] ?? 0) + 1));
    }
    previous = current;
  }
  return previous[b.length] ?? 0;
}

/** A path as it is written in a command for the user to copy. */
export function quotedPath(path: string): string {
  if (/^[\w./\\:-]+$/.test(path)) return path;
  return /[$`"!]/.test(path) ? `'${path.replaceAll("'", "'\\''")}'` : `"${path}"`;
}

/** Text as a regular expression that matches just that. */
export const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export const snakeCase = (name: string) => name.replace(/(?<=[a-z\d])(?=[A-Z])|[\s-]+/g, "_").toLowerCase();

/** A number as JSON and SQL write it. */
export const NUMERAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
