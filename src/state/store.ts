import { type Change, changeBetween } from "./changeset.ts";
import type { Row } from "./rows.ts";

interface Layer {
  /** Rows of the base that were replaced, or removed (null). */
  readonly replaced: Map<string, Row | null>;
  /** Rows that follow those of the base. */
  readonly appended: Map<string, Row>;
  removed: number;
  listing?: Listing;
}

interface Listing {
  readonly keys: readonly string[];
  readonly rows: readonly Row[];
}

const EMPTY: Listing = { keys: [], rows: Object.freeze([]) };

/**
 * Ordered tables, copied on write. A store holds only what was written to it and reads the rest from its base,
 * so making one costs nothing. A base must not be written while a store on top of it is in use.
 */
export class Store {
  readonly #base: Store | undefined;
  readonly #layers = new Map<string, Layer>();

  constructor(base?: Store) {
    this.#base = base;
  }

  get(table: string, key: string): Row | undefined {
    const layer = this.#layers.get(table);
    const written = layer && (layer.appended.get(key) ?? layer.replaced.get(key));
    return written === undefined ? this.#base?.get(table, key) : (written ?? undefined);
  }

  count(table: string): number {
    const layer = this.#layers.get(table);
    return (this.#base?.count(table) ?? 0) + (layer ? layer.appended.size - layer.removed : 0);
  }

  /** The rows in table order. The same frozen list comes back until the table is written, so it can key a cache. */
  rows(table: string): readonly Row[] {
    return this.#listing(table).rows;
  }

  /** Replaces the row with this key where it stands, or appends it. */
  put(table: string, key: string, row: Row): void {
    const layer = this.#layerToWrite(table);
    const standsInBase = layer.replaced.get(key) !== null && this.#base?.get(table, key) !== undefined;
    (standsInBase ? layer.replaced : layer.appended).set(key, row);
  }

  delete(table: string, key: string): void {
    if (!this.get(table, key)) return;
    const layer = this.#layerToWrite(table);
    if (layer.appended.delete(key)) return;
    layer.replaced.set(key, null);
    layer.removed++;
  }

  /** How this store differs from its base. */
  changes(): Change[] {
    const changes: Change[] = [];
    for (const [table, { replaced, appended }] of this.#layers) {
      const add = (key: string) => {
        const change = changeBetween(table, key, this.#base?.get(table, key), this.get(table, key));
        if (change) changes.push(change);
      };
      for (const key of replaced.keys()) add(key);
      for (const key of appended.keys()) if (!replaced.has(key)) add(key);
    }
    return changes;
  }

  /** Writes all that this store holds into its base. */
  commit(): void {
    for (const [table, { replaced, appended }] of this.#layers) {
      for (const [key, row] of [...replaced, ...appended]) {
        if (row) this.#base?.put(table, key, row);
        else this.#base?.delete(table, key);
      }
    }
    this.#layers.clear();
  }

  #layerToWrite(table: string): Layer {
    const layer: Layer = this.#layers.get(table) ?? { replaced: new Map(), appended: new Map(), removed: 0 };
    this.#layers.set(table, layer);
    layer.listing = undefined;
    return layer;
  }

  #listing(table: string): Listing {
    const layer = this.#layers.get(table);
    if (layer?.listing) return layer.listing;
    const below = this.#base ? this.#base.#listing(table) : EMPTY;
    if (!layer) return below;

    const keys: string[] = [];
    const rows: Row[] = [];
    below.keys.forEach((key, at) => {
      const row = layer.replaced.has(key) ? layer.replaced.get(key) : below.rows[at];
      if (!row) return;
      keys.push(key);
      rows.push(row);
    });
    for (const [key, row] of layer.appended) {
      keys.push(key);
      rows.push(row);
    }
    layer.listing = { keys, rows: Object.freeze(rows) };
    return layer.listing;
  }
}
