import { createReadStream } from "node:fs";
import { EndstateError, messageOf } from "../errors.ts";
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

/**
 * Streams the lines of a file of any size, leaving out blank ones. Not by readline, which in newer Nodes also breaks at
 * U+2028, a character that JSON strings may hold. Nor by split2, which searches a long line again for each piece of it.
 */
export async function* readLines(file: string): AsyncGenerator<Line> {
  let [text, number, afterReturn] = ["", 1, false];
  try {
    for await (const piece of decodeStream(createReadStream(file, { highWaterMark: 2 ** 20 }), file)) {
      const fresh = afterReturn ? piece.replace(/^\n/, "") : piece;
      afterReturn = piece.endsWith("\r");
      const [rest = "", ...next] = fresh.split(fresh.includes("\r") ? /\r\n?|\n/ : "\n");
      text += rest;
      if (text.length > MAX_FILE_BYTES) {
        throw new EndstateError("too_large", `${file}:${number}: the line is over ${MAX_FILE_BYTES / 2 ** 20} MB.`, {
          hint: "Write one JSON object on each line.",
        });
      }
      for (const start of next) {
        if (/\S/.test(text)) yield { text, number, complete: true };
        [text, number] = [start, number + 1];
      }
    }
  } catch (cause) {
    throw cause instanceof EndstateError ? cause : unreadable(file, cause);
  }
  if (/\S/.test(text)) yield { text, number, complete: false };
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
