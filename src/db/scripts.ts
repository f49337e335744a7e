import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { EndstateError } from "../base/errors.ts";
import { lineAt, readText, unreadable } from "../base/files/text.ts";
import { redact } from "../base/secrets.ts";
import { shorten } from "../base/words.ts";
import { SqlError } from "./connection.ts";
import { type Lexicon, type Statement, splitStatements } from "./statements.ts";

export interface Script {
  /** What to call it in a message. */
  readonly name: string;
  readonly text: string;
}

const UNDO_FILE = /(^|[\\/._-])(down|undo|rollback)\.sql$|(^|[\\/])U\d[\d._]*__[^\\/]*$/i;
// How dbmate, goose, sql-migrate and node-pg-migrate start the half of a file that undoes it.
const UNDO_PART = /^--\s*(migrate:down|\+goose down|\+migrate down|down migration)\b/im;
const inNumberOrder = new Intl.Collator("en", { numeric: true }).compare;

export const pathIn = (folder: string, source: string) => (isAbsolute(source) ? source : join(folder, source));

/** What a path holds, going by its first bytes and not by its name. */
export function kindOfSource(path: string): "folder" | "sqlite" | "postgres archive" | "sql" {
  try {
    if (statSync(path).isDirectory()) return readdirSync(path).includes("toc.dat") ? "postgres archive" : "folder";
    const start = Buffer.alloc(16);
    const file = openSync(path, "r");
    readSync(file, start);
    closeSync(file);
    if (start.toString("latin1") === "SQLite format 3\0") return "sqlite";
    return start.toString("latin1").startsWith("PGDMP") ? "postgres archive" : "sql";
  } catch (cause) {
    throw unreadable(path, cause);
  }
}

/** A file, or a folder's `.sql` files in the order of their numbers, without what undoes a migration. */
export function readScripts(path: string, read = readText): Script[] {
  const files = kindOfSource(path) === "folder" ? migrationsIn(path) : [path];
  return files.map((name) => {
    const text = read(name);
    return { name, text: text.slice(0, UNDO_PART.exec(text)?.index) };
  });
}

function migrationsIn(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter(
    (name) => /\.sql$/i.test(name) && !UNDO_FILE.test(name) && !/(^|[\\/])(\.|node_modules[\\/])/.test(name),
  );
  if (names.length === 0) {
    throw new EndstateError("not_found", `${folder} holds no .sql files.`, {
      hint: "For migrations that are code, use the `migrate` option, or start from a database that has had them.",
    });
  }
  // Flyway's repeatable migrations come last, and its V1__a comes before V1.1__b.
  const rank = (name: string) => name.replace(/(^|[\\/])R__/, "$1z").replace("__", " ");
  return names.sort((a, b) => inNumberOrder(rank(a), rank(b))).map((name) => join(folder, name));
}

/** Runs a script a statement at a time, so that a failure has a line. `advice` adds to its hint. */
export async function runScript(
  { name, text }: Script,
  lexicon: Lexicon,
  execute: (statement: Statement) => Promise<void>,
  advice = "",
): Promise<void> {
  for (const statement of splitStatements(text, lexicon)) {
    await execute(statement).catch((cause: unknown) => {
      if (!(cause instanceof SqlError)) throw cause;
      const start = shorten(statement.sql.replace(/\s+/g, " ").replace(/(password\s*=?\s*)\S+/gi, "$1***"), 80);
      const message = `${name}:${lineAt(text, statement.offset)}: ${cause.message}, in: ${start}`;
      throw new EndstateError("bad_world", redact(message), {
        hint: `Fix the statement. The scripts must run in order on an empty database. ${advice}`.trim(),
        cause,
      });
    });
  }
}
