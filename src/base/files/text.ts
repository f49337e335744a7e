import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { EndstateError, messageOf, systemCode } from "../errors.ts";

export const MAX_FILE_BYTES = 256 * 1024 * 1024;

/** Reads UTF-8, or UTF-16 that has a byte-order mark, with any line ending. */
export function readText(file: string): string {
  const bytes = readBytes(file);
  try {
    return decoderFor(bytes).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (cause) {
    throw notUtf8(file, lineOfBadByte(bytes), cause);
  }
}

export function readBytes(file: string): Buffer {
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

/** The first bytes of a file, one character for each. */
export function readStart(file: string, length: number): string {
  const [descriptor, bytes] = [openSync(file, "r"), Buffer.alloc(length)];
  try {
    return bytes.toString("latin1", 0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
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

/** It throws on a legacy code page, since a guess could silently change an expected value. */
export function decoderFor(start: Uint8Array): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(start) ?? "utf-8", { fatal: true });
}

/** Decodes text that arrives in pieces, as from a pipe. */
export async function* decodeStream(chunks: AsyncIterable<Buffer>, name = "standard input"): AsyncGenerator<string> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  let linesBefore = 0;
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    let text: string;
    try {
      text = decoder.decode(chunk, { stream: true });
    } catch (cause) {
      throw notUtf8(name, linesBefore + lineOfBadByte(chunk), cause);
    }
    linesBefore += lineAt(text, text.length) - 1;
    yield text;
  }
}

/** For a file that Node loads or that we append to, which UTF-16 will not do for. */
export function requireUtf8(start: Uint8Array, file: string): void {
  if (decoderFor(start).encoding !== "utf-8") throw notUtf8(file, 1);
}

function lineOfBadByte(bytes: Buffer): number {
  const lossy = bytes.toString();
  return lineAt(lossy, lossy.indexOf("\uFFFD"));
}

function notUtf8(file: string, line: number, cause?: unknown): EndstateError {
  return new EndstateError("bad_file", `${file}:${line}: this is not UTF-8 text.`, {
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
