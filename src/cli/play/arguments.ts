import { messageOf } from "../../base/errors.ts";
import { parseDocument } from "../../base/files/document.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { badOption } from "../../base/options.ts";
import { shorten, suggest } from "../../base/words.ts";
import { branchesOf, listOf } from "../../model/schema.ts";

/** An argument of a tool, as far as a prompt needs to know it. */
export interface Parameter {
  readonly name: string;
  readonly required: boolean;
  readonly types: readonly string[];
  readonly choices: readonly string[];
  readonly description: string;
  /** The fields of an object, or of each object in a list. */
  readonly fields: readonly Parameter[];
}

const DEEPEST = 3;

export function parametersOf(schema: JsonObject, root = schema, depth = 0): Parameter[] {
  if (!isJsonObject(schema.properties) || depth > DEEPEST) return [];
  return Object.entries(schema.properties).map(([name, property]) => {
    const forms = branchesOf([property], root);
    const items = branchesOf(
      forms.map((form) => form.items),
      root,
    );
    return {
      name,
      required: listOf(schema.required).includes(name),
      types: [...new Set(forms.flatMap(({ type }) => (type === undefined ? [] : [type].flat().map(String))))],
      choices: forms.flatMap((form) => listOf(form.enum).map(String)),
      description: String(forms.find(({ description }) => description)?.description ?? ""),
      fields: [...forms, ...items].flatMap((form) => parametersOf(form, root, depth + 1)),
    };
  });
}

const HOW = 'Write arguments as name=value, with quotes around spaces, or as JSON: {"name": "value"}.';

/** Reads one JSON object, or `name=value` pairs. A bare value is text wherever its parameter takes text. */
export function parseArguments(text: string, parameters: readonly Parameter[]): JsonObject {
  const names = parameters.map(({ name }) => name);
  const pairs = text.startsWith("{") ? Object.entries(structured(text) ?? {}) : pairsIn(text, parameters);
  // A tool may drop an unknown argument in silence.
  const stray = names.length > 0 && pairs.find(([name]) => !names.includes(name));
  if (stray) throw badOption(`There is no "${stray[0]}" here.`, suggest(stray[0], names));
  return Object.fromEntries(pairs);
}

function pairsIn(text: string, parameters: readonly Parameter[]): [string, Json][] {
  const pairs: [string, Json][] = [];
  let rest = text.trim();
  while (rest) {
    const [lead, name] = /^([^\s="'{[]+)=/.exec(rest) ?? [];
    if (!lead || !name) throw badOption(`"${shorten(rest, 40)}" does not begin with name=.`, HOW);
    rest = rest.slice(lead.length);
    const written = rest.slice(0, lengthOfValue(rest));
    pairs.push([name, valueFrom(written, parameters.find((one) => one.name === name)?.types ?? [])]);
    rest = rest.slice(written.length).trimStart();
  }
  return pairs;
}

/** A value that opens with a quote or a bracket runs until that closes, and any other until a space. */
function lengthOfValue(text: string): number {
  if (!/^["'[{]/.test(text)) return text.search(/\s|$/);
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\]|\\.)*"|'[^']*'|[[\]{}]/g)) {
    if (/^[[{]$/.test(token)) depth++;
    if (/^[\]}]$/.test(token)) depth--;
    if (depth === 0) return index + token.length;
  }
  throw badOption(`${shorten(text, 40)} is not closed.`, HOW);
}

function valueFrom(written: string, types: readonly string[]): Json {
  if (written.startsWith("'")) return written.slice(1, -1);
  if (/^["[{]/.test(written)) return structured(written);
  if (written === "null" && (types.includes("null") || !types.includes("string"))) return null;
  const isLiteral = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(written);
  const takesOther = !types.includes("string") || types.some((type) => ["number", "integer", "boolean"].includes(type));
  return isLiteral && takesOther ? JSON.parse(written) : written;
}

/** JSON, or YAML's one-line form of it, which needs fewer quotes. */
function structured(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (notJson) {
    try {
      return parseDocument(text, "").value as Json;
    } catch {
      throw badOption(`The arguments cannot be read: ${messageOf(notJson)}.`, HOW);
    }
  }
}
