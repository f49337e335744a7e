// A trial cut down to what is compared with another: its writes, less all that differs from one trial to the next.

import { type Json, type JsonObject, mapParts, own } from "../../base/json.ts";
import type { TranscriptRecord } from "../../episode/records.ts";
import { isGenerated } from "../../grade/compare.ts";
import type { Finding } from "../../grade/finding.ts";
import { ignoredPaths, withoutPaths } from "../../grade/ignored-paths.ts";
import type { SuiteRecord, TaskRecord } from "../../run/format.ts";
import { type Change, changesBeyond, rowId, rowOf } from "../../state/changeset.ts";
import { changedFields } from "../../state/rows.ts";
import { callsOf, finished } from "../../task/transcript.ts";
import type { TableShapes } from "../../world/table.ts";

export interface Written {
  readonly op: Change["op"];
  readonly table: string;
  /** Empty for a new row, which is known by its fields. */
  readonly key: string;
  readonly fields: JsonObject;
}

/** A call, or a write that the agent made without one. */
export interface Step {
  /** Its place among the transcript's entries. */
  readonly at: number;
  readonly tool?: string;
  readonly number?: number;
  readonly failed?: boolean;
  /** Kept only if it wrote. */
  readonly args?: Json;
  readonly written: readonly Written[];
}

export interface Trace {
  readonly trial: number;
  readonly steps: readonly Step[];
  /** The place of the agent's last message, and of the first that a finding quotes. */
  readonly lastReply?: number;
  readonly quoted?: number;
  /** Set if it did not finish. */
  readonly cutShort?: string;
}

/** Of one call. A forgotten WHERE shows in the first rows as well as in all. */
const MOST_ROWS = 200;
const NEW_ID = "(a new id)";

export function traceOf(transcript: TranscriptRecord, shapes: TableShapes, quotes: readonly string[] = []): Trace {
  const { trial, entries, ending } = transcript;
  const ids = new NewIds(shapes);
  const written = (changes: readonly Change[]) => changes.slice(0, MOST_ROWS).flatMap((change) => ids.strip(change));
  const steps = entries.flatMap((entry, at): Step[] => {
    if (entry.kind !== "call") return [];
    const { tool, number, outcome, changes, args, dropped } = entry;
    const rows = dropped ? [] : written(changes);
    return [{ at, tool, number, failed: outcome !== "ok" || dropped, written: rows, ...(rows.length > 0 && { args }) }];
  });
  const direct = ownWrites(transcript).map(({ at, change }) => ({ at, written: written([change]) }));
  const found = (at: number) => (at === -1 ? undefined : at);
  return {
    trial,
    steps: [...steps, ...direct].sort((a, b) => a.at - b.at),
    lastReply: found(entries.findLastIndex(({ kind }) => kind === "agent")),
    quoted: found(entries.findIndex((entry) => entry.kind === "agent" && quotes.some((q) => entry.text.includes(q)))),
    cutShort: finished(transcript) ? undefined : ending.replace("_", " "),
  };
}

export function shapesFor({ worlds }: SuiteRecord, task: TaskRecord | undefined): TableShapes {
  return worlds.find(({ name }) => name === task?.world)?.tables ?? {};
}

export function quotesIn(findings: readonly Pick<Finding, "quote" | "advisory">[]): string[] {
  return findings.flatMap(({ quote, advisory }) => (quote && !advisory ? quote : []));
}

/** What an application wrote by itself, each at the end of the turn in which it did. */
function ownWrites({ entries, changes, ownChanges = [] }: TranscriptRecord): { at: number; change: Change }[] {
  if (changes.every(({ call }) => call !== undefined)) return [];
  const turnEnds = entries.flatMap(({ kind }, at) => (kind !== "user" && entries[at + 1]?.kind === "user" ? at : []));
  const called = callsOf({ entries }).flatMap((call) => (call.dropped ? [] : call.changes));
  return changesBeyond(called, changes)
    .slice(0, MOST_ROWS)
    .map((change) => {
      const same = ({ table, key }: Change) => table === change.table && key === change.key;
      return { at: turnEnds[ownChanges.findIndex((turn) => turn.some(same))] ?? entries.length - 1, change };
    });
}

/** Remembers the ids that a trial was given for its new rows, and takes them out wherever they come up again. */
class NewIds {
  readonly #shapes: TableShapes;
  readonly #rows = new Set<string>();
  readonly #texts = new Set<string>();

  constructor(shapes: TableShapes) {
    this.#shapes = shapes;
  }

  strip(change: Change): Written[] {
    const { op, table, key } = change;
    const shape = own(this.#shapes, table);
    if (shape?.ignored) return [];
    if (op === "insert" && shape?.key.some((field) => isGenerated(change, field, shape))) {
      this.#rows.add(rowId(change));
      // A number is an id only in a field that is known to hold one.
      if (Number.isNaN(Number(key))) this.#texts.add(key);
    }
    const fields = (op === "delete" ? [] : changedFields(change.before ?? {}, rowOf(change)))
      .filter((field) => !isGenerated(change, field, shape))
      .map((field): [string, Json] => {
        const value = own(change.after, field) ?? null;
        const compared = withoutPaths(value, ignoredPaths(shape, field));
        const target = own(shape?.references, field)?.split(".")[0];
        return [
          field,
          target && this.#rows.has(rowId({ table: target, key: String(value) })) ? NEW_ID : this.#without(compared),
        ];
      });
    const isNew = op === "insert" || this.#rows.has(rowId(change));
    return [{ op, table, key: isNew ? "" : key, fields: Object.fromEntries(fields) }];
  }

  #without(value: Json): Json {
    if (this.#texts.size === 0) return value;
    if (typeof value === "string") return this.#texts.has(value) ? NEW_ID : value;
    return mapParts(value, (part) => this.#without(part));
  }
}
