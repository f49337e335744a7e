import { type Document, parseDocument } from "./document.ts";
import { readText } from "./text.ts";

/** Reads a large JSON file quickly. The slower reader that knows lines is used only when a line is needed. */
export function readJson(file: string): Document {
  const text = readText(file);
  try {
    return { value: JSON.parse(text), locate: (path) => parseDocument(text, file).locate(path) };
  } catch {
    return parseDocument(text, file);
  }
}
