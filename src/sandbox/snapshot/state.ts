import { z } from "zod";
import { canonicalJson, isJsonList, isJsonObject, type JsonObject, own, sameJson } from "../../base/json.ts";
import { type Change, changeBetween } from "../../state/changeset.ts";
import { keyOf, type Row } from "../../state/rows.ts";
import type { Table, Tables } from "../../world/table.ts";

/** Rows by table and key. */
export type State = ReadonlyMap<string, ReadonlyMap<string, Row>>;

/** What is no list is a row of this table, so that a change to a counter or a setting is an effect too. */
const VALUES = "values";

/** Reads what a store says of its state. Each list is a table, whose key is `id` unless `tables` says otherwise. */
export function stateOf(reported: JsonObject, tables: Tables): State {
  const lists = new Map<string, Row[]>();
  const add = (table: string, rows: readonly Row[]) => lists.set(table, [...(lists.get(table) ?? []), ...rows]);
  for (const [name, value] of Object.entries(reported)) {
    if (isJsonList(value))
      add(
        name,
        value.map((item) => (isJsonObject(item) ? item : { value: item })),
      );
    else if (own(tables, name) && isJsonObject(value) && Object.values(value).every(isJsonObject)) {
      add(name, Object.values(value).filter(isJsonObject));
    } else add(VALUES, [{ id: name, value }]);
  }
  return new Map([...lists].map(([name, rows]) => [name, byKey(rows, own(tables, name)?.key ?? ["id"])]));
}

/** A row without its key is known by all that it holds, and rows that look the same are numbered. */
function byKey(rows: readonly Row[], key: readonly string[]): Map<string, Row> {
  const keyed = new Map<string, Row>();
  const seen = new Map<string, number>();
  for (const row of rows) {
    const identity = identityOf(row, key);
    const copy = (seen.get(identity) ?? 0) + 1;
    seen.set(identity, copy);
    keyed.set(copy === 1 ? identity : `${identity} #${copy}`, row);
  }
  return keyed;
}

export function identityOf(row: Row, key: readonly string[]): string {
  return key.length > 0 && key.every((field) => own(row, field) != null) ? keyOf(row, key) : canonicalJson(row);
}

export function changesBetween(start: State, now: State): Change[] {
  return [...new Set([...start.keys(), ...now.keys()])].flatMap((table) => {
    const [before, after] = [start.get(table), now.get(table)];
    const changes: Change[] = [];
    const compare = (key: string, was?: Row, is?: Row) => {
      const change = !sameJson(was, is) && changeBetween(table, key, was, is);
      if (change) changes.push(change);
    };
    for (const [key, row] of before ?? []) compare(key, row, after?.get(key));
    for (const [key, row] of after ?? []) if (!before?.has(key)) compare(key, undefined, row);
    return changes;
  });
}

/** Tables for what the world has not declared, with the fields that their rows have now. */
export function undeclaredTables(state: State, declared: Tables): Tables {
  const found = [...state].filter(([name]) => !own(declared, name));
  return Object.fromEntries(found.map(([name, rows]) => [name, tableLike([...rows.values()])]));
}

function tableLike(rows: readonly Row[]): Table {
  const fields = new Set(rows.flatMap((row) => Object.keys(row)));
  const row = z.looseObject(Object.fromEntries([...fields].map((field) => [field, z.unknown().optional()])));
  return { row, key: rows.every(({ id }) => id != null) ? ["id"] : [] };
}
