// From one outcome to the effects that it, and any that is as right, would meet on any day.

import { isJsonList, isJsonObject, type Json, mapFields, own } from "../../base/json.ts";
import { escaped } from "../../base/words.ts";
import { singular } from "../../grade/claims/english.ts";
import { isGenerated } from "../../grade/compare.ts";
import { effectsByChange } from "../../grade/expected.ts";
import { fromNow, isAround, NEAR, offsetOf } from "../../grade/times.ts";
import { type Change, type Changeset, isEffectTable } from "../../state/changeset.ts";
import { instantOf, STAMP } from "../../state/instants.ts";
import { DAY, type Period, TIME_FORMS } from "../../state/period.ts";
import { type Effect, isMatcher } from "../../task/effect.ts";
import type { Task } from "../../task/task.ts";
import { agentTexts, type Transcript } from "../../task/transcript.ts";
import { shapesOf } from "../../world/world.ts";

export interface Outcome {
  readonly changes: Changeset;
  readonly transcript: Transcript;
}

/** Each effect, under the change that it was made from. */
export type Expected = Map<Change, Effect>;

/** A single value inside a change, and the path to it from its row. */
export interface Leaf {
  readonly change: Change;
  readonly path: readonly string[];
  readonly pattern: Json;
}

/** All that the task itself tells the agent, in lower case. A value in there was not made up. */
export const toldIn = ({ user, given, instructions }: Task) =>
  JSON.stringify([user, given, instructions]).toLowerCase();

export function expectationOf(task: Task, { changes, transcript }: Outcome): { expected: Expected; notes: string[] } {
  const shapes = shapesOf(task.world);
  // A clock that stands still gives the same times in every trial.
  const period = task.world.now === undefined ? transcript.period : undefined;
  const expected = effectsByChange(changes, shapes, task, period);
  const told = toldIn(task);
  const notes = new Set<string>();

  const minted = new Map<string, { change: Change; field: string }[]>();
  for (const change of expected.keys()) {
    const [field = "", more] = own(shapes, change.table)?.key ?? [];
    if (change.op !== "insert" || more || isEffectTable(change.table)) continue;
    const id = String(own(change.after, field));
    if (isGenerated(change, field, own(shapes, change.table)))
      minted.set(id, [...(minted.get(id) ?? []), { change, field }]);
  }

  // An application that keeps its chat stores the reply, which another run may word otherwise. A short one may be a label.
  const replies = agentTexts(transcript)
    .map((text) => text.trim())
    .filter((text) => text.split(/\s+/).length >= 4 && !told.includes(text.toLowerCase()))
    .flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]);

  rewriteLeaves(expected, ({ change, path, pattern: value }) => {
    // A stamp would be left out of the task, and its unit with it.
    const stamp = isMatcher(value) && value.generated && STAMP.test(path.join()) && own(change.after, path.join());
    if (period && typeof stamp === "number" && isAround(stamp, 0, 0, period)) return fromNow("0s", stamp);
    if (typeof value !== "string" && typeof value !== "number") return value;
    const place = [change.table, ...path].join(".");
    if (typeof value === "string" && replies.some((reply) => value.includes(reply))) {
      notes.add(`${place} holds the agent's reply, so any text passes there.`);
      return { pattern: "\\S" };
    }
    const isSerial = /^\d+$/.test(String(value));
    if (own(own(shapes, change.table)?.references, path[0] ?? "")) return value;
    if (!isSerial && told.includes(String(value).toLowerCase())) return value;
    // A serial number may equal any amount, so only its field's name can say that it is an id.
    const name = plain(path.slice(-2).join(""));
    const owner = minted
      .get(String(value))
      ?.find((one) => one.change !== change && (!isSerial || name.endsWith(`${nounOf(one.change.table)}id`)));
    if (owner) return refTo(expected, owner.change, owner.field);
    if (!period) return value;
    const isOwnNumber = change.op === "insert" && path.length === 1 && namesOwnNumber(change.table, path[0] ?? "");
    const patterns = isOwnNumber && typeof value === "string" ? daysOf(period).map((day) => inAnyYear(value, day)) : [];
    const pattern = patterns.find(Boolean);
    if (pattern) return { pattern };
    return relative(value, period, (note) => notes.add(`${place} ${note}`));
  });
  return { expected, notes: [...notes] };
}

