import { isTooDeep } from "../json.ts";
import { MAX_RECORD_NESTING, tooDeep } from "./bounds.ts";
import { type Document, parseDocument } from "./document.ts";
import { readText } from "./text.ts";

/** Reads a large JSON file quickly. The slower reader that knows lines is used only when a line is needed. */
export function readJson(file: string): Document {
  const text = readText(file);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return parseDocument(text, file);
  }
  if (isTooDeep(value, MAX_RECORD_NESTING)) throw tooDeep(file, MAX_RECORD_NESTING);
  return { value, locate: (path) => parseDocument(text, file).locate(path) };
}
