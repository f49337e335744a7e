import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { makeFolder, removeFolder } from "../../base/files/temporary.ts";
import { using } from "../../db/queries.ts";
import { discoverSchema } from "../../db/schema.ts";
import { DUMP_DROPS, explainMysql, kindOfSource, pathIn, readScripts, runScript } from "../../db/scripts.ts";
import { connectSqlite } from "../../db/sqlite/connect.ts";
import { digest } from "../../state/digest.ts";
import type { HeldDatabase, Start } from "../../world/backend.ts";
import type { Host } from "../sql/backend.ts";
import { requireTables } from "../sql/failures.ts";
import { runMigrate } from "../sql/migrate.ts";
import type { SqlOptions } from "../sql/options.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { writeSeed } from "../sql/seed.ts";
import { borrow, hold, keep, type Origin } from "./kept.ts";
import { copy, fileIn, startTrial } from "./trial.ts";

export async function sqliteHost(sources: readonly string[], options: SqlOptions): Promise<Host> {
  const home = await makeFolder("sqlite");
  const held: HeldDatabase[] = [];
  return {
    async build(world, folder) {
      const own = await mkdtemp(join(home, "template-"));
      const [draft, template] = [join(own, "draft.db"), join(own, "template.db")];
      const digests: string[] = [];
      for (const source of sources) digests.push(await load(draft, source, folder, digests.length === 0));
      await runMigrate(options, draft, folder);

      return using(await connectSqlite(draft, "create"), async (connection) => {
        const schema = requireTables(await discoverSchema(connection, world.tables), world);
        await writeSeed(connection, schema, world);
        // One whole file, whatever journal mode the migrations chose and whatever connection they left open.
        await connection.query("vacuum into ?1", [template]);
        const objects = await connection.dialect.readObjects(connection);
        const fingerprint = digest([digests, objects]);
        const origin = { template, schema, objects, fingerprint: digest([fingerprint, world.seed]) };
        return {
          schema,
          fingerprint,
          open: (task) => openCopy(home, origin, task),
          keep: async () => keep(origin, await mkdtemp(join(home, "kept-"))),
          async hold(name) {
            const database = await hold(origin, name);
            held.push(database);
            return database;
          },
          borrow: (name) => borrow(origin, name),
        };
      });
    },
    async close() {
      await Promise.all([removeFolder(home), ...held.map(({ close }) => close())]);
    },
  };
}

/** Returns a digest of what was loaded. */
async function load(draft: string, source: string, folder: string, first: boolean): Promise<string> {
  if (source.includes("://")) {
    throw new EndstateError("bad_option", "sqlite() cannot start from a server's URL.", {
      hint: "Use that server's backend, from endstate/postgres or endstate/mysql.",
    });
  }
  const path = pathIn(folder, source);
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
    let isCleaning = first;
    const execute = async ({ sql }: { sql: string }) => {
      isCleaning &&= !/^create\b/i.test(sql);
      if (isCleaning && DUMP_DROPS.test(sql)) return;
      // The shell's `.schema` prints SQLite's own tables too.
      if (!/^create table (if not exists )?["']?sqlite_/i.test(sql)) await connection.exec(sql);
    };
    const advice =
      "If it is written for Postgres or MySQL, use that backend (`init --postgres <url>`, `--mysql <url>`).";
    for (const script of scripts) {
      await runScript(script, connection.dialect.lexicon, execute, advice).catch(explainMysql(script));
      if (connection.inTransaction()) await connection.exec("commit");
    }
  });
  return digest(scripts.map(({ text }) => text));
}

async function openCopy(home: string, { template, schema }: Origin, task: Start): Promise<TrialDatabase> {
  const folder = await mkdtemp(join(home, "trial-"));
  const remove = () => removeFolder(folder);
  return closingOnFailure({ close: remove }, async () => {
    await copy(template, fileIn(folder));
    const database = await startTrial(fileIn(folder), template, schema, task);
    return { ...database, close: () => database.close().then(remove) };
  });
}
