import type { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { suggest } from "../base/words.ts";
import type { Comparison } from "../state/comparable.ts";
import type { TimeForm } from "../state/period.ts";

/** A field, or a path inside it. */
export type FieldPath<Field extends string> = Field | `${Field}.${string}`;

/** What grading knows of a table. */
export interface TableShape<Field extends string = string> {
  /** The fields that identify a row. Empty for a SQL table that has no key. */
  readonly key: readonly Field[];
  /**
   * Fields that the system makes up for a new row, such as its id. They are not compared: new rows pair up by
   * their content, and `references` to them follow the pairing.
   */
  readonly generated?: readonly Field[];
  /** Fields that point at other rows: at the key of `"table"`, or at `"table.field"`. */
  readonly references?: { readonly [Name in Field]?: string };
  /** Fields that are compared only where a task names them, such as free text. */
  readonly ignore?: readonly FieldPath<Field>[];
  /** Set from the world's `ignore`: any change here is free, unless a task expects it. */
  readonly ignored?: boolean;
  /** Lists whose order means nothing. */
  readonly unordered?: readonly Field[];
  /** Numbers held as text, compared by value: "33" equals "33.00". */
  readonly decimals?: readonly Field[];
  /** Date-times compared by the instant that they name, whatever the zone or spelling. */
  readonly instants?: readonly Field[];
  /** Set by a SQL backend: columns in which values that are printed differently can be equal. */
  readonly comparisons?: { readonly [Name in Field]?: Comparison };
  /** Worked out for a join table: the fields that say what a row links, and its time stamps. */
  readonly link?: { readonly fields: readonly Field[]; readonly stamps: readonly Field[] };
  /** Fields that hold money, which counts towards a failure's blast radius. */
  readonly money?: readonly Field[];
  /** How much a wrong row here weighs in a failure's blast radius. The default is 1. */
  readonly weight?: number;
  /** A row here cannot be taken back, as a payment or an e-mail cannot. */
  readonly irreversible?: boolean;
}

export type TableShapes = Readonly<Record<string, TableShape>>;

/** A value that a task wrote, in the form that rows have, or else why no row can have it. */
export type Literal = { readonly value: Json } | { readonly needs: string };

/** What a database knows of a column that the world does not declare. */
export interface StoredField {
  read(written: Json): Literal;
  /** It holds lists or objects. */
  readonly structured?: boolean;
  /** Text that may be empty, but never null. */
  readonly requiredText: boolean;
  /** How it holds a time, if not as ISO text. */
  readonly timeForm?: TimeForm;
  readonly traits: FieldTraits;
}

/** What a field can hold, and what it holds when a writer leaves it out. */
export interface FieldTraits {
  readonly type?: "number" | "boolean" | "string" | "time" | "object";
  readonly labels?: readonly Json[];
  /** Digits after the point, where the type of a number fixes them. */
  readonly scale?: number;
  readonly default?: Json;
  readonly optional?: boolean;
  /** The database fills it in. */
  readonly made?: boolean;
}

/** What `table` returns. */
export interface Table<Schema extends z.ZodObject = z.ZodObject, Minted extends string = string> extends TableShape {
  readonly row: Schema;
  /** Makes the key of a row that is inserted without one, from a number that the sandbox gives out once. */
  readonly newKey?: (serial: number) => string | number;
  /** Never set: it carries the fields that an insert may leave out. */
  readonly "~minted"?: Minted;
  /** Set for a table that is known only by some of its rows, so that a task may name any field. */
  readonly "~open"?: boolean;
  /** Set by a SQL backend, whose `row` takes any value. */
  readonly "~stored"?: Readonly<Record<string, StoredField>>;
}

/** Tables by name. */
export type Tables = Readonly<Record<string, Table>>;

type FieldOf<Schema extends z.ZodObject> = keyof z.output<Schema> & string;

export interface TableOptions<Schema extends z.ZodObject, Key extends string>
  extends Omit<TableShape<FieldOf<Schema>>, "key" | "comparisons" | "link" | "ignored"> {
  /** One schema gives the row's type, its defaults and its validation. Values must be JSON: write dates as text. */
  readonly row: Schema;
  /** The key field, or fields. The default is `id`. */
  readonly key?: (Key & FieldOf<Schema>) | readonly FieldOf<Schema>[];
  /** Lets tools insert rows without a key, as in ``(n) => `TKT-${n}` ``. The key then counts as generated. */
  readonly newKey?: (serial: number) => string | number;
}

const COMPARED_BY = ["generated", "references", "ignore", "unordered", "decimals", "instants"];

/**
 * Declares a table: its rows, its key, and how its rows are compared.
 *
 * @example
 * ```ts
 * import { table, z } from "endstate";
 *
 * export const refunds = table({
 *   row: z.object({ id: z.string(), order: z.string(), amount: z.number(), note: z.string() }),
 *   newKey: (n) => `REF-${n}`,
 *   references: { order: "orders" },
 *   ignore: ["note"],
 *   money: ["amount"],
 * });
 * ```
 */
export function table<Schema extends z.ZodObject, Key extends string = "id">(
  options: TableOptions<Schema, Key>,
): Table<Schema, Key> {
  checkOptions("table", options, ["row", "key", "newKey", ...COMPARED_BY, "money", "weight", "irreversible"]);
  const key: readonly string[] = [options.key ?? "id"].flat();
  const { generated = [], ignore = [], unordered = [], decimals = [], instants = [], money = [] } = options;
  const fields = Object.keys(options.row.shape);
  const roots = ignore.map((path) => fields.find((field) => path.startsWith(`${field}.`)) ?? path);
  const named = [key, generated, roots, unordered, decimals, instants, money, Object.keys(options.references ?? {})];
  const unknown = named.flat().find((field) => !fields.includes(field));
  if (unknown !== undefined) {
    throw new EndstateError("bad_world", `A table names the field "${unknown}", which its row does not have.`, {
      hint: `${suggest(unknown, fields)}${key.includes(unknown) ? " Name the key field with `key`." : ""}`,
    });
  }
  if (options.newKey && key.length !== 1) {
    throw new EndstateError("bad_world", `A table with the key ${key.join(", ")} has \`newKey\`.`, {
      hint: "`newKey` makes one value, so it needs a key of one field.",
    });
  }
  return { ...options, key, generated: options.newKey ? [...new Set([...key, ...generated])] : generated };
}
