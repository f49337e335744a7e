import { readFileSync } from "node:fs";
import { compileAndImport } from "./compile.ts";
import { readText, requireUtf8 } from "./text.ts";

/** Node would replace the bytes of a legacy code page in silence. */
export function requireUnicode(file: string): void {
  readText(file);
  requireUtf8(readFileSync(file), file);
}

/** Imports a user's TypeScript or JavaScript file, and returns its exports. */
export async function importModule(file: string): Promise<Readonly<Record<string, unknown>>> {
  requireUnicode(file);
  return compileAndImport(file);
}
