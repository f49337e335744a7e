import { createHash } from "node:crypto";
import { constants, createReadStream } from "node:fs";
import { copyFile, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { makeFolder, removeFolder } from "../../base/files/temporary.ts";
import { type Schema, storedTables } from "../../db/catalog.ts";
import type { Connection } from "../../db/connection.ts";
import { discoverSchema } from "../../db/schema.ts";
import { kindOfSource, pathIn, readScripts, runScript } from "../../db/scripts.ts";
import { recorder } from "../../db/sqlite/capture.ts";
import { compareFiles, mistypedTimes } from "../../db/sqlite/compare.ts";
import { connectSqlite } from "../../db/sqlite/connect.ts";
import { digest } from "../../state/digest.ts";
import type { Start } from "../../world/backend.ts";
import { closingOnFailure, type Host, requireTables, runMigrate, type SqlOptions } from "../sql/backend.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { hasGiven, writeGiven, writeSeed } from "../sql/seed.ts";

export async function sqliteHost(sources: readonly string[], options: SqlOptions): Promise<Host> {
  const home = await makeFolder("sqlite");
  return {
    async build(world, folder) {
      const own = await mkdtemp(join(home, "template-"));
      const [draft, template] = [join(own, "draft.db"), join(own, "template.db")];
      const digests: string[] = [];
      for (const source of sources) digests.push(await load(draft, pathIn(folder, source), digests.length === 0));
      await runMigrate(options, draft);

      return using(await connectSqlite(draft, "create"), async (connection) => {
        const schema = requireTables(await discoverSchema(connection, world.tables), world);
        await writeSeed(connection, schema, world);
        // One whole file, whatever journal mode the migrations chose and whatever connection they left open.
        await connection.query("vacuum into ?1", [template]);
        const fingerprint = digest([digests, await connection.dialect.readObjects(connection)]);
        return { schema, fingerprint, open: (task) => openCopy(home, template, schema, task) };
      });
    },
    close: () => removeFolder(home),
  };
}

async function using<Result>(connection: Connection, work: (connection: Connection) => Promise<Result>) {
  return work(connection).finally(() => connection.close());
}

/** Returns a digest of what was loaded. */
async function load(draft: string, path: string, first: boolean): Promise<string> {
  const kind = kindOfSource(path);
  if (kind === "postgres archive" || (kind === "sqlite" && !first)) {
    throw new EndstateError("bad_option", `${path} cannot be loaded into this SQLite database.`, {
      hint:
        kind === "sqlite"
          ? "Name one database file, first in `from`."
          : "Use the Postgres backend (`init --postgres <url>`).",
    });
  }
  if (kind === "sqlite") {
    await using(await connectSqlite(path, "read"), (source) => source.query("vacuum into ?1", [draft]));
    const hash = createHash("sha256");
    await pipeline(createReadStream(draft), hash);
    return hash.digest("hex");
  }
  const scripts = readScripts(path);
  await using(await connectSqlite(draft, "create"), async (connection) => {
    // Scripts are written for SQLite's shell, where foreign keys are off.
    await connection.exec("pragma foreign_keys = off; pragma synchronous = off");
    const execute = async ({ sql }: { sql: string }) => {
      // The shell's `.schema` prints SQLite's own tables too.
      if (!/^create table (if not exists )?["']?sqlite_/i.test(sql)) await connection.exec(sql);
    };
    const advice = "If it is written for Postgres, use that backend (`init --postgres <url>`).";
    for (const script of scripts) {
      await runScript(script, connection.dialect.lexicon, execute, advice);
      if (connection.inTransaction()) await connection.exec("commit");
    }
  });
  return digest(scripts.map(({ text }) => text));
}

async function openCopy(home: string, template: string, schema: Schema, task: Start): Promise<TrialDatabase> {
  const folder = await mkdtemp(join(home, "trial-"));
  const file = join(folder, "database.db");
  const start = hasGiven(task) ? join(folder, ".start") : template;
  let opened: Connection | undefined;
  const close = async () => {
    await opened?.close();
    await removeFolder(folder);
  };

  return closingOnFailure({ close }, async () => {
    await copy(template, file);
    const connection = await connectSqlite(file);
    opened = connection;
    await connection.exec("pragma synchronous = off");
    await writeGiven(connection, schema, task);
    if (start !== template) await copy(file, start);
    // With a write-ahead log, a transaction that the agent leaves open keeps no one from reading.
    await connection.exec("pragma journal_mode = wal");
    const hasTools = Object.keys(task.world.tools).length > 0;
    return {
      url: file,
      connection,
      schema,
      record: hasTools
        ? await recorder(connection, storedTables(schema.sqlTables.values()))
        : async () => async () => [],
      difference: () => compareFiles(start, file, schema).catch(asTrialsOwn),
      mistyped: (changes) => mistypedTimes(start, schema, changes),
      unblocked: (read) => read(),
      close,
    };
  });
}

async function copy(from: string, to: string): Promise<void> {
  await copyFile(from, to, constants.COPYFILE_FICLONE).catch((cause: unknown) => {
    throw new Outage(`Cannot copy the SQLite database: ${messageOf(cause)}. Free some space, or set TMPDIR.`, {
      cause,
    });
  });
}

/** A file that one trial has ruined must not stop the run. */
function asTrialsOwn(cause: unknown): never {
  throw cause instanceof EndstateError ? new Error(cause.message, { cause }) : cause;
}
