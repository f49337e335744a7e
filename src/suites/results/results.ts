import { statSync } from "node:fs";
import { EndstateError } from "../../base/errors.ts";
import type { Locate } from "../../base/files/document.ts";
import { readJson } from "../../base/files/json.ts";
import { type Line, parseJsonLine, readLines } from "../../base/files/lines.ts";
import { unreadable } from "../../base/files/text.ts";
import type { ResultReader } from "../kind.ts";
import { RESULT_FORMATS, resultsHint } from "../registry.ts";
import type { FoundTrial } from "./recorded.ts";

/** The trials in another harness's results. A file with a trial on each line is streamed, so it may be of any size. */
export async function* readResults(file: string, onTornLine?: (place: string) => void): AsyncGenerator<FoundTrial> {
  // An import reads the file twice, which a pipe does not allow.
  if (statSync(file, { throwIfNoEntry: false })?.isFIFO()) {
    throw unreadable(file, new Error("it is a pipe, and must be saved to a file first"));
  }
  let first = true;
  for await (const line of readLines(file)) {
    const place = `${file}:${line.number}`;
    if (first && opensDocument(line)) return yield* await trialsInDocument(file);
    let value: unknown;
    try {
      value = parseJsonLine(line, file);
    } catch (error) {
      // A harness that was killed leaves half a last line. The trials before it are still worth having.
      if (line.complete || first) throw error;
      return onTornLine?.(place);
    }
    const found = await trialIn(value, () => place);
    if (!found && first) return yield* await trialsInDocument(file);
    yield found ?? unknownFormat(place);
    first = false;
  }
}

/** A list, or an object that goes on over more lines. */
const opensDocument = ({ text }: Line) => /^\s*\[/.test(text) || /[{[,]$/.test(text.trimEnd());

async function trialsInDocument(file: string): Promise<FoundTrial[]> {
  const document = readJson(file);
  const whole = await firstRead((reader) => reader.readDocument?.(document));
  if (whole) return whole;
  const { value, locate } = document;
  const items = Array.isArray(value)
    ? value.map((item, at) => ({ item, within: ((path) => locate([at, ...path])) satisfies Locate }))
    : [{ item: value, within: locate }];
  return Promise.all(items.map(async ({ item, within }) => (await trialIn(item, within)) ?? unknownFormat(within([]))));
}

async function trialIn(value: unknown, locate: Locate): Promise<FoundTrial | undefined> {
  const trial = await firstRead((reader) => reader.readTrial?.(value, locate));
  return trial && { trial, locate };
}

async function firstRead<Read>(read: (reader: ResultReader) => Read | undefined): Promise<Read | undefined> {
  for (const { reader } of RESULT_FORMATS) {
    const found = read(await reader());
    if (found) return found;
  }
  return undefined;
}

function unknownFormat(place: string): never {
  throw new EndstateError("bad_file", `${place}: this is not a result of ThinkingBox, τ-bench or τ²-bench.`, {
    hint: resultsHint(),
  });
}
