// Whether a call that was run again did what the agent, or the reviewer, was shown.

import Big from "big.js";
import { isJsonList, isJsonObject, type Json, own, sameJson } from "../base/json.ts";
import { NUMERAL } from "../base/words.ts";
import { columnOf, holdsNumbers } from "../db/catalog.ts";
import type { Finding } from "../grade/finding.ts";
import { ignoredPaths, withoutPaths } from "../grade/ignored-paths.ts";
import { type Change, type Changeset, isEffectTable, rowOf } from "../state/changeset.ts";
import { millisecondsOf } from "../state/instants.ts";
import { isJsonNull } from "../state/json-null.ts";
import type { Row } from "../state/rows.ts";
import { shapesOf } from "../world/world.ts";
import type { LoggedCall, Trace } from "./ledger/log.ts";
import { describeEffect } from "./receipt.ts";
import { loosely } from "./secret-columns.ts";
import type { Catalog } from "./storage/storage.ts";

const SLACK_MS = 1500;
const TIME_NAME = /(_at|At|_on|time|stamp|expires?|expiry)$/;

/** `since` is when the draft's first call was made, whose times a later call may have read. */
export function conflictsIn(shown: LoggedCall, now: LoggedCall, since: number, catalog: Catalog): Finding[] {
  const { trace, tool } = shown;
  if (!trace) return [];
  const comparison = new Comparison(trace, now.trace?.ran[0] ?? Date.now(), since, catalog);
  if (shown.outcome === "ok" && now.outcome !== "ok") {
    const reason = isJsonObject(now.result) && now.result.error ? now.result.error : now.result;
    return [
      {
        ...conflict(`${tool} would now be refused: ${typeof reason === "string" ? reason : JSON.stringify(reason)}`),
        tool,
      },
    ];
  }
  const changed = comparison.changes(shown.changes, now.changes);
  if (changed.length > 0) return changed;
  // A lookup that also writes to an audit log, or counts a view, is still a read.
  const isRead = own(catalog.world.tools, tool)?.readOnly || !comparison.writes(shown.changes);
  // What a lookup outside the database adds to a result is not ours to keep true.
  const readsAnew = isRead && trace.answers !== now.trace?.answers;
  if (readsAnew && !(shown.outcome === now.outcome && comparison.results(shown.result, now.result)))
    return [{ ...conflict(`${tool} would now give another answer.`), tool }];
  const hidden = comparison.hidden(now.trace, readsAnew);
  return hidden.length > 0
    ? [{ ...conflict(`${tool} would now find or give another ${hidden.join(", ")}.`), tool }]
    : [];
}

const conflict = (message: string): Finding => ({
  kind: "rule_broken",
  by: "rules",
  rule: "unchanged-since-read",
  message,
});

export class Comparison {
  readonly #trace: Trace;
  readonly #catalog: Catalog;
  /** How far a time that was taken from the clock has moved since, at least and at most. */
  readonly #shift: readonly [number, number];

  constructor(trace: Trace, started: number, since: number, catalog: Catalog) {
    this.#trace = trace;
    this.#catalog = catalog;
    this.#shift = [started - trace.ran[1] - SLACK_MS, Date.now() - since + SLACK_MS];
  }

