import { createReadStream } from "node:fs";
import { EndstateError, messageOf } from "../base/errors.ts";
import { encodingOf, MAX_FILE_BYTES, unreadable } from "./text.ts";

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
  for await (const chunk of chunksOf(file)) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    const pieces = decoder.decode(chunk, { stream: true }).split("\n");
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
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new EndstateError("bad_file", `${file}:${number}: this line is not JSON: ${messageOf(cause)}`, {
      hint: "Write one whole JSON object on each line.",
      cause,
    });
  }
}
