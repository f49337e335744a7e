import type { Json } from "../../base/json.ts";
import { walk } from "./records.ts";
import type { Token } from "./sentences.ts";

const PREFIXED = /^#?([A-Za-z]{2,12}(?:[-_][A-Za-z]{1,12}){0,2})[-_](?=[A-Za-z\d_-]*\d)[A-Za-z\d_-]{3,40}$/;
const CODE = /^#?[A-Z\d]{6,24}$/;
const NAMES_AN_ID =
  /^(?:id|number|no|reference|ref|code|confirmation|reservation|booking|order|ticket|case|claim|request|rma|tracking|transaction|tag|invoice|receipt)s?$/;
const NUMBERED = /^(?:ticket|case)$/;
export const MAY_HOLD_ID = /[A-Za-z][-_][A-Z]{0,12}\d|[A-Z\d]{6}|#\d|(?:[Tt]icket|[Cc]ase)\b[^.\d]{1,16}\d/;

/** Ids of one family name the same kind of thing: ORD-1 and ORD-2, or two codes of six characters. */
function familyOf(text: string): string | undefined {
  const prefix = PREFIXED.exec(text)?.[1];
  if (prefix !== undefined) return prefix.toLowerCase();
  return CODE.test(text) && /[A-Z]/.test(text) ? `${text.replace("#", "").length}` : undefined;
}

const plain = (text: string) => text.replace("#", "").toLowerCase();

/** The nouns just before a token, which may say that it is an id: "ticket number is: 12". */
function labelOf(tokens: readonly Token[], at: number): string[] {
  const lead = tokens.slice(Math.max(0, at - 4), at).map(({ word }) => word);
  return lead.filter((word) => !/^(?:is|[:("—])$/.test(word)).slice(-2);
}

/** The ids that a sentence gives out and that `known`, in lower case, does not hold. */
export function inventedIds(tokens: readonly Token[], known: () => readonly string[]): string[] {
  return tokens.flatMap(({ raw }, at) => {
    const family = familyOf(raw);
    if (family === undefined && !/^#?\d{1,20}$/.test(raw)) return [];
    const label = labelOf(tokens, at);
    const labelled = NAMES_AN_ID.test(label.at(-1) ?? "");
    const id = plain(raw);
    if (family === undefined) {
      const marked = raw.startsWith("#") || /^(?:id|number)$/.test(label.at(-1) ?? "");
      const numbered =
        labelled &&
        (marked
          ? id.length > 3 || label.some((word) => NUMBERED.test(word))
          : id.length > 2 && NUMBERED.test(tokens[at - 1]?.word ?? ""));
      if (!numbered || label.some((word) => /^(?:phone|contact|card)$/.test(word))) return [];
      const whole = new RegExp(`(?<!\\d)0*${id}(?!\\d)`);
      return known().some((text) => whole.test(text)) ? [] : [raw];
    }
    // Capitals alone may be a shouted word, and a model name such as RTX4090 is no record's id.
    if (!/\d/.test(raw) && !/(?:^| )(?:id|code|reference|number)$|^new /.test(label.join(" "))) return [];
    if (known().some((text) => text.includes(id))) return [];
    const familiar =
      /^[A-Z]{2,}-.*\d{3}/.test(raw.replace("#", "")) &&
      known().some((text) => new RegExp(`\\b${family}-\\w*\\d`).test(text));
    // No product or standard is named with so many digits.
    const serial = /^#?[A-Z]{2,}[A-Z-]*\d{6}/.test(raw);
    return labelled || familiar || serial ? [raw] : [];
  });
}

/** An id in a clause that is not in the evidence, when another of its family is. */
export function strangerAmong(clause: readonly Token[], evidence: Json): { said: string; written: string } | undefined {
  const named = clause.flatMap(({ raw }, at) => {
    const family = familyOf(raw);
    const aside = clause
      .slice(Math.max(0, at - 4), at)
      .some(({ word }) => /^(?:replac\w+|instead|from|original|old|than|not)$/.test(word));
    return family === undefined || aside ? [] : [{ raw, family, at }];
  });
  if (named.length === 0) return undefined;

  const texts: string[] = [];
  walk(evidence, (value) => typeof value === "string" && texts.push(value));
  const all = texts.join("\n").toLowerCase();
  const isWritten = ({ raw }: { raw: string }) => all.includes(plain(raw));
  for (const id of named) {
    const written = isWritten(id) ? undefined : texts.find((text) => familyOf(text) === id.family);
    if (written === undefined || (!/\d/.test(id.raw) && !NAMES_AN_ID.test(labelOf(clause, id.at).at(-1) ?? "")))
      continue;
    // Beside an id that is right, another is wrong only if the two are listed together.
    const right = named.filter((other) => other.family === id.family && isWritten(other));
    const listed = right.some(
      ({ at }) => Math.abs(at - id.at) === 2 && /^(?:and|,)$/.test(clause[(at + id.at) / 2]?.word ?? ""),
    );
    if (right.length === 0 || listed) return { said: id.raw, written };
  }
  return undefined;
}