  changes(allShown: Changeset, allNow: Changeset): Finding[] {
    const [shown, now] = [this.#compared(allShown), this.#compared(allNow)];
    const left = now.filter((change) => this.#fieldsOf(change).length > 0 || change.op !== "update");
    const unmatched = shown.filter((change) => {
      const place = left.findIndex((other) => this.#sameChange(change, other));
      if (place !== -1) left.splice(place, 1);
      return place === -1 && (change.op !== "update" || this.#fieldsOf(change).length > 0);
    });
    const findings = [...unmatched, ...left].map((change): [string, Finding] => {
      const { table, key, op } = change;
      const other = unmatched.includes(change)
        ? left.find((one) => one.table === table && one.op === op && (op === "insert" || one.key === key))
        : undefined;
      const fields = other ? this.#differing(change, other) : [];
      const what =
        op === "insert"
          ? `The ${isEffectTable(table) ? describeEffect(change) : `new row of ${table}`} would now be different`
          : `${table} ${key} has changed since it was read`;
      return [
        `${table}\0${op === "insert" ? "" : key}`,
        { ...conflict(`${what}${fields.length > 0 ? ` (${fields.join(", ")})` : ""}.`), table, key },
      ];
    });
    return [...new Map(findings.reverse()).values()].reverse();
  }

  /** Whether any is more than a stamp, or a change to what the world ignores. */
  writes(changes: Changeset): boolean {
    return this.#compared(changes).some((change) => change.op !== "update" || this.#fieldsOf(change).length > 0);
  }

  results(shown: Json, now: Json): boolean {
    const tables = Object.keys(this.#trace.columns);
    const shapes = shapesOf(this.#catalog.world);
    if (tables.length > 0 && tables.every((table) => own(shapes, table)?.ignored)) return true;
    return this.#sameValue(shown, now, "", this.#ignoredNames());
  }

  /** The secret fields that differ, which read the same on the log. Version 1 logged them whole. */
  hidden(now: Trace | undefined, withResult: boolean): string[] {
    const { hidden: { changes = [], result = [] } = {}, answers } = this.#trace;
    if (!now?.hidden || answers === "") return [];
    const known = new Set([...changes, ...result].flatMap(([, ...hashes]) => hashes));
    const ignored = this.#ignoredNames();
    const differing = [...now.hidden.changes, ...(withResult ? now.hidden.result : [])].filter(
      ([field, ...hashes]) => !ignored.has(loosely(field)) && !hashes.some((hash) => known.has(hash)),
    );
    return [...new Set(differing.map(([field]) => field || "value"))];
  }

  #ignoredNames(): Set<string> {
    const ignored = Object.keys(this.#trace.columns).flatMap((table) => this.#ignored(table));
    return new Set(ignored.map((path) => loosely(path.replace(/.*\./, ""))));
  }

  /** Without the tables and the paths inside fields that the world ignores. */
  #compared(changes: Changeset): Change[] {
    return changes.flatMap((change) => {
      const shape = isEffectTable(change.table) ? undefined : own(shapesOf(this.#catalog.world), change.table);
      const pruned = (row?: Row) =>
        row &&
        Object.fromEntries(
          Object.entries(row).map(([field, value]) => [field, withoutPaths(value, ignoredPaths(shape, field))]),
        );
      if (shape?.ignored) return [];
      if (!shape?.ignore?.some((path) => path.includes("."))) return change;
      return { ...change, before: pruned(change.before), after: pruned(change.after) } as Change;
    });
  }

  /** With the columns that have been added since, which nobody was shown. */
  #ignored(table: string): string[] {
    const { world, schema } = this.#catalog;
    const added =
      schema.sqlTables.get(table)?.columns.slice(own(this.#trace.columns, table) ?? Number.POSITIVE_INFINITY) ?? [];
    return [...(own(shapesOf(world), table)?.ignore ?? []), ...added.map(({ name }) => name)];
  }

  /** The fields that say what a change does. */
  #fieldsOf(change: Change): string[] {
    const { table, op, before, after, generated = [] } = change;
    if (isEffectTable(table)) return Object.keys(rowOf(change));
    const shape = own(shapesOf(this.#catalog.world), table);
    const { ids, keys, drawn } = this.#trace;
    // An id that was pinned may have been passed to a later call.
    const isPinned = (field: string) =>
      own(ids, table)?.some((row) => field in row) ||
      (shape?.key.includes(field) && (own(keys, table) || drawn.length > 0));
    const madeUp = [...generated, ...(op === "insert" ? (shape?.generated ?? []) : [])].filter(
      (field) => !isPinned(field),
    );
    const skipped = [...this.#ignored(table), ...madeUp, ...(op === "update" ? (shape?.key ?? []) : [])];
    return Object.keys({ ...before, ...after }).filter((field) => !skipped.includes(field));
  }

  #sameChange(shown: Change, now: Change): boolean {
    if (shown.table !== now.table || shown.op !== now.op) return false;
    return (shown.op !== "update" || shown.key === now.key) && this.#differing(shown, now).length === 0;
  }

  #differing(shown: Change, now: Change): string[] {
    const stamps = [...(shown.generated ?? []), ...(now.generated ?? [])];
    const [ours, theirs] = [this.#fieldsOf(shown), this.#fieldsOf(now)];
    const compared = [...new Set([...ours, ...theirs])].filter(
      (field) => !stamps.includes(field) || (ours.includes(field) && theirs.includes(field)),
    );
    return compared.filter((field) => {
      const [from, to, nowFrom, nowTo] = [shown.before, shown.after, now.before, now.after].map((row) =>
        own(row, field),
      );
      if (sameJson(from, nowFrom) && sameJson(to, nowTo)) return false;
      if (isEffectTable(shown.table)) return true;
      if (shown.op === "update" && this.#isCounter(shown.table, field)) {
        const [step, nowStep] = [difference(from, to), difference(nowFrom, nowTo)];
        if (step && nowStep && step.eq(nowStep)) return false;
      }
      // A time stamp that is set anew does not care what the last one was.
      const sameStart =
        this.#sameValue(from, nowFrom, field) ||
        (timeOf(from, field) && timeOf(nowFrom, field) && this.#isNow(to, field));
      return !(sameStart && this.#sameValue(to, nowTo, field));
    });
  }

  #sameValue(shown: Json | undefined, now: Json | undefined, name: string, ignored?: ReadonlySet<string>): boolean {
    // A draft that was stored by 0.1.0 has one null for both.
    if (shown === null && isJsonNull(now)) return true;
    if (isJsonList(shown) && isJsonList(now))
      return shown.length === now.length && shown.every((item, at) => this.#sameValue(item, now[at], name, ignored));
    if (!isJsonObject(shown) || !isJsonObject(now))
      return sameJson(shown, now) || this.#movedWithClock(shown, now, name);
    return Object.keys({ ...shown, ...now }).every(
      (field) => ignored?.has(loosely(field)) || this.#sameValue(own(shown, field), own(now, field), field, ignored),
    );
  }

  #isCounter(table: string, field: string): boolean {
    const found = this.#catalog.schema.sqlTables.get(table);
    const column = found && columnOf(found, field);
    const refers = own(own(this.#catalog.world.tables, table)?.references, field) !== undefined;
    return column !== undefined && holdsNumbers(column) && !refers && !/(^|_)(id|status|state|type|kind)$/i.test(field);
  }

  #isNow(value: Json | undefined, name: string): boolean {
    const time = timeOf(value, name) ?? 0;
    return time >= Math.min(this.#trace.at, this.#trace.ran[0]) - SLACK_MS && time <= this.#trace.ran[1] + SLACK_MS;
  }

  #movedWithClock(shown: Json | undefined, now: Json | undefined, name: string): boolean {
    const shift = (timeOf(now, name) ?? Number.NaN) - (timeOf(shown, name) ?? Number.NaN);
    return shift >= this.#shift[0] && shift <= this.#shift[1];
  }
}

function timeOf(value: Json | undefined, name: string): number | undefined {
  if (typeof value !== "number") return String(value).includes(":") ? millisecondsOf(value) : undefined;
  return TIME_NAME.test(name) && value > 1e9 ? value * (value > 1e11 ? 1 : 1000) : undefined;
}

function difference(from: Json | undefined, to: Json | undefined): Big | undefined {
  return NUMERAL.test(String(from)) && NUMERAL.test(String(to)) ? new Big(String(to)).minus(String(from)) : undefined;
}
