// An application draws ids and tokens by itself, and would draw others each time that a call is run again.
import { isRecord } from "../base/json.ts";

/** A whole password hash or base64 value, a UUID, or a long run such as a cuid, a nanoid, a ULID or hex. */
const TOKEN =
  /^(?=.*[$+=/])[\w$+=/.,-]{24,}$|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<![\w-])(?![\w-]*[\da-f]{8}-[\da-f]{4}-)[\w-]{16,}/gi;

const RANDOM_UUID = /^[\da-f]{8}-[\da-f]{4}-[1467][\da-f]{3}-/i;
const TIME = /\d\d:\d\d:[\d.]+/g;

/** Words have no digits among their letters, and seldom change case. */
const looksRandom = (token: string) => /\d/.test(token) || (token.match(/[a-z][A-Z]/g)?.length ?? 0) >= 3;

export const mayBeWorkedOut = (token: string | null) => token !== null && !RANDOM_UUID.test(token);

/**
 * A token that a call writes, without having been given it, was drawn. The database is given the one that was drawn in
 * its place the first time, and the tool is given back its own.
 */
export class DrawnValues {
  /** In the order in which they were first written. */
  readonly drawn: string[] = [];
  /** The tool's own tokens that gave way to others, though it may have worked them out from what it read. */
  readonly doubtful: string[] = [];
  /** Those that a run just before this one wrote. One that comes again was worked out, and not drawn. */
  readonly repeated: ReadonlySet<string>;
  readonly #pinned: readonly (string | null)[];
  readonly #given: string[] = [];
  readonly #stored = new Map<string, string>();
  readonly #own = new Map<string, string>();

  constructor(pinned: readonly (string | null)[] = [], repeated: ReadonlySet<string> = new Set()) {
    this.#pinned = pinned;
    this.repeated = repeated;
  }

  /** All that the call has been given so far. */
  get given(): readonly string[] {
    return this.#given;
  }

  /** The same for two runs that were told the same, the time aside. */
  get told(): string {
    return this.#given.join().replace(TIME, "");
  }

  toTool<Value>(value: Value): Value {
    this.#given.push(JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? String(inner) : inner)) ?? "");
    return this.#own.size === 0 ? value : mapTokens(value, (token) => this.#own.get(token) ?? token);
  }

  fromTool<Value>(value: Value): Value {
    return mapTokens(value, (token) => {
      const known = this.#stored.get(token);
      if (known !== undefined) return known;
      if (!looksRandom(token) || this.#given.some((text) => text.includes(token))) return token;
      const first = this.#pinned[this.drawn.length];
      const stored = first?.length === token.length && !this.repeated.has(token) ? first : token;
      this.drawn.push(stored);
      this.#stored.set(token, stored);
      if (stored !== token) this.#own.set(stored, token);
      if (stored !== token && mayBeWorkedOut(token)) this.doubtful.push(token);
      return stored;
    });
  }
}

function mapTokens<Value>(value: Value, change: (token: string) => string): Value {
  return mapTexts(value, (text) => (text.length < 16 ? text : text.replace(TOKEN, change)));
}

/** Dates, buffers and the like are left as they are. */
function mapTexts<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change)) as Value;
  if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, change)])) as Value;
}
