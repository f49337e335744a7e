import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import split from "split2";
import { EndstateError, messageOf, systemCode } from "../errors.ts";
import { isTooDeep } from "../json.ts";
import { MAX_RECORD_NESTING, tooDeep } from "./bounds.ts";
import { likelyMistake } from "./mistakes.ts";
import { decodeStream, MAX_FILE_BYTES, unreadable } from "./text.ts";

export interface Line {
  readonly text: string;
  /** From 1. */
  readonly number: number;
  /** False for a last line with no line break, which a writer that was killed may have left half-written. */
  readonly complete: boolean;
}

/** Streams the lines of a file of any size, leaving out blank ones. */
export async function* readLines(file: string): AsyncGenerator<Line> {
  async function* content() {
    yield* decodeStream(createReadStream(file, { highWaterMark: 2 ** 20 }), file);
    // So that the last piece is always what follows the last line break.
    yield " ";
  }
  // Not readline, which in newer Nodes also breaks at U+2028, a character that JSON strings may hold.
  const lines = pipeline(
    content,
    split(/\r?\n|\r(?=[^\n])/, { maxLength: MAX_FILE_BYTES, decodeStrings: false }),
    () => {},
  );
  let [text, number] = ["", 0];
  try {
    for await (const next of lines) {
      if (/\S/.test(text)) yield { text, number, complete: true };
      [text, number] = [next, number + 1];
    }
  } catch (cause) {
    if (cause instanceof EndstateError) throw cause;
    if (systemCode(cause)) throw unreadable(file, cause);
    throw new EndstateError("too_large", `${file}:${number + 1}: the line is over ${MAX_FILE_BYTES / 2 ** 20} MB.`, {
      hint: "Write one JSON object on each line.",
      cause,
    });
  }
  if (/\S/.test(text)) yield { text: text.slice(0, -1), number, complete: false };
}

export function parseJsonLine({ text, number }: Line, file: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    const inList = /^\s*\[\s*$/.test(text) ? ", without a list around them" : "";
    throw new EndstateError("bad_file", `${file}:${number}: this line is not JSON: ${messageOf(cause)}`, {
      hint: likelyMistake(text, 1) ?? `Write one whole JSON object on each line${inList}.`,
      cause,
    });
  }
  if (isTooDeep(value, MAX_RECORD_NESTING)) throw tooDeep(`${file}:${number}`, MAX_RECORD_NESTING);
  return value;
}
