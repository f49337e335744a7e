import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Document } from "../../base/files/document.ts";
import { readJson } from "../../base/files/json.ts";
import { isRecord, own } from "../../base/json.ts";
import type { Rows } from "../../state/rows.ts";
import { readAs } from "../../world/issues.ts";
import type { World } from "../../world/world.ts";
import { airline } from "../companies/airline/index.ts";
import type { Version } from "../companies/tau/common.ts";
import { tauRetail } from "../companies/tau-retail/index.ts";

export const RESTORE = "Correct it, or restore the file from the benchmark's repository.";

/** The domains that τ-bench and τ²-bench have in common, with no rows yet. */
export const DOMAINS: Readonly<Record<string, (version: Version) => World>> = { airline, retail: tauRetail };

/** A domain's folder in a checkout of τ²-bench. */
export const tau2Domain = (root: string, name: string) => join(root, "data", "tau2", "domains", name);

/** Reads τ²-bench's `db.json`, which holds all the tables. */
export function rowsInFile(world: World, file: string): Rows {
  const { value, locate } = readJson(file);
  return rowsOf(world, (table) => ({
    value: isRecord(value) ? value[table] : undefined,
    locate: (path) => locate([table, ...path]),
  }));
}

/** Reads τ-bench's data folder, which has a file for each table. */
export const rowsInFolder = (world: World, folder: string) =>
  rowsOf(world, (table) => readJson(join(folder, `${table}.json`)));

export const holdsRows = (world: World, folder: string) =>
  Object.keys(world.tables).every((table) => existsSync(join(folder, `${table}.json`)));

/** A table is an object from key to row, and a row need not repeat its key. */
function rowsOf({ tables }: World, documentOf: (table: string) => Document): Rows {
  const seed = Object.entries(tables).map(([name, { row, key }]) => {
    const { value, locate } = documentOf(name);
    const about = { locate, what: `a table of ${name}`, hint: RESTORE };
    const written = Object.entries(readAs(z.record(z.string(), z.looseObject({})), value, about));
    const keyed = written.map(([id, fields]) => [id, { [String(key[0])]: id, ...fields }]);
    return [name, Object.values(readAs(z.record(z.string(), row), Object.fromEntries(keyed), about))];
  });
  return Object.fromEntries(seed);
}

let toolsByDomain: [string, World["tools"]][] | undefined;

/** The one domain that has a tool of this name, in either version. */
export function domainOfTool(tool: string): string | undefined {
  toolsByDomain ??= Object.entries(DOMAINS).map(([name, build]) => [name, { ...build(1).tools, ...build(2).tools }]);
  const [only, other] = toolsByDomain.filter(([, tools]) => own(tools, tool));
  return other ? undefined : only?.[0];
}
