import { readdirSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { EndstateError } from "../base/errors.ts";
import { lineAt, readStart, readText, unreadable } from "../base/files/text.ts";
import { redact } from "../base/secrets.ts";
import { shorten } from "../base/words.ts";
import { SqlError } from "./connection.ts";
import { migrationsIn } from "./migrations.ts";
import { type Lexicon, type Statement, splitStatements } from "./statements.ts";

export interface Script {
  /** What to call it in a message. */
  readonly name: string;
  readonly text: string;
}

// How dbmate, goose, sql-migrate, node-pg-migrate, tern, MyBatis and Play start the half of a file that undoes it.
const UNDO_PART =
  /^(--\s*(migrate:down|\+goose down|\+migrate down|down migration)\b|-+ create above \/ drop below|--\s*\/\/\s*@undo|[-# ]+!downs)/im;

/** What a dump may start with, to clear the database that it is loaded into. In a new one there is nothing to drop. */
export const DUMP_DROPS =
  /^(drop\b|alter\s+table\b[^;]*\bdrop\s+(constraint|default)\b|create\s+or\s+replace\s+view\b[^;]*\bnull::)/i;

const OWN_TOOL = "or make the tables with your own tool in the `migrate` option";
/** What people give as a source, and what to give in its place. */
const NOT_SQL: readonly [name: RegExp, kind: string, hint: string][] = [
  [/\.prisma$/i, "Prisma's schema", `Give the folder prisma/migrations, ${OWN_TOOL}, with \`prisma db push\`.`],
  [
    /\.rb$/i,
    "Ruby",
    `Give db/structure.sql or a database that has the schema, ${OWN_TOOL}, with \`rails db:schema:load\`.`,
  ],
  [/\.([cm]?[jt]s|py|go|php|exs?|java|cs)$/i, "code", `Give your migrations as .sql files, ${OWN_TOOL}.`],
  [
    /\.(xml|ya?ml|json|hcl|dbml)$/i,
    "a description for another tool",
    `Give the SQL that the tool prints, ${OWN_TOOL}.`,
  ],
  [/\.(gz|zip|bz2|xz|zst)$/i, "compressed", "Unpack it first."],
];

export const pathIn = (folder: string, source: string) => (isAbsolute(source) ? source : join(folder, source));

/** What a path holds, going by its first bytes and not by its name. */
export function kindOfSource(path: string): "folder" | "sqlite" | "postgres archive" | "sql" {
  try {
    if (statSync(path).isDirectory()) return readdirSync(path).includes("toc.dat") ? "postgres archive" : "folder";
    const start = readStart(path, 16);
    if (start === "SQLite format 3\0") return "sqlite";
    return /^(PGDMP|toc\.dat\0)/.test(start) ? "postgres archive" : "sql";
  } catch (cause) {
    throw unreadable(path, cause);
  }
}

/** A file, or a folder's `.sql` files in their tool's order, without what undoes a migration. */
export function readScripts(path: string, read = readText): Script[] {
  const [, kind, hint = ""] = NOT_SQL.find(([name]) => name.test(path) && kindOfSource(path) === "sql") ?? [];
  if (kind) throw new EndstateError("bad_option", `${path} is ${kind}, not SQL.`, { hint });
  const files = kindOfSource(path) === "folder" ? migrationsIn(path) : [path];
  return files.map((name) => {
    const text = read(name);
    return { name, text: text.slice(0, UNDO_PART.exec(text)?.index) };
  });
}

/** Runs a script a statement at a time, so that a failure has a line. `advice` adds to its hint, or gives another. */
export async function runScript(
  { name, text }: Script,
  lexicon: Lexicon,
  execute: (statement: Statement) => Promise<void>,
  advice: string | ((cause: SqlError) => string | undefined) = "",
): Promise<void> {
  for (const statement of splitStatements(text, lexicon)) {
    await execute(statement).catch((cause: unknown) => {
      if (!(cause instanceof SqlError)) throw cause;
      const start = shorten(statement.sql.replace(/\s+/g, " ").replace(/(password\s*=?\s*)\S+/gi, "$1***"), 80);
      const message = `${name}:${lineAt(text, statement.offset)}: ${cause.message}, in: ${start}`;
      const usual = "Fix the statement. The scripts must run in order on an empty database.";
      throw new EndstateError("bad_world", redact(message), {
        hint: typeof advice === "string" ? `${usual} ${advice}`.trim() : (advice(cause) ?? usual),
        cause,
      });
    });
  }
}

const MYSQL = /^-- (MySQL|MariaDB) dump|^\/\*M?!\d{5}|\)\s*engine\s*=\s*\w|^[^-#\n]*\bauto_increment\b/im;

/** For the other engines: says so if a script that failed is MySQL's. */
export const explainMysql =
  ({ name, text }: Script) =>
  (cause: unknown): never => {
    if (!(cause instanceof EndstateError && cause.cause instanceof SqlError && MYSQL.test(text))) throw cause;
    throw new EndstateError("bad_world", `${name} is written for MySQL or MariaDB. ${cause.message}`, {
      hint: "Use mysql() from endstate/mysql (`init --mysql <url>`).",
      cause,
    });
  };
