import { EndstateError } from "../../base/errors.ts";
import { SqlError } from "../../db/connection.ts";
import { isPostgresUrl, parseAddress, serverOf } from "../../db/postgres/address.ts";
import { connectPostgres, connectWithoutLimits } from "../../db/postgres/connect.ts";
import { kindOfSource, pathIn, readScripts, type Script } from "../../db/scripts.ts";
import { digest } from "../../state/digest.ts";
import { dumpDatabase, unpackArchive } from "./dump.ts";
import { keepLocal } from "./isolate.ts";
import { runPostgresScript } from "./script.ts";
import type { Server } from "./server.ts";
import { settingsOf } from "./settings.ts";
import { supabaseStandIns } from "./supabase.ts";

export interface Loaded {
  readonly database: string;
  /** The source database's own settings, as `name=value`. */
  readonly settings: readonly string[];
  readonly digest: string;
}

/** Makes a new database that holds the sources. */
export async function loadSources(server: Server, sources: readonly string[], folder: string): Promise<Loaded> {
  const [first = "", ...rest] = sources;
  const live = isPostgresUrl(first) ? await copyLive(server, parseAddress(first)) : undefined;
  const scripts = [...(live?.scripts ?? [])];
  for (const source of live ? rest : sources) scripts.push(...(await scriptsOf(source, folder)));

  const database = live?.database ?? (await server.create("template0"));
  for (const script of [...(live ? [] : supabaseStandIns(scripts)), ...scripts]) {
    // A session each, because a dump leaves its search path empty.
    const connection = await connectWithoutLimits(server.addressOf(database));
    try {
      // The server's own copy of a source has not been through a script.
      if (live?.scripts.length === 0) await keepLocal(connection);
      await runPostgresScript(connection, database, script);
    } finally {
      await connection.close();
    }
  }
  // pg_dump makes up a new \restrict key each time.
  const texts = scripts.map(({ text }) => text.replace(/^\\(un)?restrict .*/gm, ""));
  return { database, settings: live?.settings ?? [], digest: digest(texts) };
}

async function scriptsOf(source: string, folder: string): Promise<Script[]> {
  if (source.includes("://")) {
    throw new EndstateError("bad_option", "`from` holds a URL that cannot be used there.", {
      hint: "Name one postgres:// database, first in `from`. For MySQL or MariaDB, use mysql() from endstate/mysql.",
    });
  }
  const path = pathIn(folder, source);
  const kind = kindOfSource(path);
  if (kind === "sqlite") {
    throw new EndstateError("bad_option", `${path} is a SQLite database.`, { hint: "Use the SQLite backend for it." });
  }
  return kind === "postgres archive" ? [await unpackArchive(path)] : readScripts(path);
}

async function copyLive(server: Server, source: URL) {
  const connection = await connectPostgres(source);
  const describe = async () => {
    const [facts = {}] = await connection.query(
      `select datname::text as name, format('encoding %L lc_collate %L lc_ctype %L', pg_encoding_to_char(encoding),
        datcollate, datctype) as locale, exists (select from pg_stat_activity a
          where a.datname = current_database() and usename is not null and pid <> pg_backend_pid()) as busy
       from pg_database where datname = current_database()`,
    );
    const settings = await settingsOf(connection);
    return { name: String(facts.name), locale: String(facts.locale), busy: facts.busy === true, settings };
  };
  const { name, locale, busy, settings } = await describe().finally(() => connection.close());
  const unlessRejected = (otherwise: () => Promise<string>) => (error: unknown) =>
    error instanceof SqlError ? otherwise() : Promise.reject(error);

  try {
    const scripts = [await dumpDatabase(source)];
    // The server for sandboxes may not have the source's locale.
    const database = await server
      .create("template0", { options: locale })
      .catch(unlessRejected(() => server.create("template0")));
    return { database, scripts, settings };
  } catch (error) {
    const dumpless = error instanceof EndstateError && ["missing_dependency", "too_large"].includes(error.code);
    // The server can copy a database of its own that no one is connected to. Trying it on a busy one would keep
    // new connections waiting.
    if (!dumpless || busy || serverOf(source) !== serverOf(server.url)) throw error;
    const database = await server.create(name).catch(unlessRejected(() => Promise.reject(error)));
    return { database, scripts: [], settings };
  }
}
