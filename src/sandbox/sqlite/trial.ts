import { constants, existsSync, statSync, utimesSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { type Schema, storedTables } from "../../db/catalog.ts";
import { type Connection, isContention } from "../../db/connection.ts";
import { writeMark } from "../../db/environment/other-databases.ts";
import { using } from "../../db/queries.ts";
import { lazyRecorder, recorder } from "../../db/sqlite/capture.ts";
import { compareFiles, mistypedTimes } from "../../db/sqlite/compare.ts";
import { connectSqlite } from "../../db/sqlite/connect.ts";
import type { Activity, Start } from "../../world/backend.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { hasGiven, writeGiven } from "../sql/seed.ts";

export const fileIn = (folder: string) => join(folder, "database.db");

export async function copy(from: string, to: string): Promise<void> {
  await copyFile(from, to, constants.COPYFILE_FICLONE).catch((cause: unknown) => {
    throw new Outage(`Cannot copy the SQLite database: ${messageOf(cause)}. Free some space, or set TMPDIR.`, {
      cause,
    });
  });
}

/** Starts a trial in `file`, which holds what `original` does. */
export async function startTrial(file: string, original: string, schema: Schema, task: Start): Promise<TrialDatabase> {
  const start = hasGiven(task) ? join(dirname(file), ".start") : original;
  const hasTools = Object.keys(task.world.tools).length > 0;
  let connection = await connectSqlite(file);
  const close = () => connection.close();

  return closingOnFailure({ close }, async () => {
    await connection.exec("pragma synchronous = off");
    await writeGiven(connection, schema, task);
    if (start !== original) {
      await rm(start, { force: true });
      await (hasLog(file) ? connection.query("vacuum into ?1", [start]) : copy(file, start));
    }
    // With a write-ahead log, a transaction that the agent leaves open keeps no one from reading.
    await connection.exec("pragma journal_mode = wal");
    if (!hasTools) {
      await connection.close();
      connection = await connectSqlite(file, "idle");
    }
    const { activity, unnoticed } = watchFile(file, connection);
    return {
      url: file,
      connection,
      schema,
      record: await (hasTools ? recorder : lazyRecorder)(connection, storedTables(schema.sqlTables.values())),
      difference: () => unnoticed(() => compareFiles(start, file, schema).catch(asTrialsOwn)),
      mistyped: (changes) => mistypedTimes(start, schema, changes),
      unblocked: (read) => read(),
      activity,
      close,
    };
  });
}

const hasLog = (file: string) => existsSync(`${file}-wal`);

/** The first connection to read a file puts its log beside it, which shows in the folder's time even once it is gone. */
function watchFile(file: string, connection: Connection) {
  const folder = dirname(file);
  let connected = false;
  const look = () => {
    connected ||= hasLog(file) || statSync(folder).mtimeMs !== 0;
    return connected;
  };
  const clearTime = () => utimesSync(folder, 0, 0);
  clearTime();

  const isLocked = async () => {
    try {
      await using(await connectSqlite(file, "idle"), (probe) => probe.exec("begin immediate; rollback"));
      return false;
    } catch (error) {
      return isContention(error);
    }
  };
  const activity = async (): Promise<Activity> => {
    const writes = writeMark(file);
    const inTransaction = hasLog(file) && connection.alive() && (await isLocked());
    return { running: false, inTransaction, statements: writes, writes, connected: look() };
  };
  const unnoticed = <Result>(work: () => Promise<Result>) => (look() ? work() : work().finally(clearTime));
  return { activity, unnoticed };
}

/** A file that one trial has ruined must not stop the run. */
function asTrialsOwn(cause: unknown): never {
  throw cause instanceof EndstateError ? new Error(cause.message, { cause }) : cause;
}
