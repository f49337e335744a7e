import { z } from "zod";
import type { Dialect } from "../../db/connection.ts";

export type Parameter = string | number | null;

export type Statement = readonly [text: string, parameters: readonly Parameter[]];

/** Runs a statement that both databases understand, with `?` for each parameter. */
export interface Sql {
  readonly dialect: Dialect;
  query(text: string, parameters?: readonly Parameter[]): Promise<readonly unknown[]>;
  /** Runs writes in order. In a transaction they travel with its next statement, and fail there. */
  writeAll(statements: readonly Statement[]): Promise<void>;
  /** Ends the transaction, in one round trip with a query that has just been made. */
  commit(): Promise<void>;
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
