// Fields of arguments and rows, converted as loosely as the benchmark converts them. Strings and enums are strict
// there, so they are plain `z.string()` and `z.enum()`.
import { type JsonObject, z } from "../../../task/authoring.ts";
import { readDecimal, readFloat, readInteger } from "./numbers.ts";
import { readDate, readDateTime } from "./times.ts";

type LaxKind = "integer" | "float" | "decimal" | "boolean" | "date-time" | "date";

const kinds = new WeakMap<z.core.$ZodType, LaxKind>();

function lax<Value>(
  kind: LaxKind,
  shown: JsonObject,
  expected: string,
  read: (value: unknown) => Value | undefined,
): z.ZodType<Value, Value> {
  const anything = z.unknown().meta(shown);
  kinds.set(anything, kind);
  const field = anything.transform((input, context) => {
    const value = read(input);
    if (value !== undefined) return value;
    context.addIssue({ code: "custom", message: `expected ${expected}`, input });
    return z.NEVER;
  });
  // Agents may send any spelling, but our own code should write the proper type.
  return field as z.ZodType<Value, Value>;
}

type Bounds = { readonly minimum?: number; readonly maximum?: number };

function numeric(kind: "integer" | "float", bounds: Bounds, read: (value: unknown) => number | undefined) {
  const { minimum, maximum } = bounds;
  const limits = [
    minimum === undefined ? [] : `at least ${minimum}`,
    maximum === undefined ? [] : `at most ${maximum}`,
  ];
  const expected = [kind === "float" ? "a number" : "a whole number", ...limits.flat()].join(", ");
  const fits = (value: number) =>
    (minimum === undefined || value >= minimum) && (maximum === undefined || value <= maximum);
  return lax(kind, { type: kind === "float" ? "number" : kind, ...bounds }, expected, (input) => {
    const value = read(input);
    return value !== undefined && fits(value) ? value : undefined;
  });
}

function readBoolean(value: unknown): boolean | undefined {
  if (!["boolean", "number", "string"].includes(typeof value)) return undefined;
  if (/^(true|t|yes|y|on|1)$/i.test(String(value))) return true;
  return /^(false|f|no|n|off|0)$/i.test(String(value)) ? false : undefined;
}

export const integer = (bounds: Bounds = {}) => numeric("integer", bounds, readInteger);

/** Never rounded, and hashed with Python's printing. */
export const float = (bounds: Bounds = {}) => numeric("float", bounds, readFloat);

/** Held as text that keeps its digits: "12.50" is not "12.5". */
export const decimal = () => lax("decimal", { type: "string" }, "a decimal number", readDecimal);

export const boolean = () => lax("boolean", { type: "boolean" }, "true or false", readBoolean);

/** Held in stored form. */
export const dateTime = () =>
  lax("date-time", { type: "string", format: "date-time" }, "a time like 2025-10-05T14:00:00Z", readDateTime);

export const date = () => lax("date", { type: "string", format: "date" }, "a date like 2025-10-05", readDate);

/** May be left out, but not null. Zod's own `default` would vanish from the JSON Schema of a converting field. */
export function withDefault<Field extends z.ZodType>(field: Field, value: z.input<Field>) {
  return field.prefault(value);
}

export const flag = (value: boolean) => withDefault(boolean(), value);

/** May be null or left out. Left out, it is `fallback`. */
export function optional<Field extends z.ZodType>(field: Field, fallback: z.input<Field> | null = null) {
  // Zod folds a bare type into `type: [x, "null"]`. The empty title keeps the `anyOf` that the benchmark shows models.
  return withDefault(field.meta({ title: undefined }).nullable(), fallback);
}

type Fields = Readonly<Record<string, z.ZodType>>;
type AllOptional<Of extends Fields> = { -readonly [Name in keyof Of]: ReturnType<typeof optional<Of[Name]>> };

/** Lets every field be null or left out. Descriptions move outwards, to where a model looks for them. */
export function allOptional<Of extends Fields>(fields: Of | undefined): AllOptional<Of> {
  const entries = Object.entries(fields ?? {}).map(([name, field]) => {
    const { description } = field;
    return [
      name,
      description ? optional(field.meta({ description: undefined })).describe(description) : optional(field),
    ];
  });
  return Object.fromEntries(entries);
}

/** A list that is empty when left out. */
export function list<Item extends z.ZodType>(item: Item) {
  return z.array(item).default([]);
}

/** The field inside any `optional` or default. */
export function unwrapped(field: z.core.$ZodType): z.core.$ZodType {
  const wraps =
    field instanceof z.ZodNullable ||
    field instanceof z.ZodOptional ||
    field instanceof z.ZodPrefault ||
    field instanceof z.ZodDefault;
  return wraps ? unwrapped(field.unwrap()) : field;
}

/** Which of the builders above made a field, if any did. */
export function kindOf(field: z.core.$ZodType): LaxKind | undefined {
  const inner = unwrapped(field);
  return inner instanceof z.ZodPipe ? kinds.get(inner.in) : undefined;
}
