// Which of a call's drawn values the log keeps, so that the call can be given them again.
import type { Json } from "../base/json.ts";
import type { BoundStatement } from "../db/connection.ts";
import { givenIds } from "../db/postgres/inserts.ts";
import { writes } from "../db/writes.ts";
import { isEffectTable } from "../state/changeset.ts";
import type { Row, Rows } from "../state/rows.ts";
import type { CallResult } from "../world/call.ts";
import type { Trace } from "./ledger/log.ts";
import type { Secrets } from "./secret-columns.ts";
import type { WorldTransaction } from "./storage/storage.ts";

type Pins = Pick<Trace, "ids" | "drawn" | "holdsSecrets">;

/**
 * Those that the log shows anyway. A secret one is drawn anew, unless the call has handed a token out: the link in a
 * mail must still fit the hash that is committed. A value that was only passed to a query, such as a key, is never kept.
 */
export function pinsToKeep(
  { ids, drawn }: Pins,
  { changes, result }: Pick<CallResult, "changes" | "result">,
  secrets: Secrets,
): Pins {
  const made = Object.entries(ids).flatMap(([table, rows]) =>
    rows.flatMap((row) => Object.keys(row).flatMap((field) => (secrets.isSecret(field, table) ? [row[field]] : []))),
  );
  const values = [...drawn, ...made];
  if (values.length === 0) return { ids, drawn };

  const sent = changes.filter(({ table }) => isEffectTable(table));
  const rows = changes.filter(({ table }) => !isEffectTable(table));
  const [inRows, inShownRows] = [partOf(rows), partOf(rows.map((change) => secrets.change(change)))];
  const [handedOut, inShownReply] = [partOf([sent, result]), partOf([sent, secrets.json(result)])];
  const isShown = (value: Json | undefined) => inShownRows(value) || inShownReply(value);
  const mustFit = values.some((value) => handedOut(value) && !inShownRows(value));
  const isKept = (value: Json | undefined) => isShown(value) || (mustFit && (inRows(value) || handedOut(value)));
  return {
    ids: idsWhere(ids, (table, field, value) => !secrets.isSecret(field, table) || isKept(value)),
    drawn: drawn.map((value) => (isKept(value) ? value : null)),
    ...(values.some((value) => isKept(value) && !isShown(value)) && { holdsSecrets: true }),
  };
}

/**
 * Gives what to send before each of a call's statements. A value that one brings by itself must not be overridden, since
 * the call may have worked out another by now. Its other statements may still draw ids in the same column.
 */
export function pinsBefore({ tx, schema }: WorldTransaction, ids: Rows = {}): (statement: string) => BoundStatement[] {
  const { server } = tx.dialect.live;
  if (!server || Object.keys(ids).length === 0) return () => [];
  let unpinned: string | undefined = "";
  return (statement) => {
    // Going back to a savepoint also puts an earlier setting back.
    if (tx.savepoints || /^rollback/i.test(statement)) unpinned = undefined;
    if (writes(statement) === "no") return [];
    const given = givenIds(statement, schema.sqlTables);
    if (given.join() === unpinned) return [];
    unpinned = given.join();
    return [server.pin(idsWhere(ids, (table, field) => !given.includes(`${table}.${field}`)))];
  };
}

function idsWhere(ids: Rows, keep: (table: string, field: string, value: Json) => boolean): Rows {
  const kept = (table: string, row: Row) =>
    Object.fromEntries(Object.entries(row).filter(([field, value]) => keep(table, field, value)));
  return Object.fromEntries(Object.entries(ids).map(([table, all]) => [table, all.map((row) => kept(table, row))]));
}

/** The database may have changed a token's case, as it does a UUID's. */
function partOf(whole: unknown): (value: Json | undefined) => boolean {
  const text = JSON.stringify(whole).toLowerCase();
  return (value) => text.includes(String(value).toLowerCase());
}
