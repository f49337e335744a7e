import { z } from "zod";
import {
  booleanIn,
  conventionOf,
  DATE_ORDERS,
  DECIMAL_MARKS,
  dateIn,
  dateTimeIn,
  numberIn,
} from "../base/files/cells.ts";
import { isTooDeep, jsonIn, TOO_DEEP } from "../base/json.ts";
import { type Form, formsOf } from "./field-forms.ts";

export interface Conventions {
  /** The decimal mark, for a column of numbers such as `1,250` that could be read either way. */
  readonly decimal?: "." | ",";
  /** The order in a column of dates such as `01/02/2026` that could be read either way. */
  readonly dates?: "day-first" | "month-first";
}

type Refuse = (problem: string, hint: string) => never;

/** Gives a cell's value, or undefined to leave its field out. */
export type CellReader = (cell: string, refuse: Refuse) => unknown;

/** Reads the cells of one column as the type that its field takes. */
export function cellReader(field: z.core.$ZodType, cells: readonly string[], conventions: Conventions): CellReader {
  const read = readerFor(formsOf(field, "input"), cells, conventions);
  const [empty] = [undefined, null, ""].filter((value) => z.safeParse(field, value).success);
  return (cell, refuse) => (cell === "" ? empty : read(cell, refuse));
}

function readerFor(choices: readonly Form[], cells: readonly string[], { decimal, dates }: Conventions): CellReader {
  const types = choices.flatMap(({ type }) => type ?? "string").filter((type) => type !== "null");
  const format = choices.find((choice) => choice.format)?.format;
  if (format === "date" || format === "date-time") {
    return eitherWay(format === "date" ? dateIn : dateTimeIn, DATE_ORDERS, dates, cells, {
      kind: format === "date" ? "a date" : "a date and time",
      example: format === "date" ? "2026-03-02" : "2026-03-02T09:00:00Z",
      option: "dates",
    });
  }
  if (types.includes("string")) {
    const labels = choices.flatMap((choice) => choice.enum ?? choice.const ?? []).map(String);
    const inAnyCase = (cell: string) => labels.filter((label) => label.toLowerCase() === cell.toLowerCase());
    return (cell) => (inAnyCase(cell).length === 1 ? inAnyCase(cell)[0] : cell);
  }
  if (types.every((type) => type === "number" || type === "integer")) {
    return eitherWay(numberIn, DECIMAL_MARKS, decimal, cells, {
      kind: "a number",
      example: "1250.5. Percentages, and numbers of over 15 digits, belong in a text field",
      option: "decimal",
    });
  }
  if (types.every((type) => type === "boolean")) {
    return (cell, refuse) => booleanIn(cell) ?? refuse("is not true or false", "Write true, false, yes, no, 1 or 0.");
  }
  return jsonCell;
}

/** A cell that two conventions read differently follows the option, or else the rest of its column. */
function eitherWay<Convention extends string>(
  read: (cell: string, convention: Convention) => unknown,
  conventions: readonly Convention[],
  stated: Convention | undefined,
  cells: readonly string[],
  words: { kind: string; example: string; option: string },
): CellReader {
  const passing = conventions.map((convention) => `{ ${words.option}: "${convention}" }`).join(" or ");
  const chosen = stated ?? conventionOf(conventions, cells, read);
  return (cell, refuse) => {
    if (stated && !conventions.includes(stated)) refuse(`cannot be read as "${stated}"`, `Pass ${passing}.`);
    const readings = new Set((chosen ? [chosen] : conventions).map((convention) => read(cell, convention)));
    readings.delete(undefined);
    const [value, other] = readings;
    if (other !== undefined) refuse(`could be ${value} or ${other}`, `Pass ${passing} to csvRows.`);
    return value ?? refuse(`is not ${words.kind}`, `Write it like ${words.example}.`);
  };
}

function jsonCell(cell: string, refuse: Refuse): unknown {
  const value = jsonIn(cell);
  if (value === undefined) refuse("is not JSON", 'Write a list or an object as JSON, such as ["a", "b"].');
  return isTooDeep(value) ? refuse(`is ${TOO_DEEP}`, "Flatten it.") : value;
}
