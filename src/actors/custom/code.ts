import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";

/** Checks that an agent's file is there. Its digest keeps workers from running another version. */
export function codeSettings(file: string): JsonObject {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new EndstateError("not_found", `The agent's file ${file} does not exist.`, {
      hint: `Paths start from the current folder, so this one is ${resolve(file)}.`,
    });
  }
  return { code: createHash("sha256").update(readFileSync(file)).digest("hex").slice(0, 12) };
}
