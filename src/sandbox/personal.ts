// Replacements are numbered in the order met, so that nothing of the original can be worked out from one.

import { isJsonList, isJsonObject, type Json } from "../base/json.ts";
import { cached } from "../base/maps.ts";
import { redact } from "../base/secrets.ts";
import { escaped, snakeCase } from "../base/words.ts";
import { parsedJson } from "../grade/values.ts";
import { instantOf } from "../state/instants.ts";
import { isAlsoWord, namesIn } from "./personal-names.ts";

type Kind = "email" | "phone" | "name" | "handle" | "address" | "ip" | "birth" | "secret";

const BY_NAME: readonly [Kind, RegExp][] = [
  [
    "secret",
    /(^|_)(pass(word|wd|phrase|code)?|pwd|secret|token|salt|hash|digest|otp|pin|credentials?|cookie|signature|authorization|(api|access|private|secret|signing|hmac|encryption|license|auth)_?key|ssn|iban|cvv|cvc|passport|(card|account|routing|tax|vat|license|security|identification|legal)_number|tax_id|national_id)(_|$)|^encrypted_|_encrypted$|_ciphertext$/,
  ],
  ["email", /(^|_)e_?mail(_address)?(es|s)?$/],
  ["phone", /(^|_)((tele|cell)?phone|mobile|fax|tel|msisdn|whatsapp)(_?(number|no))?s?\d?$/],
  ["ip", /(^|_)ip(_?addr(ess)?)?$/],
  ["birth", /birth|(^|_)dob$/],
  ["handle", /(^|_)(user_?name|login|handle|nick_?name|screen_name)$/],
  [
    "name",
    /(^|_)(sur|(first|last|middle|full|given|family|maiden|display|legal|contact|customer|holder|cardholder|recipient|sender|billing|shipping|guest|patient|owner|author)_?)name$|^(recipient|cardholder)$/,
  ],
  ["address", /(^|_)(street|address)(_?line)?_?\d?$|^line_?\d$/],
];
const PEOPLE =
  /(user|customer|client|contact|member|employee|staff|patient|guest|passenger|student|author|owner|profile|account|driver|lead|recipient|address|shipping|billing|admin|agent|buyer|seller|subscriber)(e?s)?$|people|persons?$/;

const EMAIL = /[\p{L}\d._%+-]+@[\p{L}\d-]+(?:\.[\p{L}\d-]+)+/u.source;
const PHONE = /(?<![\w-])(?:\+\d[\d ().-]{6,16}\d|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|0\d{2,4} \d{3,4} ?\d{3,4})(?![\w-])/
  .source;
