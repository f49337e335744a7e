import { dirname, isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { type CsvLine, readCsv } from "../base/files/csv.ts";
import { checkOptions } from "../base/options.ts";
import { showValue, suggest } from "../base/words.ts";
import { type CellReader, type Conventions, cellReader } from "./csv-cells.ts";
import type { NewRowOf } from "./db.ts";
import { describeIssues } from "./issues.ts";
import type { Table } from "./table.ts";

/** What `csvRows` cannot tell from the file. */
export interface CsvOptions extends Conventions {
  /** Columns to leave out, by their headings. */
  readonly skip?: readonly string[];
}

interface Column {
  readonly field: string;
  readonly read: CellReader;
}

/** "Order ID" heads the field `order_id`, or `orderId`. */
const bare = (name: string) => name.toLowerCase().replace(/[\s_-]/g, "");

/**
 * Reads a table's rows from a CSV file, for a world's `seed`. Each cell takes the type of its field.
 * A relative path starts at the file that makes the call, as an import does.
 *
 * The file may have commas, semicolons, tabs or bars, a `sep=` line, a title and blank rows. A heading matches its
 * field in any letter case, with or without spaces, `_` and `-`. A column that matches no field is an error unless it
 * is in `skip`.
 *
 * Text is kept as written, so `007` stays text. Numbers may be `1,250.50`, `1.250,50`, `$12` or `(12.50)`. Dates may be
 * `2026-03-02`, `2.3.2026`, `3/2/2026` or `2 Mar 2026`, with four digits for the year, and no time zone is assumed.
 * Booleans are `true`, `yes`, `1` and their opposites, and lists and objects are JSON. An empty cell is the default, or
 * else absent, `null` or `""`: the first that the field accepts.
 *
 * A cell that can be read in two ways follows the rest of its column. If that does not settle it, you are asked for
 * `decimal` or `dates`.
 *
 * @example
 * ```ts
 * import { csvRows, table, z } from "endstate";
 *
 * const orders = table({ row: z.object({ id: z.string(), placed: z.iso.date(), total: z.number() }) });
 *
 * export const seed = { orders: csvRows(orders, "data/orders.csv", { dates: "day-first", skip: ["Notes"] }) };
 * ```
 */
export function csvRows<Of extends Table>(table: Of, path: string | URL, options: CsvOptions = {}): NewRowOf<Of>[] {
  checkOptions("csvRows", options, ["skip", "decimal", "dates"]);
  const file = typeof path === "string" ? resolve(folderOfCaller(), path) : fileURLToPath(path.href);
  const fields = Object.keys(table.row.shape);
  const fieldFor = (heading: string) =>
    fields.find((field) => field === heading) ?? fields.find((field) => bare(field) === bare(heading));
  const skipped = new Set(options.skip?.map(bare));
  const { header, lines } = readCsv(file, (heading) => fieldFor(heading) !== undefined);
  const refuse = ({ number }: CsvLine, problem: string, hint: string): never => {
    throw new EndstateError("bad_file", `${file}:${number}: ${problem}`, { hint });
  };

  const columns = header.cells.map((heading, at): Column | undefined => {
    if (!heading || skipped.has(bare(heading))) return undefined;
    const field = fieldFor(heading);
    if (field === undefined) {
      const hint = `${suggest(heading, fields)} To leave the column out, pass { skip: [${showValue(heading)}] }.`;
      return refuse(header, `the table has no field ${showValue(heading)}.`, hint);
    }
    if (header.cells.findIndex((other) => fieldFor(other) === field) < at) {
      refuse(header, `two columns are named ${field}.`, "Delete one of them.");
    }
    const cells = lines.map((line) => line.cells[at] ?? "");
    return { field, read: cellReader(table.row.shape[field] ?? z.unknown(), cells, options) };
  });

  return lines.map((line) => {
    const entries = line.cells.flatMap((cell, at) => {
      const column = columns[at];
      if (!column) {
        if (!cell || skipped.has(bare(header.cells[at] ?? "\0"))) return [];
        const hint = "Give its column a heading, or put quotes around a cell that holds the delimiter.";
        return refuse(line, `${showValue(cell)} is in column ${at + 1}, which has no heading.`, hint);
      }
      const { field, read } = column;
      if (!cell && table.key.includes(field))
        refuse(line, `the key ${field} is empty.`, "Fill it in, or delete the row.");
      const value = read(cell, (problem, hint) => refuse(line, `${field}: ${showValue(cell)} ${problem}.`, hint));
      return value === undefined ? [] : [[field, value]];
    });
    const row = Object.fromEntries(entries);
    const { error } = table.row.safeParse(row);
    if (error) refuse(line, describeIssues(error, row), "Correct the row. It needs each field that has no default.");
    return row;
  });
}

/** A config is loaded by the command line, by test runners and by agents, each from another working folder. */
function folderOfCaller(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace: { stack?: NodeJS.CallSite[] } = {};
  try {
    Object.assign(Error, { prepareStackTrace: (_: Error, sites: NodeJS.CallSite[]) => sites, stackTraceLimit: 1 });
    Error.captureStackTrace(trace, csvRows);
    const name = trace.stack?.[0]?.getFileName() ?? "";
    const file = name.startsWith("file:") ? fileURLToPath(name) : name;
    return isAbsolute(file) ? dirname(file) : ".";
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
