// Which of a folder's files a migration tool would run, and in what order.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { readDocument } from "../base/files/document.ts";
import { readText } from "../base/files/text.ts";

const UNDO_FILE = /(^|[/._-])(down|undo|rollback)\.sql$|(^|\/)(U\d[\d._]*__|\d+\.undo\.)[^/]*$/i;
const HIDDEN = /(^|\/)(\.|node_modules\/)/;
// Beside the migrations: a dump of what they make, tests, and the queries of sqlc or Prisma.
const BESIDE_MIGRATIONS = /^((schema|structure)\.sql$|(schemas|tests?|quer(y|ies)|sql|snippets)(\/|\.sql$))/i;
const FLYWAY = /^(?:([VB])(\d[\d._]*?)__|(R)__|(before|after)([A-Z]\w*?)(?:__|\.sql$))/;
const word = (choices: string) => new RegExp(`(?<![a-z])(${choices})(?![a-z])`, "i");
const STAGES = [
  word("roles|extensions"),
  word("schemas?|structure|ddl|tables|create"),
  word("data|seeds?|fixtures?|inserts?"),
];

const inNumberOrder = new Intl.Collator("en", { numeric: true }).compare;
const Journal = z.object({ entries: z.array(z.object({ tag: z.string() })) });

/** The paths of the scripts that build a database from `folder`, without those that undo one. */
export function migrationsIn(folder: string): string[] {
  const listed = sqitchPlan(folder) ?? drizzleJournal(folder);
  if (listed) return listed;
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => name.replaceAll(sep, "/"))
    .filter((name) => /\.sql$/i.test(name) && !UNDO_FILE.test(name) && !HIDDEN.test(name));
  if (names.length === 0) {
    throw new EndstateError("not_found", `${folder} holds no .sql files.`, {
      hint: "For migrations that are code, give their command: --migrate 'npx knex migrate:latest' to init, or `migrate` in a config.",
    });
  }
  const paths = (some: string[]) => some.map((name) => join(folder, name));
  const rest = names.filter((name) => !name.startsWith("migrations/"));
  if (rest.length < names.length) {
    const beside = rest.filter((name) => !BESIDE_MIGRATIONS.test(name)).sort(bySegment);
    const isFirst = (name: string) => stageOf(name) < 2 || /^\d/.test(name);
    const after = beside.filter((name) => !isFirst(name));
    return [...paths(beside.filter(isFirst)), ...migrationsIn(join(folder, "migrations")), ...paths(after)];
  }
  if (names.some((name) => FLYWAY.exec(basename(name))?.[1])) return paths(inFlywayOrder(names));
  // Prisma and Supabase compare names as text, so 20240101_a comes after 20231231120000_b.
  const asText = existsSync(join(folder, "migration_lock.toml")) || basename(dirname(resolve(folder))) === "supabase";
  return paths(asText ? names.sort() : names.sort(bySegment));
}

/** Where no number says otherwise, roles come first, then the schema, then whatever else, and then rows. */
function stageOf(name: string): number {
  const stage = /^\d/.test(name) ? -1 : STAGES.findIndex((pattern) => pattern.test(name));
  return [0, 1, 3][stage] ?? 2;
}

function bySegment(a: string, b: string): number {
  const [ours, theirs] = [a.split("/"), b.split("/")];
  const at = ours.findIndex((segment, place) => segment !== theirs[place]);
  const [one = "", other = ""] = [ours[at], theirs[at]];
  // Names that are numbered further on, such as step2_seed.sql and step3_tables.sql, keep that order.
  const [prefix, otherPrefix] = [one, other].map((name) => /^\D*(?=\d)/.exec(name)?.[0]);
  const isNumbered = prefix !== undefined && prefix === otherPrefix;
  return (isNumbered ? 0 : stageOf(one) - stageOf(other)) || inNumberOrder(one, other);
}

/** By version, whatever the subfolder, from the newest baseline on. Repeatable migrations come last. */
function inFlywayOrder(names: readonly string[]): string[] {
  const scripts = names.flatMap((name) => {
    const [, kind, version = "", repeatable, when, event] = FLYWAY.exec(basename(name)) ?? [];
    if (when && event !== "Migrate") return [];
    const stage = when === "before" ? 0 : kind ? 1 : repeatable ? 2 : 3;
    return { name, kind, stage, version: version.replaceAll("_", ".") };
  });
  scripts.sort(
    (a, b) => a.stage - b.stage || inNumberOrder(a.version, b.version) || bySegment(basename(a.name), basename(b.name)),
  );
  const baseline = scripts.findLast(({ kind }) => kind === "B");
  return scripts
    .filter((one) => !baseline || !one.kind || one === baseline || inNumberOrder(one.version, baseline.version) > 0)
    .map(({ name }) => name);
}

function drizzleJournal(folder: string): string[] | undefined {
  const file = join(folder, "meta", "_journal.json");
  if (!existsSync(file)) return undefined;
  return Journal.safeParse(readDocument(file).value).data?.entries.map(({ tag }) => join(folder, `${tag}.sql`));
}

/** `folder` holds the plan, or is its `deploy`. A change that was reworked keeps its earlier script under a tag. */
function sqitchPlan(folder: string): string[] | undefined {
  const home = basename(resolve(folder)) === "deploy" ? join(folder, "..") : folder;
  if (!existsSync(join(home, "sqitch.plan"))) return undefined;
  const lines = readText(join(home, "sqitch.plan")).matchAll(/^[ \t]*\+?([^\s%#+-]\S*)/gm);
  const entries = [...lines].map(([, name = ""]) => name);
  return entries.flatMap((name, at) => {
    if (name.startsWith("@")) return [];
    const reworked = entries.indexOf(name, at + 1);
    const tags = reworked === -1 ? [] : entries.slice(at, reworked).filter((entry) => entry.startsWith("@"));
    const script = (tag: string) => join(home, "deploy", `${name}${tag}.sql`);
    return tags.map(script).findLast(existsSync) ?? script("");
  });
}
