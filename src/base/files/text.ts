import { readFileSync, statSync } from "node:fs";
import { EndstateError, messageOf, systemCode } from "../errors.ts";

export const MAX_FILE_BYTES = 256 * 1024 * 1024;

/** Reads a text file as people save them: UTF-8 or UTF-16, with or without a byte-order mark, with any line ending. */
export function readText(file: string): string {
  return decodeText(readBytes(file), file);
}

function readBytes(file: string): Buffer {
  try {
    const { size } = statSync(file);
    if (size <= MAX_FILE_BYTES) return readFileSync(file);
  } catch (cause) {
    throw unreadable(file, cause);
  }
  throw new EndstateError("too_large", `${file} is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MB.`, {
    hint: "Split it into several files.",
  });
}

export function unreadable(file: string, cause: unknown): EndstateError {
  switch (systemCode(cause)) {
    case "ENOENT":
    case "ENOTDIR":
      return new EndstateError("not_found", `${file} does not exist.`, { hint: "Check the path.", cause });
    case "EISDIR":
      return new EndstateError("bad_file", `${file} is a folder.`, { hint: "Name a file in it.", cause });
    default:
      return new EndstateError("bad_file", `${file} cannot be read: ${messageOf(cause)}`, {
        hint: "Check its permissions.",
        cause,
      });
  }
}

export function encodingOf([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/** Decodes text that arrives in pieces, as from a pipe. */
export async function* decodeStream(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    yield decoder.decode(chunk, { stream: true });
  }
}

function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = encodingOf(bytes);
  try {
    return withNewlines(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (cause) {
    throw notText(bytes, encoding, file, { cause });
  }
}

export function withNewlines(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** Guessing a legacy code page could silently change an expected value. */
export function notText(
  bytes: Uint8Array,
  encoding: string,
  file: string,
  { linesBefore = 0, cause }: { linesBefore?: number; cause: unknown },
): EndstateError {
  const lossy = withNewlines(new TextDecoder(encoding).decode(bytes));
  const line = linesBefore + lineAt(lossy, lossy.indexOf("\uFFFD"));
  return new EndstateError("bad_file", `${file}:${line}: this is not ${encoding.toUpperCase()} text.`, {
    hint: `Save the file as ${/\.csv$/i.test(file) ? '"CSV UTF-8"' : "UTF-8"}.`,
    cause,
  });
}

/** The line, from 1, that holds the character at `offset`. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
