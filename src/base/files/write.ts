import { existsSync, mkdirSync, type WriteFileOptions, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { EndstateError, messageOf, systemCode } from "../errors.ts";

/** Writes a file, and any folder that it needs. `hint` is the fix for a failure. */
export function saveFile(file: string, text: string, hint: string, options?: WriteFileOptions): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, options);
  } catch (cause) {
    // A file where a folder is needed gives the same code.
    const exists = systemCode(cause) === "EEXIST" && existsSync(file);
    const message = exists ? `${file} already exists` : `Cannot write ${file}: ${messageOf(cause)}`;
    throw new EndstateError("cannot_write", `${message}.`, { hint, cause });
  }
}
