import type { Column } from "../db/catalog.ts";
import { rowAsStored } from "../db/literals.ts";
import { type Change, type Changeset, changeBetween, isEffectTable } from "../state/changeset.ts";
import { changedFields, keyOf, pickFields, type Row, rowsWhere } from "../state/rows.ts";
import type { RowAccess, RowReader } from "../world/db.ts";

export interface LiveTables {
  readonly live: RowReader;
  keyFields(table: string): readonly string[];
  columns(table: string): readonly Column[];
  /** A number that no other draft gets. */
  reserve(table: string): Promise<number>;
  /** The row with the key that the database would give it, reserved for this draft. */
  withKey(table: string, row: Row): Promise<Row>;
}

interface Pending {
  readonly before?: Row;
  readonly after?: Row;
}

/** Live rows with a draft's writes laid over them. Nothing is written underneath. */
export class Overlay implements RowAccess {
  /** The writes made through this overlay, in order. */
  readonly steps: Change[] = [];
  readonly #under: LiveTables;
  readonly #pending = new Map<string, Map<string, Pending>>();

  constructor(under: LiveTables, earlier: Changeset) {
    this.#under = under;
    for (const change of earlier) this.#rowsOf(change.table).set(change.key, change);
  }

  async get(table: string, key: string) {
    const pending = this.#rowsOf(table).get(key);
    if (pending || isEffectTable(table)) return pending?.after;
    const live = await this.#under.live.get(table, key);
    // The database may know a row under other spellings of its key, as 7 under "007".
    const written = live && this.#rowsOf(table).get(this.#keyOf(table, live));
    return written ? written.after : live;
  }

  async find(table: string, given?: Row) {
    const live = await this.#under.live.find(table, given);
    const where = given && this.#asStored(table, given);
    const pending = new Map(this.#rowsOf(table));
    if (pending.size === 0) return live;
    const rows: Row[] = [];
    for (const row of live) {
      const key = this.#keyOf(table, row);
      const written = pending.get(key);
      pending.delete(key);
      // The database has already matched a live row, by its own idea of equality.
      if (!written) rows.push(row);
      else if (written.after) rows.push(...matching(written.after, changedConditions(where, row, written.after)));
    }
    return [...rows, ...[...pending.values()].flatMap(({ after }) => matching(after, where))];
  }

  async count(table: string, where?: Row) {
    const pending = [...this.#rowsOf(table).values()];
    if (where && pending.some(({ before }) => before)) return (await this.find(table, where)).length;
    let count = await this.#under.live.count(table, where);
    const wanted = where && this.#asStored(table, where);
    for (const { before, after } of pending) count += matching(after, wanted).length - (before ? 1 : 0);
    return count;
  }

  async insert(table: string, given: Row) {
    const row = isEffectTable(table) ? given : await this.#completed(table, given);
    await this.#write(table, this.#keyOf(table, row), row);
    return row;
  }

  async update(table: string, _key: string, { whole }: { whole: Row }) {
    const row = this.#asStored(table, whole);
    await this.#write(table, this.#keyOf(table, row), row);
    return row;
  }

  async delete(table: string, key: string) {
    const row = await this.get(table, key);
    if (row) await this.#write(table, this.#keyOf(table, row), undefined);
  }

  async nextSerial(table: string) {
    return isEffectTable(table) ? this.#rowsOf(table).size + 1 : this.#under.reserve(table);
  }

  async #completed(table: string, given: Row) {
    const row = await this.#under.withKey(table, this.#asStored(table, given));
    // A row that is put back commits as an update, so the database will not fill in its times and computed fields.
    const replaced = this.#rowsOf(table).get(this.#keyOf(table, row))?.before ?? {};
    const late = this.#under.columns(table).filter(({ made }) => made === "clock" || made === "computed");
    return {
      ...pickFields(
        replaced,
        late.map(({ name }) => name),
      ),
      ...row,
    };
  }

  /** The database takes "7" for 7, so a search must find the draft's own rows under either. */
  #asStored(table: string, row: Row) {
    return rowAsStored(this.#under.columns(table), row);
  }

  async #write(table: string, key: string, after: Row | undefined) {
    // Reading the row puts it in the read set, so that no write is blind.
    const current = await this.get(table, key);
    const rows = this.#rowsOf(table);
    const step = changeBetween(table, key, current, after);
    if (step) this.steps.push(step);
    rows.set(key, { before: rows.has(key) ? rows.get(key)?.before : current, after });
  }

  #keyOf(table: string, row: Row) {
    return keyOf(row, isEffectTable(table) ? ["id"] : this.#under.keyFields(table));
  }

  #rowsOf(table: string) {
    const rows = this.#pending.get(table) ?? new Map<string, Pending>();
    this.#pending.set(table, rows);
    return rows;
  }
}

function changedConditions(where: Row | undefined, live: Row, written: Row): Row | undefined {
  return where && pickFields(where, changedFields(live, written));
}

function matching(row: Row | undefined, where: Row | undefined): readonly Row[] {
  return row ? rowsWhere([row], where) : [];
}
