import { closeSync, openSync, readSync, statSync } from "node:fs";
import { EndstateError } from "../../base/errors.ts";
import type { Locate } from "../../base/files/document.ts";
import { readJson } from "../../base/files/json.ts";
import { parseJsonLine, readLines } from "../../base/files/lines.ts";
import { decoderFor, unreadable } from "../../base/files/text.ts";
import { isRecord } from "../../base/json.ts";
import { RESULT_FORMATS, resultsHint } from "../registry.ts";
import type { RecordedTrial } from "./recorded.ts";

export interface FoundTrial {
  readonly trial: RecordedTrial;
  readonly locate: Locate;
}

/** The trials in another harness's results. A file with a trial on each line is streamed, so it may be of any size. */
export async function* readResults(file: string, onTornLine?: (place: string) => void): AsyncGenerator<FoundTrial> {
  if (holdsList(file)) {
    const { value, locate } = readJson(file);
    for (const [at, item] of [value].flat().entries()) yield trialOf(item, (path) => locate([at, ...path]));
    return;
  }
  for await (const line of readLines(file)) {
    const place = `${file}:${line.number}`;
    let value: unknown;
    try {
      value = parseJsonLine(line, file);
    } catch (error) {
      // A harness that was killed leaves half a last line. The trials before it are still worth having.
      if (line.complete || line.number === 1) throw error;
      return onTornLine?.(place);
    }
    yield trialOf(value, () => place);
  }
}

async function trialOf(value: unknown, locate: Locate): Promise<FoundTrial> {
  for (const { reader } of RESULT_FORMATS) {
    const trial = isRecord(value) && (await reader()).readTrial(value, locate);
    if (trial) return { trial, locate };
  }
  throw new EndstateError("bad_file", `${locate([])}: this is not a ThinkingBox result or a τ-bench trial.`, {
    hint: resultsHint(),
  });
}

function holdsList(file: string): boolean {
  const start = Buffer.alloc(4096);
  try {
    // An import reads the file twice, which a pipe does not allow.
    if (statSync(file).isFIFO()) throw new Error("it is a pipe, and must be saved to a file first");
    const descriptor = openSync(file, "r");
    try {
      readSync(descriptor, start);
    } finally {
      closeSync(descriptor);
    }
  } catch (cause) {
    throw unreadable(file, cause);
  }
  return new TextDecoder(decoderFor(start).encoding).decode(start).trimStart().startsWith("[");
}