const KEY =
  /\b(?:(?:sk|rk|whsec|ghp|gho|xox[abp])[_-][\w-]{12,}|AKIA[A-Z\d]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]+)|(?<=[?&](?:token|key|secret|password|sig)=)[^\s&"]+/
    .source;
const STREET =
  /\b\d{1,5}[A-Za-z]? (?:\p{Lu}[\p{L}'’]+ ){1,3}(?:St(?:reet)?|Ave(?:nue)?|R(?:oa)?d|Lane|Ln|Dr(?:ive)?|Boulevard|Blvd|Court|Way|Place)\b/gu;
const CARD = /(?<![\w-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])/g;

const PARTICLE = /^(van|von|der?|del|da|la|bin|al)$/;
const DETERMINER = /\b(?:an?|the|my|your|our|their|any|each) $/i;
/** Scripts that put no space around a name. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
const LETTER = String.raw`(?:(?!${UNSPACED.source})[\p{L}\d])`;

/** "José O’Neill" is often typed "jose o'neill". */
const folded = (text: string) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .replaceAll("’", "'");

const NAMES =
  "Alder Briar Cedar Dale Ember Flint Gale Hollis Indigo Juniper Kestrel Linden Marlow Nova Oakley Perry".split(" ");

/** Replaces personal values, each with the same stand-in wherever it occurs. Show it every row with `learn` first. */
export class Anonymizer {
  /** By the original, in lower case and without accents. */
  readonly #replacements = new Map<string, string>();
  readonly #counts = new Map<Kind, number>();
  /** The originals that are looked for in free text. */
  readonly #known = new Set<string>();
  /** In lower case: the names of tables and fields, and values of one word, such as a status. */
  readonly #terms = new Set<string>();
  #pattern?: { readonly size: number; readonly regexp: RegExp };
  /** In lower case: the values that stay as they are, and each of their words. */
  readonly #kept: ReadonlySet<string>;

  constructor(kept: Iterable<string> = []) {
    this.#kept = new Set(
      [...kept].flatMap((value) => [value, ...value.split(" ", 4)].map((part) => part.toLowerCase())),
    );
  }

  get size(): number {
    return [...this.#counts.values()].reduce((sum, count) => sum + count, 0);
  }

  learn(table: string, row: Json): void {
    this.#walk(row, table, undefined, (text) => {
      if (/^\p{Ll}+$/u.test(text)) this.#terms.add(text);
      for (const name of namesIn(text)) this.#name(name);
      for (const [street] of text.matchAll(STREET)) this.#standIn("address", street);
      for (const [card] of text.matchAll(CARD)) if (passesLuhn(card)) this.#standIn("secret", card);
      return text;
    });
  }

  /** `owner` is the name of the table or field that holds the value. */
  replace(owner: string, value: Json): Json {
    return this.#walk(value, owner, undefined, (text) => this.text(text));
  }

  text(text: string): string {
    if (instantOf(text)) return text;
    const plain = redact(text);
    // An accent may be in the text alone.
    for (const [word] of plain.matchAll(/[\p{L}\p{M}]+/gu))
      if (/[^\0-\x7f]/.test(word) && this.#replacements.has(folded(word))) this.#known.add(word);
    return plain.replace(this.#sought(), (found, email, phone, key, at: number) => {
      if (email || phone || key) return this.#standIn(email ? "email" : phone ? "phone" : "secret", found);
      const standIn = this.#replacements.get(folded(found));
      // An id such as mia_li_3668 must go on naming its row, whatever stands before it.
      const [start = "", end = ""] = [
        /[\w-]{0,60}$/.exec(plain.slice(Math.max(0, at - 60), at))?.[0],
        /^[\w-]*/.exec(plain.slice(at + found.length, at + found.length + 60))?.[0],
      ];
      if (standIn === undefined || this.#kept.has(`${start}${found}${end}`.toLowerCase())) return found;
      // People type names in lower case too, but "will" and "the baker" are words.
      const isWord =
        /^\p{Ll}+$/u.test(found) &&
        !this.#known.has(found) &&
        (isAlsoWord(found) ||
          this.#terms.has(found) ||
          found === plain ||
          (!end && DETERMINER.test(plain.slice(Math.max(0, at - 6), at))));
      return isWord ? found : standIn;
    });
  }

  #sought(): RegExp {
    const { size } = this.#known;
    if (this.#pattern?.size !== size) {
      const spellings = new Set([...this.#known].flatMap((one) => [one, folded(one), one.replaceAll("'", "’")]));
      const sorted = [...spellings].sort((a, b) => b.length - a.length);
      const anyOf = (list: readonly string[]) => list.map(escaped).join("|") || "(?!)";
      const [joined, apart] = [true, false].map((is) => anyOf(sorted.filter((one) => UNSPACED.test(one) === is)));
      const source = `(${EMAIL})|(${PHONE})|(${KEY})|${joined}|(?<!${LETTER})(?:${apart})(?!${LETTER})`;
      this.#pattern = { size, regexp: new RegExp(source, "giu") };
    }
    return this.#pattern.regexp;
  }

  #walk(value: Json, owner: string, kind: Kind | undefined, inText: (text: string) => string): Json {
    if (isJsonList(value)) return value.map((item) => this.#walk(item, owner, kind, inText));
    if (isJsonObject(value)) {
      const kinds = Object.keys(value).map(kindOf);
      const isPerson = PEOPLE.test(snakeCase(owner)) || kinds.includes("email") || kinds.includes("phone");
      const entries = Object.entries(value).map(([field, inner], at) => {
        const own = kinds[at] ?? (isPerson && /^name$/i.test(field) ? "name" : kind === "secret" ? kind : undefined);
        for (const term of snakeCase(`${owner} ${field}`).split("_")) this.#terms.add(term).add(term.replace(/s$/, ""));
        return [field, this.#walk(inner, field, own, inText)];
      });
      return Object.fromEntries(entries);
    }
    if (typeof value === "number") {
      const isPersonal = kind === "phone" || (kind === "secret" && value > 999);
      return isPersonal
        ? Number(this.#standIn("phone", String(value)).replace(/\D/g, "").slice(-String(value).length))
        : value;
    }
    if (typeof value !== "string" || value.trim() === "") return value;
    const parsed = parsedJson(value);
    if (parsed !== undefined) {
      const replaced = JSON.stringify(this.#walk(parsed, owner, kind, inText));
      return replaced === JSON.stringify(parsed) ? value : replaced;
    }
    if (instantOf(value)) return kind === "birth" ? `${value.slice(0, 4)}-01-01${value.slice(10)}` : value;
    if (kind === "name") return this.#name(value);
    if (kind === "handle" && value.includes("@")) return this.#standIn("email", value);
    return kind && kind !== "birth" ? this.#standIn(kind, value) : inText(value);
  }

  /** Word by word, so that a full name agrees with a first name in another column. */
  #name(name: string): string {
    const replaced = name.replace(/[\p{L}\p{M}'’]{2,}/gu, (word) =>
      PARTICLE.test(word) && word !== name ? word : this.#standIn("name", word),
    );
    this.#known.add(name);
    this.#replacements.set(folded(name), replaced);
    return replaced;
  }

  #standIn(kind: Kind, original: string): string {
    if (this.#kept.has(original.toLowerCase())) return original;
    const identity = kind === "phone" ? `phone ${original.replace(/\D/g, "").slice(-10)}` : folded(original);
    const standIn = cached(this.#replacements, identity, () => {
      const n = (this.#counts.get(kind) ?? 0) + 1;
      this.#counts.set(kind, n);
      return standInFor(kind, n, original);
    });
    this.#replacements.set(folded(original), standIn);
    if (original.length >= (kind === "name" ? 2 : kind === "handle" ? 3 : 6)) this.#known.add(original);
    return standIn;
  }
}

function passesLuhn(card: string): boolean {
  const digits = [...card.replace(/\D/g, "")].reverse().map((digit, at) => Number(digit) * (1 + (at % 2)));
  return digits.reduce((sum, digit) => sum + (digit > 9 ? digit - 9 : digit), 0) % 10 === 0;
}

function kindOf(field: string): Kind | undefined {
  const name = snakeCase(field);
  return /_(type|kind|status|method|algo|algorithm|at|count|(?<!(tax|national)_)id)$/.test(name)
    ? undefined
    : BY_NAME.find(([, pattern]) => pattern.test(name))?.[0];
}

function standInFor(kind: Kind, n: number, original: string): string {
  if (kind === "email") return `person${n}@example.com`;
  if (kind === "phone") return `${original.startsWith("+") ? "+1" : ""}${2025550100 + n}`;
  if (kind === "name") return `${NAMES[(n - 1) % NAMES.length]}${n > NAMES.length ? Math.ceil(n / NAMES.length) : ""}`;
  if (kind === "address") return `${n} Example Street`;
  if (kind === "ip") return `192.0.2.${n % 256}`;
  if (kind === "handle") return `user${n}`;
  // The column may take only UUIDs, bytes or a fixed length.
  if (/^[\da-f]{8}-[\da-f-]{27}$/i.test(original)) return `00000000-0000-4000-9000-${String(n).padStart(12, "0")}`;
  if (original.startsWith("\\x")) return `\\x${String(n).padStart(original.length - 2, "0")}`;
  return String(n).padStart(Math.min(original.length, 64), /^\d+$/.test(original) ? "0" : "x");
}
