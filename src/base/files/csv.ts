import { CsvError, parse } from "csv-parse/sync";
import { EndstateError } from "../errors.ts";
import { readText } from "./text.ts";

export interface CsvLine {
  readonly cells: readonly string[];
  /** The line of the file on which it ends, from 1. */
  readonly number: number;
}

export interface Sheet {
  readonly header: CsvLine;
  readonly lines: readonly CsvLine[];
}

const DELIMITERS = [",", ";", "\t", "|"];
const MOST_TITLE_LINES = 20;
const SEPARATOR_LINE = /^"?sep=(.)"?[ \t]*$/im;

/**
 * Reads a spreadsheet's export, without its title and blank rows. The header is the early row that names the most
 * known columns, and the delimiter is the one that makes it do so.
 */
export function readCsv(file: string, isColumn: (name: string) => boolean): Sheet {
  const written = readText(file);
  if (written.startsWith("PK\x03\x04")) {
    throw new EndstateError("bad_file", `${file} is a workbook, not CSV.`, { hint: 'Save the sheet as "CSV UTF-8".' });
  }
  const top = written.split("\n", MOST_TITLE_LINES).join("\n");
  const stated = SEPARATOR_LINE.exec(top);
  const text = stated ? written.replace(SEPARATOR_LINE, "") : written;

  const [best] = (stated?.[1] ? [stated[1]] : DELIMITERS)
    .flatMap((delimiter) =>
      linesOf(top, delimiter, { lenient: true }).map(({ cells, number }) => {
        return { delimiter, number, known: cells.filter(isColumn).length };
      }),
    )
    .sort((a, b) => b.known - a.known);
  if (!best?.known) {
    throw new EndstateError("bad_file", `${file}:1: no header row names the table's fields.`, {
      hint: "Start the file with a row of field names.",
    });
  }

  try {
    const [header, ...lines] = linesOf(text, best.delimiter).filter(({ number }) => number >= best.number);
    if (header) return { header, lines: lines.filter(({ cells }) => cells.join() !== header.cells.join()) };
    throw new CsvError("CSV_INVALID_OPTION_COLUMNS", "the header is inside a quoted cell");
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    throw new EndstateError("bad_file", `${file}:${cause.lines ?? 1}: broken CSV: ${cause.message}.`, {
      hint: "Close each quote, and double a quote inside a quoted cell.",
      cause,
    });
  }
}

function linesOf(text: string, delimiter: string, { lenient = false } = {}): CsvLine[] {
  const lines: CsvLine[] = [];
  parse(text, {
    delimiter,
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_records_with_error: lenient,
    on_record(cells: string[], { lines: number }) {
      if (cells.some((cell) => cell.trim())) lines.push({ cells, number });
      return null;
    },
  });
  return lines;
}
