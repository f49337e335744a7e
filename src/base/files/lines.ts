import { createReadStream } from "node:fs";
import { EndstateError, messageOf } from "../errors.ts";
import { isTooDeep } from "../json.ts";
import { MAX_RECORD_NESTING, tooDeep } from "./bounds.ts";
import { likelySlip } from "./slips.ts";
import { encodingOf, MAX_FILE_BYTES, notText, unreadable, withNewlines } from "./text.ts";

export interface Line {
  readonly text: string;
  /** From 1. */
  readonly number: number;
  /** False for a last line with no line break, which a writer that was killed may have left half-written. */
  readonly complete: boolean;
}

/** Streams the lines of a file of any size, leaving out blank ones. */
export async function* readLines(file: string): AsyncGenerator<Line> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let rest = "";
  let number = 0;
  let afterReturn = false;
  for await (const chunk of chunksOf(file)) {
    decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true });
    let decoded: string;
    try {
      decoded = decoder.decode(chunk, { stream: true });
    } catch (cause) {
      throw notText(chunk, decoder.encoding, file, { linesBefore: number, cause });
    }
    // A chunk may end between the two halves of a CRLF.
    const pieces = withNewlines(afterReturn ? decoded.replace(/^\n/, "") : decoded).split("\n");
    afterReturn = decoded.endsWith("\r");
    pieces[0] = rest + pieces[0];
    rest = pieces.pop() ?? "";
    for (const text of pieces) {
      number++;
      if (/\S/.test(text)) yield { text, number, complete: true };
    }
    if (rest.length > MAX_FILE_BYTES) {
      throw new EndstateError("too_large", `${file}:${number + 1}: the line is over ${MAX_FILE_BYTES / 2 ** 20} MB.`, {
        hint: "Write one JSON object on each line.",
      });
    }
  }
  if (/\S/.test(rest)) yield { text: rest, number: number + 1, complete: false };
}

async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(file, { highWaterMark: 2 ** 20 });
  } catch (cause) {
    throw unreadable(file, cause);
  }
}

export function parseJsonLine({ text, number }: Line, file: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    const inList = /^\s*\[\s*$/.test(text) ? ", without a list around them" : "";
    throw new EndstateError("bad_file", `${file}:${number}: this line is not JSON: ${messageOf(cause)}`, {
      hint: likelySlip(text, 1) ?? `Write one whole JSON object on each line${inList}.`,
      cause,
    });
  }
  if (isTooDeep(value, MAX_RECORD_NESTING)) throw tooDeep(`${file}:${number}`, MAX_RECORD_NESTING);
  return value;
}
