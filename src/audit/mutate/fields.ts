// What a field is for, as far as its schema, its name and its value tell, and what a wrong agent might write there.

import Big from "big.js";
import { z } from "zod";
import { type Json, own } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { snakeCase } from "../../base/words.ts";
import { looksDrawn } from "../../state/drawn-ids.ts";
import { instantOf, STAMP } from "../../state/instants.ts";
import type { FieldTraits, Table } from "../../world/table.ts";

export type Role = "number" | "status" | "flag" | "reference" | "time" | "text" | "prose" | "structure";

export interface Field extends FieldTraits {
  readonly name: string;
  readonly role: Role;
}

const STATUS = /(^|_)(status|state|stage)$/;
const PROSE =
  /(^|_)(notes?|reason|description|comments?|subject|body|message|text|title|summary|memo|details?|content|remarks?)$/;
const VOID = /void|cancel|delet|revers|revok|archiv|reject|fail/i;
const LONGEST_NAME = 80;
const NUMBER = /^-?\d+(\.\d+)?$/;

/** Without a table, it is a field of a request or a message, or a part of a JSON value. */
export function fieldOf(table: Table | undefined, name: string, value?: Json): Field {
  const traits = (table && (own(table["~stored"], name)?.traits ?? declaredTraits(table, name))) ?? {};
  return { ...traits, name, role: roleOf(table, name, traits, value) };
}

function roleOf(table: Table | undefined, name: string, { type, labels }: FieldTraits, value: Json | undefined): Role {
  const is = (wanted: string) => (value == null ? type : typeof value) === wanted;
  const word = snakeCase(name);
  if (is("object")) return "structure";
  if (own(table?.references, name)) return "reference";
  if (is("boolean")) return "flag";
  if (labels) return "status";
  if (type === "time" || table?.instants?.includes(name) || instantOf(value) || word.endsWith("_at")) return "time";
  if (is("number") || table?.decimals?.includes(name) || (!table && NUMBER.test(String(value)))) return "number";
  if (STATUS.test(word)) return "status";
  return PROSE.test(word) || String(value).length > LONGEST_NAME ? "prose" : "text";
}

const traitsBySchema = new WeakMap<z.core.$ZodType, FieldTraits>();

function declaredTraits({ row }: Table, name: string): FieldTraits | undefined {
  const field: z.core.$ZodType | undefined = own(row.shape, name);
  if (!field) return undefined;
  return cached(traitsBySchema, field, () => {
    const whole = z.toJSONSchema(field, { unrepresentable: "any" });
    const { type, enum: labels } = whole.anyOf?.find((option) => option.type !== "null") ?? whole;
    const [first] = [type].flat();
    return {
      type: first === "integer" ? "number" : first === "array" ? "object" : first === "null" ? undefined : first,
      labels: labels?.filter((label) => label !== null),
      default: whole.default as Json | undefined,
      optional: z.safeParse(field, null).success || z.safeParse(field, undefined).success,
    };
  });
}

/** Whether the system fills it in, by its column, its name or the look of its value. */
export function isMadeUp({ name, role, made }: Field, value?: Json): boolean {
  return Boolean(made) || STAMP.test(name) || (role === "text" && looksDrawn(String(value)));
}

/** Whether a row with this value no longer counts. */
export const voids = ({ name, role }: Field, value: Json) =>
  role === "status" ? VOID.test(String(value)) : VOID.test(name) && (role === "time" || value === true || value === 1);

export const marksVoid = (field: Field) => field.role !== "status" && voids(field, true);

const MOST_LABELS = 8;
const SOME_TIME = "2020-02-02T10:00:00Z";

/** A value of the field's type. */
export function sampleFor({ role, type, labels }: Field): Json {
  if (role === "status") return labels?.find((label) => !VOID.test(String(label))) ?? labels?.[0] ?? "open";
  if (role === "flag") return false;
  if (role === "structure") return {};
  return type === "number" || role === "number" ? 1 : role === "time" ? SOME_TIME : "a";
}

/** The most telling first. `seen` are the values that other rows have. */
export function wrongValues(field: Field, right: Json, seen: readonly Json[]): Json[] {
  const others = seen.filter((value) => value !== null && String(value) !== String(right));
  if (field.role === "status") {
    const labels = field.labels ?? [...new Set(others), "void"];
    const wrong = labels.filter((label) => label !== right);
    return wrong.toSorted((a, b) => +voids(field, b) - +voids(field, a)).slice(0, MOST_LABELS);
  }
  if (field.role === "flag") return [!right];
  if (field.role === "reference" && others.length > 0) return others.slice(0, 1);
  if (right === null) return [sampleFor(field)];
  if (field.role === "time" && typeof right === "string") return [right.replace(/^\d{4}/, (year) => `${+year + 1}`)];
  if (typeof right !== "number" && !(field.role === "number" && NUMBER.test(String(right)))) {
    return [others[0] ?? `${right}1`];
  }
  const number = new Big(String(right));
  // Cents for a whole amount, and the other way round.
  const scaled = field.role === "reference" || number.eq(0) ? [] : [number.times(100), number.div(100)];
  return [...scaled.slice(0, 1), number.plus(1), ...scaled.slice(1)].map((wrong) =>
    typeof right === "number" ? wrong.toNumber() : wrong.toFixed(),
  );
}
