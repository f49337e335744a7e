// Files that outlast a trial: one that this process keeps, and one at a fixed path that others borrow.

import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError, systemCode } from "../../base/errors.ts";
import { fixedFolder, makeFolder, removeFolder } from "../../base/files/temporary.ts";
import { sleep } from "../../base/timers.ts";
import type { Schema } from "../../db/catalog.ts";
import { isContention, SqlError } from "../../db/connection.ts";
import { schemaChanges } from "../../db/difference.ts";
import { using } from "../../db/queries.ts";
import { readObjects } from "../../db/sqlite/catalog.ts";
import { connectSqlite } from "../../db/sqlite/connect.ts";
import { restore } from "../../db/sqlite/restore.ts";
import type { Row } from "../../state/rows.ts";
import type { HeldDatabase } from "../../world/backend.ts";
import type { Borrowed } from "../sql/backend.ts";
import { alreadyHeld, type Copy, changedAtStartUp, heldName, heldOfOtherSources, notHeld } from "../sql/kept.ts";
import { writeGiven } from "../sql/seed.ts";
import { copy, fileIn, startTrial } from "./trial.ts";

export interface Origin {
  readonly template: string;
  readonly schema: Schema;
  readonly objects: readonly Row[];
  /** Differs if the sources or the seed do. */
  readonly fingerprint: string;
}

const BASELINE = ".baseline";
const FINGERPRINT = ".fingerprint";
const kindFor = (name: string) => `held-${heldName(name)}`;

/** Puts a new file in place of any other. */
async function place(from: string, file: string): Promise<void> {
  for (const ending of ["", "-wal", "-shm", "-journal"]) await rm(file + ending, { force: true });
  await copy(from, file);
  await using(await connectSqlite(file), (connection) => connection.exec("pragma journal_mode = wal"));
}

/** False if the file is ruined, or stays locked by a transaction that was left open. */
async function restored(file: string, baseline: string): Promise<boolean> {
  try {
    await using(await connectSqlite(file), (connection) => restore(connection, baseline));
    return true;
  } catch (error) {
    if (error instanceof SqlError || error instanceof EndstateError) return false;
    throw error;
  }
}

export async function keep({ template, schema, objects }: Origin, folder: string): Promise<Copy> {
  const [file, baseline] = [fileIn(folder), join(folder, BASELINE)];
  let isMarked = false;
  await place(template, file);
  return {
    url: file,
    give: async (task) => using(await connectSqlite(file), (connection) => writeGiven(connection, schema, task)),
    async start(task) {
      if (!isMarked) {
        await rm(baseline, { force: true });
        await using(await connectSqlite(file), async (connection) => {
          const changed = schemaChanges(objects, await readObjects(connection)).map(({ key }) => key);
          if (changed.length > 0) throw changedAtStartUp(changed);
          await connection.query("vacuum into ?1", [baseline]);
        });
        isMarked = true;
      }
      return startTrial(file, baseline, schema, task);
    },
    async reset() {
      if (!isMarked || (await restored(file, baseline))) return "undone";
      isMarked = false;
      await place(template, file);
      return "replaced";
    },
    close: () => removeFolder(folder),
  };
}

export async function hold({ template, fingerprint }: Origin, name: string): Promise<HeldDatabase> {
  const folder = await makeFolder(kindFor(name), { fixed: true }).catch((error: EndstateError) => {
    throw systemCode(error.cause) === "EEXIST" ? alreadyHeld(`in ${fixedFolder(kindFor(name))}`) : error;
  });
  let closing: Promise<void> | undefined;
  // By a second call, the folder may be another holder's.
  const close = () => (closing ??= removeFolder(folder));
  return closingOnFailure({ close }, async () => {
    await copy(template, join(folder, BASELINE));
    await place(template, fileIn(folder));
    await writeFile(join(folder, FINGERPRINT), fingerprint);
    return { url: fileIn(folder), close };
  });
}

export async function borrow({ schema, fingerprint }: Origin, name: string): Promise<Borrowed> {
  const folder = fixedFolder(kindFor(name));
  const [file, baseline] = [fileIn(folder), join(folder, BASELINE)];
  const check = async () => {
    const theirs = await readFile(join(folder, FINGERPRINT), "utf8").catch(() => undefined);
    if (theirs !== fingerprint) throw theirs === undefined ? notHeld(name) : heldOfOtherSources(name);
  };
  await check();
  return {
    url: file,
    async open(task) {
      await check();
      const turn = await takeTurn(join(folder, ".turn"));
      return closingOnFailure(turn, async () => {
        // The service would go on writing to a file that had been replaced, and no trial would see it.
        if (!(await restored(file, baseline))) {
          throw new EndstateError("backend_unavailable", `${file} cannot be reset: it is locked, or damaged.`, {
            hint: "Start the service again, and the command that holds its database if that is not enough.",
          });
        }
        const database = await startTrial(file, baseline, schema, task);
        return { ...database, close: () => database.close().finally(() => turn.close()) };
      });
    },
  };
}

/** A lock on a file of its own, which a crash gives back. */
export async function takeTurn(file: string) {
  const connection = await connectSqlite(file, "idle");
  for (;;) {
    try {
      // As one statement, it would give up after a while.
      await connection.exec("select 1; begin exclusive");
      return { close: () => connection.exec("rollback").finally(() => connection.close()) };
    } catch (error) {
      if (!isContention(error)) throw error;
      await sleep(50);
    }
  }
}
