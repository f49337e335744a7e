import {
  closeSync,
  constants,
  createWriteStream,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { EndstateError, isDiskFull, messageOf } from "../base/errors.ts";
import { readLines } from "../base/files/lines.ts";
import { requireUtf8 } from "../base/files/text.ts";
import { jsonIn } from "../base/json.ts";

const CHARACTERS_BETWEEN_FLUSHES = 8_000_000;

export function cannotWrite(path: string, cause: unknown): EndstateError {
  const full = isDiskFull(cause);
  return new EndstateError("cannot_write", `Cannot write ${path}: ${full ? "the disk is full" : messageOf(cause)}.`, {
    hint: full
      ? "Free some space and try again. The trials that finished are kept, and `run` carries on from them with --resume."
      : "Check the folder's permissions, or choose another with --out.",
    cause,
  });
}

/** A file of JSON lines. Each line is handed to the system before `append` returns, so a kill cannot lose it. */
export class AppendFile {
  readonly #path: string;
  #descriptor: number | undefined;
  #failure: EndstateError | undefined;
  #unflushed = 0;
  #isFlushing = false;

  constructor(path: string) {
    this.#path = path;
    try {
      repairTail(path);
      this.#descriptor = openSync(path, "a");
    } catch (cause) {
      throw cause instanceof EndstateError ? cause : cannotWrite(path, cause);
    }
  }

  append(json: string): void {
    // After a partial write, another line would bury the torn one in the middle of the file.
    if (this.#failure) throw this.#failure;
    if (this.#descriptor === undefined) return;
    try {
      // Unlike writeSync, this goes on after a partial write.
      writeFileSync(this.#descriptor, `${json}\n`);
    } catch (cause) {
      this.#failure = cannotWrite(this.#path, cause);
      throw this.#failure;
    }
    this.#unflushed += json.length;
    if (this.#unflushed > CHARACTERS_BETWEEN_FLUSHES && !this.#isFlushing) this.#flushMeanwhile().catch(() => {});
  }

  /** Leaves `close` little to wait for. With a descriptor of its own, it takes no error of the disk's from `close`. */
  async #flushMeanwhile(): Promise<void> {
    [this.#unflushed, this.#isFlushing] = [0, true];
    const file = await open(this.#path, "r+");
    await file.datasync().finally(() => file.close());
    this.#isFlushing = false;
  }

  /** Replaces the file whole or not at all. Nothing may be appended meanwhile. */
  async rewrite(recode: (json: string) => string): Promise<void> {
    if (this.#failure) return;
    this.close();
    await rewriteLines(this.#path, recode);
    this.#descriptor = openSync(this.#path, "a");
  }

  close(): void {
    const descriptor = this.#descriptor;
    if (descriptor === undefined) return;
    this.#descriptor = undefined;
    try {
      if (!this.#failure) fsyncSync(descriptor);
    } catch (cause) {
      throw cannotWrite(this.#path, cause);
    } finally {
      closeSync(descriptor);
    }
  }
}

async function rewriteLines(path: string, recode: (json: string) => string): Promise<void> {
  async function* lines() {
    for await (const { text } of readLines(path)) yield `${recode(text)}\n`;
  }
  try {
    await pipeline(lines, createWriteStream(`${path}.new`, { flush: true }));
    renameSync(`${path}.new`, path);
  } catch (cause) {
    rmSync(`${path}.new`, { force: true });
    throw cannotWrite(path, cause);
  }
}

/** Cuts off a last line that a kill left half-written, or ends one that lacks only its line break. */
function repairTail(path: string): void {
  const descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT);
  try {
    const start = Buffer.alloc(2);
    readSync(descriptor, start, 0, 2, 0);
    requireUtf8(start, path);
    const { size } = fstatSync(descriptor);
    const tail = lastLine(descriptor, size);
    if (tail.length === 0) return;
    if (typeof jsonIn(tail.toString().trim()) === "object") writeSync(descriptor, "\n", size);
    else ftruncateSync(descriptor, size - tail.length);
  } finally {
    closeSync(descriptor);
  }
}

function lastLine(descriptor: number, size: number): Buffer {
  for (let length = Math.min(size, 2 ** 16); ; length = Math.min(size, length * 4)) {
    const bytes = Buffer.alloc(length);
    readSync(descriptor, bytes, 0, length, size - length);
    const lineBreak = Math.max(bytes.lastIndexOf("\n"), bytes.lastIndexOf("\r"));
    if (lineBreak !== -1 || length === size) return bytes.subarray(lineBreak + 1);
  }
}
