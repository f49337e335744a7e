// Scripts run as a user who can reach the new database alone, so nothing that they say can lead to a real one.

import { EndstateError } from "../../base/errors.ts";
import { type Connection, SqlError } from "../../db/connection.ts";
import { isMysqlUrl, parseMysqlAddress } from "../../db/mysql/address.ts";
import { connectMysql } from "../../db/mysql/connect.ts";
import { withDefiner, withoutDefiner } from "../../db/mysql/definitions.ts";
import { codeOf, mysqlLexicon, unquoteName } from "../../db/mysql/lexicon.ts";
import { using } from "../../db/queries.ts";
import { kindOfSource, pathIn, readScripts, runScript, type Script } from "../../db/scripts.ts";
import { digest } from "../../state/digest.ts";
import { dumpDatabase, readDump } from "./dump.ts";
import { unqualified } from "./qualifiers.ts";
import type { Server } from "./server.ts";

const ADVICE = "They can reach no other database, and MySQL and MariaDB do not read all of each other's dumps.";

// What concerns the server, its accounts or its schedule, and not the new database.
const BEYOND = new RegExp(
  `^(${[
    "grant|revoke|flush|change|reset|(start|stop) (slave|replica|all)|drop (database|schema)",
    "(create|alter|drop|rename) (or replace )?(user|role|event|server|tablespace)",
    String.raw`set (password|default role|(@ @ )?(global|persist)|(@ @ )?(session (\. )?)?(sql_log_bin|gtid_\w+))`,
  ].join("|")})\\b`,
);
const DATABASE = /^(use|(create|alter) (or replace )?(database|schema)( if not exists)?) /;
/** With a binary log, only an administrator may create a trigger or a function. */
const NEEDS_SUPER = "1419";
const PROGRAM = /^create (or replace )?(trigger|function) (if not exists )?\S+ (before|after|\()/;

/** Fills a new database from the sources, and gives a digest of them. */
export async function loadSources(server: Server, database: string, sources: readonly string[], folder: string) {
  const scripts: Script[] = [];
  for (const [at, source] of sources.entries()) scripts.push(...(await scriptsOf(source, at, folder)));
  let writtenFor: string | undefined;

  const execute = async (connection: Connection, written: string) => {
    const sql = withoutDefiner(unqualified(written, writtenFor));
    const tokens = codeOf(sql, 20);
    const start = `${tokens.map(({ word }) => word).join(" ")} `;
    if (tokens.length === 0 || BEYOND.test(start)) return;
    const [opening] = DATABASE.exec(start) ?? [];
    if (opening) {
      const named = unquoteName(tokens[opening.split(" ").length - 1]?.text ?? "");
      if (!opening.startsWith("alter")) writtenFor ??= named;
      if (opening === "use " && named !== writtenFor) {
        throw new SqlError("statement", "1044", `A world has one database, and this is a second after ${writtenFor}`);
      }
      const options = start.match(/\b(character set|charset|collate) (= )?'?\w+'?/g);
      if (options) await connection.query(`alter database ${database} ${options.join(" ")}`);
      return;
    }
    await connection.query(/^(create|alter) /.test(start) ? keptLocal(sql) : sql).catch(async (error: unknown) => {
      if (!(error instanceof SqlError && error.code === NEEDS_SUPER && PROGRAM.test(start))) throw error;
      const [{ mode = "" } = {}] = await connection.query("select @@sql_mode as mode");
      await server.use(async (admin) => {
        await admin.exec(`use ${database}; set sql_mode = '${mode}'`);
        await admin.query(withDefiner(sql, database));
      });
    });
  };

  for (const script of scripts) {
    writtenFor ??= /^-- Host: .* Database: (\S+)/m.exec(script.text.slice(0, 2000))?.[1];
    await using(await connectMysql(server.addressOf(database)), async (connection) => {
      await runScript(script, mysqlLexicon, ({ sql }) => execute(connection, sql), ADVICE);
      await connection.exec("commit");
    });
  }
  return digest(scripts.map(({ text }) => text));
}

/** A FEDERATED table's rows are another server's. An ordinary table takes its place, and shows what is written to it. */
function keptLocal(sql: string): string {
  const federated = /\bengine\s*=?\s*['"`]?federatedx?\b['"`]?/gi;
  if (sql.search(federated) === -1) return sql;
  return sql.replace(federated, "ENGINE=InnoDB").replace(/\bconnection\s*=?\s*('[^']*'|"[^"]*")/gi, "");
}

async function scriptsOf(source: string, position: number, folder: string): Promise<Script[]> {
  if (position === 0 && isMysqlUrl(source)) return [await dumpDatabase(parseMysqlAddress(source))];
  if (source.includes("://")) {
    throw new EndstateError("bad_option", "`from` holds a URL that cannot be used there.", {
      hint: "Name one mysql:// database, first in `from`.",
    });
  }
  const path = pathIn(folder, source);
  const kind = kindOfSource(path);
  if (kind === "sql" || kind === "folder") return readScripts(path, readDump);
  throw new EndstateError("bad_option", `${path} is not SQL text, but a ${kind === "sqlite" ? "SQLite file" : kind}.`, {
    hint: "Use that database's backend for it.",
  });
}
