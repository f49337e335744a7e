// The files in and around an agent's folder that tell where its database usually is.
import { type Dirent, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const ENV_FILE = /^\.(flask)?env(\.|$)|\.env$/;

/** What we cannot read, the agent cannot either. Its encoding is no business of ours. */
export function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8").trimStart();
  } catch {
    return "";
  }
}

export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export const envFilesIn = (folder: string) =>
  entriesIn(folder).flatMap(({ name }) => (ENV_FILE.test(name) ? join(folder, name) : []));

export const isSample = (file: string) => /example|sample|template/.test(basename(file));

/** Python's dotenv looks in each folder above, and a monorepo keeps its file there, or in one just below. */
export function foldersAround(folder: string): string[] {
  const above = (one: string): string[] => (dirname(one) === one ? [] : [dirname(one), ...above(dirname(one))]);
  const below = entriesIn(folder).filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name));
  return [...above(folder), ...below.map(({ name }) => join(folder, name))];
}

export const usesPrisma = (folder: string) =>
  ["prisma/schema.prisma", "schema.prisma", "prisma.config.ts"].some((file) => existsSync(join(folder, file)));

/** Prisma and SQLAlchemy take no bare path. */
export function sqliteSpellingIn(folder: string): string | undefined {
  if (usesPrisma(folder)) return "file:";
  const lists = ["requirements.txt", "pyproject.toml", "Pipfile"].map((file) => join(folder, file));
  return lists.some((file) => /sqlalchemy|sqlmodel/i.test(textOf(file))) ? "sqlite:///" : undefined;
}
