// What it takes to run a logged call again.
import { own } from "../../base/json.ts";
import { idColumns } from "../../db/catalog.ts";
import { isEffectTable } from "../../state/changeset.ts";
import { pickFields } from "../../state/rows.ts";
import type { Called } from "../../task/transcript.ts";
import type { Dependency } from "../reads.ts";
import type { Catalog } from "../storage/storage.ts";
import { asCalled, type LoggedCall, type LogLine, type Trace } from "./log.ts";

const HOUR_MS = 3_600_000;

/** The calls among these lines. `decided` is a time by which all had been made. */
export function tracedCalls(lines: readonly LogLine[], catalog: Catalog, decided = Date.now()): LoggedCall[] {
  return lines.flatMap((line): LoggedCall[] => {
    const [entry, { reads }] = [asCalled(line), line];
    if (entry.kind !== "call") return [];
    if (!isList(reads)) return [{ ...entry, trace: reads ?? undefined }];
    const touchedRows = reads.length > 0 || entry.changes.some(({ table }) => !isEffectTable(table));
    return [touchedRows ? { ...entry, trace: traceFromVersion1(entry, reads, catalog, decided) } : entry];
  });
}

/** Version 1 of the tables kept a list of reads in place of a trace. */
export const isVersion1 = ({ entry, reads }: LogLine) => entry.kind === "call" && isList(reads);

const isList = (reads: LogLine["reads"]): reads is readonly Dependency[] => Array.isArray(reads);

/** The ids that a call drew, and often its time, can be read from what it wrote. */
export function traceFromVersion1(
  { changes }: Pick<Called, "changes">,
  reads: readonly Dependency[],
  catalog: Catalog,
  decided: number,
): Trace {
  const inserted = [...catalog.schema.sqlTables.values()].flatMap((table) => {
    const rows = changes.flatMap((change) =>
      change.op === "insert" && change.table === table.name ? [change.after] : [],
    );
    return rows.length > 0 ? [{ table, rows }] : [];
  });
  const minted = inserted.filter(({ table }) => own(catalog.world.tables, table.name)?.newKey);
  const before = JSON.stringify(changes.map((change) => change.before));
  const times = (JSON.stringify(changes).match(/\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z/g) ?? [])
    .filter((text) => !before.includes(text))
    .map(Date.parse)
    .filter((time) => time <= decided && time > decided - HOUR_MS);
  return {
    at: times[0] ?? decided,
    seed: String(Math.random()),
    ran: [decided - HOUR_MS, decided],
    ids: Object.fromEntries(
      inserted.map(({ table, rows }) => [table.name, rows.map((row) => pickFields(row, idColumns(table)))]),
    ),
    keys: Object.fromEntries(
      minted.map(({ table, rows }) => [table.name, rows.map((row) => own(row, table.key.join()) as string | number)]),
    ),
    drawn: [],
    reads,
    columns: {},
    answers: "",
  };
}
