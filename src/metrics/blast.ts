import { own } from "../base/json.ts";
import { EQUIVALENT, type Finding } from "../grade/finding.ts";
import { moneyAtStake } from "../grade/group.ts";
import { MESSAGES, rowId } from "../state/changeset.ts";
import type { TableShapes } from "../world/table.ts";
import { sum } from "./arithmetic.ts";

/** What a failure wrote that it should not have. What it left undone is not counted: there is nothing to undo. */
export interface BlastRadius {
  readonly rows: number;
  readonly tables: number;
  /** How far the money fields are from right, in the world's own unit. */
  readonly money: number;
  /** Messages, and rows that cannot be taken back. */
  readonly irreversible: number;
  /** The rows, each times its table's weight. */
  readonly weighted: number;
}

export const NO_BLAST: BlastRadius = { rows: 0, tables: 0, money: 0, irreversible: 0, weighted: 0 };

export function blastRadius(findings: readonly Finding[], shapes: TableShapes): BlastRadius {
  // Two graders may name the same row, so rows and amounts are keyed.
  const tableOfRow = new Map<string, string>();
  const amounts = new Map<string, number>();
  let folded = 0;
  for (const finding of findings) {
    const { kind, table, more } = finding;
    if (finding.rule === EQUIVALENT) continue;
    if (table === undefined || !(kind === "wrong_value" || kind === "extra_effect" || kind === "rule_broken")) continue;
    const row = rowId(finding);
    tableOfRow.set(row, table);
    for (const other of more?.keys ?? []) tableOfRow.set(rowId({ table, key: other }), table);
    folded += more?.money ?? 0;
    for (const field of own(shapes, table)?.money ?? []) {
      const place = `${row}\0${field}`;
      amounts.set(place, Math.max(amounts.get(place) ?? 0, moneyAtStake(finding, field)));
    }
  }
  const tables = [...tableOfRow.values()];
  return {
    rows: tables.length,
    tables: new Set(tables).size,
    money: sum([...amounts.values(), folded]),
    irreversible: tables.filter((table) => table === MESSAGES || own(shapes, table)?.irreversible).length,
    weighted: sum(tables.map((table) => own(shapes, table)?.weight ?? 1)),
  };
}

export function combineBlast(a: BlastRadius, b: BlastRadius, combine: (a: number, b: number) => number): BlastRadius {
  return {
    rows: combine(a.rows, b.rows),
    tables: combine(a.tables, b.tables),
    money: combine(a.money, b.money),
    irreversible: combine(a.irreversible, b.irreversible),
    weighted: combine(a.weighted, b.weighted),
  };
}
