// An address in an agent's code or config files cannot be replaced. So the hooks refuse any database but the trial's
// and those that the user has passed on, and note each refusal in a file, where the trial's sandbox finds it.

import { existsSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { EndstateError } from "../../base/errors.ts";
import { fixedFolder } from "../../base/files/temporary.ts";
import { readStart } from "../../base/files/text.ts";
import { digest } from "../../state/digest.ts";
import type { Unchecked } from "../../state/unchecked.ts";

export const KEEP = "ENDSTATE_KEEP_ENV";

export interface OtherDatabases {
  /** The names that may be opened on a server. */
  readonly allowed: readonly string[];
  /** The real paths of the SQLite files that may not. Any other may be a cache or a library's own. */
  readonly files: readonly string[];
  readonly notes: string;
  readonly fix: string;
}

export const FIX = `Have it take its address from DATABASE_URL. If trials may use that database, list its name in ${KEEP}`;

export const FIX_IN_TESTS = FIX.replace(
  "DATABASE_URL",
  "DATABASE_URL inside each trial, since an earlier pool leads where it did",
);

export const notesOn = (databaseUrl: string) => fixedFolder(`refused-${digest(databaseUrl).slice(0, 24)}`);

export function refusedDatabases(databaseUrl: string): Unchecked[] {
  const notes = notesOn(databaseUrl);
  const names = existsSync(notes) ? readFileSync(notes, "utf8").split("\n").filter(Boolean) : [];
  return [...new Set(names)].map((name) => ({
    check: "connections",
    reason: `a connection to the database ${JSON.stringify(name)} was refused, since it is not the trial's. ${FIX}`,
  }));
}

export function forgetRefusals(databaseUrl: string): void {
  rmSync(notesOn(databaseUrl), { force: true });
}

/** Stays the same for as long as nothing is written to a SQLite file. */
export function writeMark(file: string): string {
  return [file, `${file}-wal`]
    .map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }))
    .map((stats) => (stats?.size ? `${stats.size}@${stats.mtimeNs}` : ""))
    .join();
}

/** For code that no hook can keep from these files. Stops the run if one of them changes while `work` runs. */
export async function unlessWritten<Result>(
  files: readonly string[],
  work: () => Result,
  fix = FIX,
): Promise<Awaited<Result>> {
  const marks = files.map(writeMark);
  const check = () => {
    const written = files.find((file, at) => writeMark(file) !== marks[at]);
    if (!written) return;
    throw new EndstateError("conflict", `${written} was written to during a trial, and is not the trial's database.`, {
      hint: `Check what the agent did to it. ${fix}.`,
    });
  };
  return await (async () => work())().finally(check);
}

const SCHEMA_BYTES = 2 ** 20;

/** Whether a SQLite file has most of these tables, and so is a copy of the world's database. */
export function holdsTables(file: string, tables: readonly string[]): boolean {
  const text = [file, `${file}-wal`].map(startOf).join();
  const created = new Set([...text.matchAll(/CREATE TABLE ["`[']?(\w+)/g)].map(([, name]) => name));
  return text.startsWith("SQLite format") && 2 * tables.filter((name) => created.has(name)).length >= tables.length;
}

export const realPath = (file: string) => (existsSync(file) ? realpathSync(file) : file);

function startOf(file: string): string {
  try {
    return readStart(file, SCHEMA_BYTES);
  } catch {
    return "";
  }
}
