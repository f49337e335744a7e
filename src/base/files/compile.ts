import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { EndstateError, isDiskFull, messageOf } from "../errors.ts";
import { isRecord } from "../json.ts";

const ROOT = new URL("../../../", import.meta.url);

/** "endstate" in a user's file means the copy that is running, so a project works before it has installed anything. */
function ownPaths(): Record<string, string> {
  const { exports }: { exports: Record<string, string | { default: string }> } = JSON.parse(
    readFileSync(new URL("package.json", ROOT), "utf8"),
  );
  return Object.fromEntries(
    Object.entries(exports).map(([path, file]) => [
      `endstate${path.slice(1)}`,
      fileURLToPath(new URL(typeof file === "string" ? file : file.default, ROOT)),
    ]),
  );
}

/** Kept apart from the check of a file's encoding, which an agent's process would load for every trial. */
export async function compileAndImport(file: string): Promise<Readonly<Record<string, unknown>>> {
  const path = resolve(file);
  // To import it, Node would first scan all of it for the names that it exports.
  const { createJiti }: typeof import("jiti") = createRequire(import.meta.url)("jiti");
  try {
    const jiti = createJiti(import.meta.url, { alias: ownPaths(), interopDefault: false });
    const loaded = await jiti.import(path);
    // A CommonJS file's `module.exports` is its default export.
    return isRecord(loaded) && (loaded.__esModule || Symbol.toStringTag in loaded)
      ? loaded
      : { ...Object(loaded), default: loaded };
  } catch (cause) {
    const place = placeIn(cause, path) ?? file;
    if (cause instanceof EndstateError) {
      throw new EndstateError(cause.code, `${place}: ${cause.message}`, { hint: cause.hint, cause });
    }
    if (isDiskFull(cause)) {
      const hint = "Free some space: compiled files are cached in node_modules/.cache or the temporary folder.";
      throw new EndstateError("cannot_write", `${file} cannot be loaded: the disk is full.`, { hint, cause });
    }
    const [problem] = messageOf(cause).split("\n");
    const missing = /Cannot find (module|package)/.test(problem ?? "");
    const hint = missing ? "Check the import's path, or install the package with npm." : "Fix the file, and try again.";
    throw new EndstateError("bad_file", `${place}: cannot be loaded: ${problem?.trim()}`, { hint, cause });
  }
}

/** The file and line of the user's own code at which an error arose. */
function placeIn(error: unknown, path: string): string | undefined {
  const ours = fileURLToPath(new URL("dist", ROOT));
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  const places = [...stack.matchAll(/(?:^\s*(?:at (?:async )?)?|\()((?:[A-Za-z]:)?[\\/][^\n():]+):(\d+):\d+/gm)];
  const theirs = places.filter(([, file = ""]) => !file.includes("node_modules") && !file.startsWith(ours));
  const [, file, line] = theirs[0] ?? places.find(([, file]) => file === path) ?? [];
  return file && `${file}:${line}`;
}
