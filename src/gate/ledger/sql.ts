import { z } from "zod";

export type Parameter = string | number | null;

export type Statement = readonly [text: string, parameters: readonly Parameter[]];

/** Runs a statement that both databases understand, with `?` for each parameter. */
export interface Sql {
  query(text: string, parameters?: readonly Parameter[]): Promise<readonly unknown[]>;
  /** Runs writes that do not depend on each other, in one round trip where the database can. */
  writeAll(statements: readonly Statement[]): Promise<void>;
}

/** Postgres hands over a bigint as text. */
export const whole = z.coerce.number();

/** A column that holds JSON which the gate itself wrote. */
export const json = <Value>() => z.string().transform((text): Value => JSON.parse(text));

/** In place of `*`, with which Postgres refuses a prepared statement once a migration has added a column. */
export function columnsOf({ shape }: z.ZodObject, prefix = ""): string {
  return Object.keys(shape)
    .map((column) => prefix + column)
    .join(", ");
}

export async function select<Shape extends z.ZodType>(
  sql: Sql,
  shape: Shape,
  text: string,
  parameters?: readonly Parameter[],
): Promise<z.output<Shape>[]> {
  return (await sql.query(text, parameters)).map((row) => shape.parse(row));
}
