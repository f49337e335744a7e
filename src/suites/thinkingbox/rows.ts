import { join } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import type { Locate } from "../../base/files/document.ts";
import { readText } from "../../base/files/text.ts";
import { mapFields, own } from "../../base/json.ts";
import { suggest } from "../../base/words.ts";
import type { Row, Rows } from "../../state/rows.ts";
import { storedRow } from "../../world/db.ts";
import { InvalidRow } from "../../world/search.ts";
import type { Table } from "../../world/table.ts";
import { kindOf, type OfficialWorld, printFloat } from "../companies/compat/index.ts";
import { SERVERS } from "./checkout.ts";
import { RESTORE } from "./test-case.ts";
import { isMap, parseYaml, WholeFloat, withPlainNumbers } from "./yaml.ts";

/** The rows that every task of a world starts from, by our table names. */
export function readSeed(official: OfficialWorld, root: string): Rows {
  const seed = tablesOf(official).map(({ ours, table, name, seedFile }) => {
    const file = join(root, "servers", SERVERS, SERVERS, "toolslib", ...seedFile.split("/"));
    const { value, locate } = parseYaml(readText(file), file);
    // The benchmark loads a file that holds an object as no rows, and one of its own files does.
    if (isMap(value)) return [ours, []];
    if (Array.isArray(value)) return [ours, wholeRows(value, name, table, locate)];
    throw new EndstateError("bad_file", `${file}: this is not a list of rows.`, { hint: RESTORE });
  });
  return Object.fromEntries(seed);
}

/** A `data_patch` by our table names. Every field is filled in, so laying a row over another replaces it whole. */
export function readPatch(
  official: OfficialWorld,
  patch: Readonly<Record<string, readonly unknown[]>>,
  locate: Locate,
): Rows {
  const tables = tablesOf(official);
  const given = Object.entries(patch).map(([name, rows]) => {
    const found = tables.find((table) => table.name === name);
    if (found) return [found.ours, wholeRows(rows, name, found.table, (path) => locate([name, ...path]))];
    throw new EndstateError("bad_task", `${locate([name])}: ${official.scenario} has no table "${name}".`, {
      hint: suggest(
        name,
        tables.map((table) => table.name),
      ),
    });
  });
  return Object.fromEntries(given);
}

function tablesOf({ world, tables }: OfficialWorld) {
  return Object.entries(tables).flatMap(([ours, official]) => {
    const table = world.tables[ours];
    return table ? { ours, table, ...official } : [];
  });
}

function wholeRows(rows: readonly unknown[], name: string, table: Table, locate: Locate): Row[] {
  return rows.map((row, at) => {
    try {
      return storedRow(name, table, isMap(row) ? withDecimalsSpelled(row, table) : row);
    } catch (cause) {
      if (!(cause instanceof InvalidRow)) throw cause;
      const hint = "Correct the row. It needs every field that has no default, even when it replaces a seed row.";
      throw new EndstateError("bad_task", `${locate([at])}: ${cause.message}`, { hint, cause });
    }
  });
}

function withDecimalsSpelled(row: Readonly<Record<string, unknown>>, table: Table): unknown {
  return mapFields(row, (value, name) => {
    const field = value instanceof WholeFloat && own(table.row.shape, name);
    return field && kindOf(field) === "decimal" ? printFloat(value.value) : withPlainNumbers(value);
  });
}
