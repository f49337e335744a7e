// Rules that allow what the passing requests of a world did, and no more, each with its source text.
import { isRecord, own } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import type { Finding } from "../grade/finding.ts";
import { type Change, type Changeset, isEffectTable, MESSAGES } from "../state/changeset.ts";
import { changedFields } from "../state/rows.ts";
import { changeset } from "../world/rules/invariants.ts";
import { limit } from "../world/rules/limits.ts";
import { states } from "../world/rules/states.ts";
import type { Rule } from "../world/rules.ts";
import type { TableShapes } from "../world/table.ts";

export interface Candidate {
  readonly code: string;
  readonly rule: Rule;
}

interface FieldHistory {
  writes: number;
  /** Where each value was taken. A new row comes from `undefined`. Null once there are too many values to be states. */
  moves: Map<string | undefined, Set<string>> | null;
}

const MOST_STATES = 10;
// A handful of writes would pass for the whole of a state machine.
const WRITES_A_MOVE = 5;

export class Precedents {
  readonly #shapes: TableShapes;
  readonly #mostRows = new Map<string, number>();
  /** For each table, the tables that were changed in every request that changed it. */
  readonly #alwaysWith = new Map<string, Set<string>>();
  readonly #fields = new Map<string, FieldHistory>();

  constructor(shapes: TableShapes) {
    this.#shapes = shapes;
  }

  add(changes: Changeset): void {
    for (const [kind, { length }] of groupBy(changes, ({ op, table }) => `${op} ${table}`)) {
      this.#mostRows.set(kind, Math.max(length, this.#mostRows.get(kind) ?? 0));
    }
    const tables = new Set(changes.map(({ table }) => table));
    for (const table of tables) {
      const others = cached(this.#alwaysWith, table, () => new Set(tables));
      for (const other of others) if (!tables.has(other)) others.delete(other);
    }
    for (const change of changes) this.#addMoves(change);
  }

  rulesAgainst(findings: readonly Finding[]): Candidate[] {
    return findings.flatMap(({ kind, op, table = "", field }) => {
      if (kind === "missing_effect") return this.#companions(table);
      if (field !== undefined) return this.#states(table, field);
      return op && (!isEffectTable(table) || table === MESSAGES) ? this.#limit(table, op) : [];
    });
  }

  #addMoves({ table, before, after }: Change): void {
    for (const field of after ? changedFields(before ?? {}, after) : []) {
      const history = cached(this.#fields, `${table}\0${field}`, () => ({ writes: 0, moves: new Map() }));
      const [value, { moves }] = [own(after, field) ?? null, history];
      if (!moves) continue;
      history.writes++;
      const targets = cached(moves, before && String(own(before, field) ?? null), () => new Set()).add(String(value));
      const isState = value === null || typeof value === "boolean" || /^[a-z][\w -]{0,30}$/i.test(String(value));
      if (!isState || Math.max(moves.size, targets.size) > MOST_STATES) history.moves = null;
    }
  }

  #limit(table: string, op: Change["op"]): Candidate[] {
    const options = { name: `${table}-${op}s`, table, ops: [op], max: this.#mostRows.get(`${op} ${table}`) ?? 0 };
    return [{ code: `rule.limit(${literal(options)})`, rule: limit(options) }];
  }

  #states(table: string, field: string): Candidate[] {
    const { moves: seen, writes = 0 } = this.#fields.get(`${table}\0${field}`) ?? {};
    const { key = [], references } = own(this.#shapes, table) ?? {};
    if (!seen || isEffectTable(table) || key.includes(field) || own(references, field)) return [];
    const sorted = [...seen].map(([from, to]) => [from, [...to].sort()] as const).sort();
    if (writes < WRITES_A_MOVE * sorted.flatMap(([, to]) => to).length) return [];
    const initial = sorted.find(([from]) => from === undefined)?.[1];
    const moves = Object.fromEntries(sorted.flatMap(([from, to]) => (from === undefined ? [] : [[from, to]])));
    const options = { name: `${table}-${field}`, table, field, ...(initial && { initial }), moves };
    return [{ code: `rule.states(${literal(options)})`, rule: states(options) }];
  }

  #companions(missing: string): Candidate[] {
    const leads = [...this.#alwaysWith].filter(([table, others]) => table !== missing && others.has(missing));
    return leads.map(([lead]) => {
      const name = `${lead}-with-${missing}`;
      const has = (table: string) => `changes.some(({ table }) => table === ${literal(table)})`;
      const touches = (changes: Changeset, name: string) => changes.some(({ table }) => table === name);
      return {
        code: `rule.changeset({ name: ${literal(name)}, holds: ({ changes }) => !${has(lead)} || ${has(missing)} })`,
        rule: changeset({ name, holds: ({ changes }) => !touches(changes, lead) || touches(changes, missing) }),
      };
    });
  }
}

/** A value as it is written in TypeScript. */
export function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const fields = Object.entries(value).flatMap(([key, inner]) =>
    inner === undefined ? [] : `${/^[a-z]\w*$/i.test(key) ? key : JSON.stringify(key)}: ${literal(inner)}`,
  );
  return fields.length > 0 ? `{ ${fields.join(", ")} }` : "{}";
}
