// Numbers for new rows, where the database has no sequence that outlasts a rollback.
import { z } from "zod";
import type { Column, SqlTable } from "../../db/catalog.ts";
import { select, whole } from "../ledger/sql.ts";
import type { WorldTransaction } from "./storage.ts";

const serialRow = z.object({ serial: whole });

/** Counts on from the last number that was given out, and then claims all that it has drawn. */
export class Serials {
  readonly #on: WorldTransaction;
  readonly #drawn = new Map<string, { first: number; last: number; column?: Column }>();

  constructor(on: WorldTransaction) {
    this.#on = on;
  }

  /** If the database numbers the rows too, both draw on one series, or they would collide. */
  async next(table: SqlTable): Promise<number> {
    const { tx, rows } = this.#on;
    const column = table.columns.find(
      ({ name, made, kind }) => made === "serial" && kind === "integer" && table.key.includes(name),
    );
    if (!column) return this.#draw(table, async () => (await rows.count(table.name)) + 1);
    const reserve = (least: number) => this.#draw(table, async () => least, least, column);
    const expression = await tx.dialect.live.nextSerial(tx.connection, table, column, reserve);
    return Number((await tx.connection.query(`select ${expression} as serial`))[0]?.serial);
  }

  /** False if another draft took one first. The series then stays locked, so the next try cannot lose. */
  async claim(): Promise<boolean> {
    const { tx, schema } = this.#on;
    let claimed = true;
    for (const [name, { first, last, column }] of [...this.#drawn].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const text = `INSERT INTO _endstate_gate_serials AS s (name, serial) VALUES (?, ?)
                    ON CONFLICT (name) DO UPDATE SET serial = excluded.serial WHERE s.serial < ? RETURNING serial`;
      if ((await tx.sql.query(text, [name, last, first])).length === 0) claimed = false;
      const table = schema.sqlTables.get(name);
      if (table && column) await tx.dialect.live.nextSerial(tx.connection, table, column, async () => last);
    }
    this.#drawn.clear();
    return claimed;
  }

  async #draw({ name }: SqlTable, start: () => Promise<number>, least = 0, column?: Column): Promise<number> {
    const known = this.#drawn.get(name);
    const text = "SELECT serial FROM _endstate_gate_serials WHERE name = ?";
    const before = known?.last ?? (await select(this.#on.tx.sql, serialRow, text, [name]))[0]?.serial;
    const last = Math.max(least, before === undefined ? await start() : before + 1);
    this.#drawn.set(name, { first: known?.first ?? last, last, column });
    return last;
  }
}
