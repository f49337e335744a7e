import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { EndstateError, messageOf, systemCode } from "../errors.ts";

const PREFIX = "endstate-";
const OWNER = "owner.json";
const Owner = z.object({ version: z.literal(1), host: z.string(), pid: z.int().positive() });

/** Where `makeFolder` puts a fixed folder, which other processes can find. */
export const fixedFolder = (kind: string) => join(tmpdir(), PREFIX + kind);

/** Makes a private folder for one kind of file, and removes those that ended processes have left. */
export async function makeFolder(kind: string, { fixed = false } = {}): Promise<string> {
  try {
    for (const name of await readdir(tmpdir())) {
      if (name.startsWith(PREFIX)) await removeIfAbandoned(join(tmpdir(), name)).catch(() => {});
    }
    const folder = fixed ? fixedFolder(kind) : await mkdtemp(`${fixedFolder(kind)}-`);
    if (fixed) await mkdir(folder, { mode: 0o700 });
    await writeFile(join(folder, OWNER), JSON.stringify({ version: 1, host: hostname(), pid: process.pid }));
    return folder;
  } catch (cause) {
    throw new EndstateError("cannot_write", `Cannot keep files in ${tmpdir()}: ${messageOf(cause)}`, {
      hint: "Set TMPDIR, or TEMP on Windows, to a folder that you may write to.",
      cause,
    });
  }
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

async function removeIfAbandoned(folder: string): Promise<void> {
  const { host, pid } = Owner.parse(JSON.parse(await readFile(join(folder, OWNER), "utf8")));
  if (host !== hostname()) return;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCode(error) === "ESRCH") await removeFolder(folder);
  }
}