/** As `invoices.number` or `invoices.invoice_no`. `payments.invoice_no` names another row, whose year stays. */
const namesOwnNumber = (table: string, field: string) =>
  !isEffectTable(table) && ["number", "no"].some((end) => [end, nounOf(table) + end].includes(plain(field)));

/** A document's number, such as INV-2027-0001, has another year in it next January. */
function inAnyYear(value: string, today: string): string | undefined {
  const [year, month] = today.split("-");
  // The serial number follows, and is never left open.
  const [, start = "", dated, rest = ""] =
    new RegExp(String.raw`^(\D*)(${year}(?:[-/]?${month})?)([-/]\D*\d+)$`).exec(value) ?? [];
  return dated && !value.includes(today) ? `^${escaped(start)}${anyDigits(dated)}${escaped(rest)}$` : undefined;
}

/** The dates that were today, in UTC and where it ran. A conversation may run over midnight. */
const daysOf = ({ from, to, zone }: Period) =>
  [to, from].flatMap((time) => [time, time + zone * 60_000]).map(TIME_FORMS.date);

const anyDigits = (text: string) => text.replace(/\d+/g, (digits) => `\\d{${digits.length}}`);

const plain = (name: string) => name.toLowerCase().replace(/[^a-z]/g, "");

const nounOf = (table: string) => singular(plain(table.split(".").at(-1) ?? ""));

/** A second run on the same day cannot show that a value holds the date, so that is looked for here. */
function relative(value: string | number, period: Period, note: (text: string) => void): Json {
  const now = offsetOf(value, period);
  if (now !== undefined) return fromNow(now, value);
  if (typeof value === "number") return value;
  if (isAround(value, 0, 0, period)) return { now: "0s" };

  const time = instantOf(value)?.ms;
  if (time === undefined) {
    const today = daysOf(period)
      .flatMap((day) => [day, day.replaceAll("-", "")])
      .find((day) => value.includes(day));
    const anyDay = today && anyDigits(today);
    return today ? { pattern: `^${value.split(today).map(escaped).join(anyDay)}$` } : value;
  }
  if (Math.abs(time - period.to) > NEAR || time % 60_000 !== 0) return value;
  if (value.length > "2026-01-01".length) {
    note(`is expected to be ${value} on any day. If the agent counts it from today, write { now, within } there.`);
    return value;
  }
  const days = `${Math.ceil((time - period.to) / DAY)}d`;
  note(`may be a fixed date or one counted from today, so both pass. Keep the one that you mean.`);
  return { oneOf: [value, { now: days }] };
}

/** Puts what `rewrite` gives in place of each literal and matcher of the effects. */
export function rewriteLeaves(expected: Expected, rewrite: (leaf: Leaf) => Json): void {
  for (const [change, { with: values }] of expected) {
    const walk = (pattern: Json, path: readonly string[]): Json => {
      if (isJsonList(pattern)) return pattern.map((item, at) => walk(item, [...path, String(at)]));
      return isJsonObject(pattern) && !isMatcher(pattern) ? fields(pattern, path) : rewrite({ change, path, pattern });
    };
    const fields = (object: Readonly<Record<string, Json>>, path: readonly string[]) =>
      mapFields(object, (inner, key) => walk(inner, [...path, key]));
    const rewritten = values && fields(values, []);
    // Read again, since `rewrite` may have named it.
    const effect = expected.get(change);
    if (effect && rewritten) expected.set(change, { ...effect, with: rewritten });
  }
}

/** A matcher for that field of a new row, which gets a name if it has none. */
export function refTo(expected: Expected, row: Change, field: string): Json {
  const effect = expected.get(row);
  const as = effect?.as ?? `${row.table.replaceAll(".", "_")} ${[...expected.keys()].indexOf(row) + 1}`;
  if (effect) expected.set(row, { ...effect, as });
  return { ref: `${as}.${field}` };
}
