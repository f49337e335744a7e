import { isUtf8 } from "node:buffer";
import { EndstateError } from "../../base/errors.ts";
import { decoderFor, MAX_FILE_BYTES, readBytes, readText } from "../../base/files/text.ts";
import { databaseOf, withoutPassword } from "../../db/address.ts";
import { type SqlTable, storedTables } from "../../db/catalog.ts";
import { type Connection, SqlError } from "../../db/connection.ts";
import { readMysqlSchema, readTables } from "../../db/mysql/catalog.ts";
import { AS_STORED } from "../../db/mysql/compare.ts";
import { connectMysql } from "../../db/mysql/connect.ts";
import { readDefinitions } from "../../db/mysql/definitions.ts";
import { printed } from "../../db/mysql/dialect.ts";
import { mysqlLexicon, quoteName, unquoteText } from "../../db/mysql/lexicon.ts";
import { transaction } from "../../db/queries.ts";
import type { Script } from "../../db/scripts.ts";

const STATEMENT_LENGTH = 500_000;
const END = "\n;;endstate;;\n";

/** mysqldump writes binary values into its text as they are, so those that are no UTF-8 are put in hex. */
export function readDump(file: string): string {
  const bytes = readBytes(file);
  if (isUtf8(bytes) || decoderFor(bytes).encoding !== "utf-8") return readText(file);
  const raw = (text: string) => Buffer.from(text, "latin1");
  const text = bytes
    .toString("latin1")
    .replace(mysqlLexicon.tokens, (token) =>
      token[0] !== "'" || isUtf8(raw(token)) ? token : ` x'${raw(unquoteText(token)).toString("hex")}'`,
    );
  const isDump = /^-- (MySQL|MariaDB) dump|^\/\*!40101 SET|_binary/m.test(text);
  return isDump && isUtf8(raw(text)) ? raw(text).toString() : readText(file);
}

/** Reads a live database as SQL, in one read-only transaction. */
export async function dumpDatabase(source: URL): Promise<Script> {
  const name = withoutPassword(source);
  if (!databaseOf(source)) {
    throw new EndstateError("bad_option", `${name} in \`from\` names no database.`, { hint: "Add it: mysql://…/shop" });
  }
  const connection = await connectMysql(source);
  try {
    const begin = [
      "set sql_mode = '', lock_wait_timeout = 30",
      "start transaction with consistent snapshot, read only",
    ];
    const statements = await transaction(connection, () => statementsOf(connection, name), begin);
    return {
      name,
      text: `DELIMITER ${END.trim()}\n${[`use ${quoteName(databaseOf(source))}`, ...statements].join(END)}`,
    };
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    throw new EndstateError("bad_file", `Cannot read ${name}: ${cause.message}`, {
      hint: "The user needs SELECT, SHOW VIEW and TRIGGER on it, and the right to read its routines.",
      cause,
    });
  } finally {
    await connection.close();
  }
}

async function statementsOf(connection: Connection, source: string): Promise<string[]> {
  const stored = await readTables(connection);
  const tooLarge = new EndstateError(
    "too_large",
    `${source} comes to more than ${MAX_FILE_BYTES / 2 ** 20} MB of SQL.`,
    {
      hint: "Start from `mysqldump --no-data --routines`, and give each task the rows that it needs.",
    },
  );
  if (stored.reduce((sum, { bytes }) => sum + Number(bytes), 0) > MAX_FILE_BYTES) throw tooLarge;
  // A user without the TRIGGER right is shown no triggers, and trials would run without them.
  const grants = (await connection.query("show grants")).flatMap(Object.values);
  if (!grants.some((grant) => /\b(ALL PRIVILEGES|TRIGGER)\b.* ON \S+\.\* /.test(grant))) {
    throw new SqlError("statement", "1142", "its user may not see its triggers");
  }
  const definitions = await readDefinitions(connection);
  const statements = [`set ${AS_STORED}`];
  for (const { kind, name, sql } of definitions) {
    if (kind === "database") statements.push(`alter database source ${sql}`);
    if (kind === "table" || kind === "sequence") statements.push(sql);
    if (kind !== "sequence") continue;
    const [state = {}] = await connection.query(`select * from ${quoteName(name)}`);
    statements.push(`insert into ${quoteName(name)} values (${Object.values(state)})`);
  }
  let length = 0;
  const remote = stored.flatMap(({ name, engine }) =>
    /^(federated|connect|spider)/i.test(String(engine)) ? [name] : [],
  );
  for (const table of storedTables(await readMysqlSchema(connection)).filter(({ name }) => !remote.includes(name))) {
    for (const statement of await insertsOf(connection, table)) {
      length += statement.length;
      if (length > MAX_FILE_BYTES) throw tooLarge;
      statements.push(statement);
    }
  }
  const programs = definitions.filter(({ kind }) => !["database", "table", "sequence"].includes(kind));
  return [...statements, ...programs.flatMap(({ sql, mode = "" }) => [`set sql_mode = '${mode}'`, sql])];
}

async function insertsOf(connection: Connection, table: SqlTable): Promise<string[]> {
  const columns = table.columns.filter(({ made }) => made !== "computed");
  const literals = columns.map((column) => {
    if (column.kind === "bytes") return `coalesce(concat('x''', hex(${printed(column)}), ''''), 'null')`;
    return column.type.startsWith("bit") ? `coalesce(${printed(column)}, 'null')` : `quote(${printed(column)})`;
  });
  const rows = await connection.query(
    `select concat_ws(',', ${literals}) as literals from ${table.sql} order by ${table.order}`,
  );
  const batches: string[] = [];
  for (const row of rows) {
    const fits = batches.length > 0 && String(batches.at(-1)).length < STATEMENT_LENGTH;
    batches.push(`${fits ? `${batches.pop()},` : ""}(${row.literals})`);
  }
  const names = columns.map(({ name }) => quoteName(name));
  return batches.map((values) => `insert into ${table.sql} (${names}) values ${values}`);
}
