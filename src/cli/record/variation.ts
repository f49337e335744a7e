// What differs between two runs is either noise, which no agent could match, or another decision. Only noise is let go:
// a random code, a reading of the clock, free text. An amount, a status or another row never is.

import { type Json, own, sameJson } from "../../base/json.ts";
import { groupBy } from "../../base/maps.ts";
import { escaped, snakeCase } from "../../base/words.ts";
import { SqlError } from "../../db/connection.ts";
import { withSandbox } from "../../episode/prepare.ts";
import { effectsByChange } from "../../grade/expected.ts";
import { fromNow, isAround } from "../../grade/times.ts";
import { scalarsIn } from "../../grade/values.ts";
import { isStatus } from "../../sandbox/sql/decisive.ts";
import { type Change, isEffectTable, MESSAGES } from "../../state/changeset.ts";
import { instantOf, timeOf } from "../../state/instants.ts";
import { DAY, durationOf, type Period } from "../../state/period.ts";
import { asPattern, isMatcher } from "../../task/effect.ts";
import type { Task } from "../../task/task.ts";
import { callsOf } from "../../task/transcript.ts";
import { valueAt } from "../../world/issues.ts";
import { shapesOf } from "../../world/world.ts";
import { type Expected, type Leaf, type Outcome, refTo, rewriteLeaves, toldIn } from "./expectation.ts";

export interface Noise {
  readonly table: string;
  readonly path: readonly string[];
}

const MEASURED = /(^|_)(ms|millis|latency|elapsed|took|tokens|nonce|pid|port)(_|$)/;
const CODE = /(^|_)(code|token|nonce|otp|pin|secret|reference|ref|slug|key|hash|salt|uuid|uid)$/;
const FREE_TEXT =
  /(^|_)(note|comment|description|summary|message|body|text|content|reason|subject|title|memo|detail|reply|answer)s?$/;
const TIME = String.raw`(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.]*(?:Z|[+-]\d\d:?\d\d)?`;
const WORD = String.raw`[^\s/:,;=?&"'{}()[\]]+`;
const PIECES = new RegExp(`(${TIME}|${WORD})`);
const MOST_ROWS_READ = 50_000;

const looksRandom = (text: string) =>
  /^[\w+/=.$#-]+$/.test(text) &&
  (/^\d{9,}$|^0\.\d{9,}$/.test(text) ||
    (text.length >= 6 && /[a-z]/i.test(text) && /\d|[a-z][A-Z].*[a-z][A-Z]/.test(text)));

/** The values that a task starts with. One of those was chosen, however random it looks. */
export function startingValues(task: Task): Promise<ReadonlySet<string>> {
  return withSandbox(task, async ({ rows }) => {
    const values = new Set<string>();
    for (const table of Object.keys(task.world.tables)) {
      // A view may be unreadable, as a materialized one is before its first refresh.
      const count = await Promise.resolve(rows.count(table)).catch((error: unknown) =>
        error instanceof SqlError ? 0 : Promise.reject(error),
      );
      if (count === 0 || count > MOST_ROWS_READ) continue;
      for (const value of scalarsIn(await rows.find(table))) values.add(value);
    }
    return values;
  });
}

/** Loosens `expected`, which was made from `first`, where `second` differs from it by noise. Returns those places. */
export function loosen(
  task: Task,
  expected: Expected,
  first: Outcome,
  second: Outcome,
  known: ReadonlySet<string>,
): Noise[] {
  const shapes = shapesOf(task.world);
  const twins = pairs([...expected.keys()], [...effectsByChange(second.changes, shapes, task).keys()]);
  const told = new Set(toldIn(task).split(PIECES));
  // What a tool or a service gave in both runs was there to be chosen too.
  const [given, again] = [first, second].map(
    ({ transcript }) => new Set(callsOf(transcript).flatMap(({ result }) => scalarsIn(result))),
  );
  const isNew = (value: string) =>
    !known.has(value) && !(given?.has(value) && again?.has(value)) && !told.has(value.toLowerCase());
  const isDrawn = (field: string, ...values: string[]) =>
    values.every(
      (value) =>
        isNew(value) && (looksRandom(value) || (CODE.test(snakeCase(field)) && /^(?=.*[\dA-Z])\S{4,}$/.test(value))),
    );
  const isReference = ({ table }: Change, field = "") => own(own(shapes, table)?.references, field) !== undefined;

  // A value that was drawn for a new row, keys first. Wherever else it stands, it must be that row's.
  const owners = new Map<string, { change: Change; field: string }>();
  for (const keysOnly of [true, false]) {
    for (const [change, twin] of twins) {
      if (change.op !== "insert" || isEffectTable(change.table)) continue;
      for (const field of keysOnly ? (own(shapes, change.table)?.key ?? []) : Object.keys(change.after)) {
        const [a, b] = [own(change.after, field), own(twin.after, field)];
        if (typeof a !== "string" || typeof b !== "string" || a === b || isReference(change, field)) continue;
        if (isDrawn(field, a, b) && !owners.has(`${a}\0${b}`)) owners.set(`${a}\0${b}`, { change, field });
      }
    }
  }

  const noise: Noise[] = [];
  const noisy = ({ change, path }: Leaf, pattern: Json) => {
    noise.push({ table: change.table, path });
    return pattern;
  };
  rewriteLeaves(expected, (leaf) => {
    const { change, path, pattern } = leaf;
    const twin = twins.get(change);
    const [a, b] = [change, twin].map((one) => valueAt(one?.after, path) as Json | undefined);
    if (a == null || b == null || typeof a !== typeof b) return pattern;
    const matcher = isMatcher(pattern) ? pattern : undefined;
    if (matcher && matcher.now === undefined && matcher.pattern === undefined) return pattern;
    if (matcher?.now !== undefined && isAround(b, matcher.now, matcher.within ?? "1m", second.transcript.period))
      return pattern;
    if (matcher?.pattern !== undefined && new RegExp(matcher.pattern).test(String(b))) return pattern;
    if (sameJson(a, b)) return asPattern(a);

    const owner = owners.get(`${a}\0${b}`);
    const field = path.findLast((step) => !/^\d+$/.test(step)) ?? "";
    if (owner && (owner.change !== change || owner.field !== path.join()))
      return refTo(expected, owner.change, owner.field);
    const now = sharedOffset(a, first.transcript.period, b, second.transcript.period);
    if (now !== undefined) return fromNow(now, a);
    if (isReference(change, path[0]) || isStatus(field) || (change.table === MESSAGES && field === "to"))
      return pattern;
    if (typeof a === "number") return MEASURED.test(snakeCase(field)) ? noisy(leaf, { min: 0 }) : pattern;
    if (typeof a !== "string" || typeof b !== "string" || instantOf(a)) return pattern;

    const shared = sharedPattern(a, b, (...pieces) => isDrawn(field, ...pieces));
    if (shared !== undefined) return noisy(leaf, { pattern: shared });
    // Elsewhere, a few words are more likely a label, a name or an address.
    const isFreeText = FREE_TEXT.test(snakeCase(field));
    const isProse = (text: string) =>
      /^[^[{]/.test(text) &&
      (text.match(/\p{L}+/gu)?.length ?? 0) >= (isFreeText ? 2 : 6) &&
      /\s/.test(text) &&
      isNew(text);
    return isProse(a) && isProse(b) ? noisy(leaf, { pattern: "\\S" }) : pattern;
  });
  return noise;
}

/** Each change with the one in another run that is most like it. */
function pairs(changes: readonly Change[], others: readonly Change[]): Map<Change, Change> {
  const identity = ({ op, table, key }: Change) => JSON.stringify([op, table, op === "insert" ? "" : key]);
  const left = groupBy(others, identity);
  const twins = new Map<Change, Change>();
  for (const change of changes) {
    const alike = left.get(identity(change)) ?? [];
    const fields = Object.entries(change.after ?? {});
    // Runs mostly write in the same order, so the search stays near.
    const likeness = alike
      .slice(0, 50)
      .map(({ after }) => fields.filter(([field, value]) => sameJson(value, own(after, field))).length);
    const [twin] = alike.splice(likeness.indexOf(Math.max(...likeness)), 1);
    if (twin) twins.set(change, twin);
  }
  return twins;
}

/** The duration, in whole minutes, by which both times follow the clock of their run. */
function sharedOffset(a: Json, first: Period | undefined, b: Json, second: Period | undefined): string | undefined {
  if (!first || !second) return undefined;
  const time = timeOf(b);
  if (time === undefined || (typeof b === "number" && Math.abs(time - second.to) > 20 * 365 * DAY)) return undefined;
  const moved = timeOf(a) ?? time;
  if (moved === time) return undefined;
  const shifts = [time - second.zone * 60_000, time].map(
    (one) => Math.round((one - (second.from + second.to) / 2) / 60_000) * 60_000,
  );
  return shifts.map(durationOf).find((now) => isAround(a, now, "2s", first) && isAround(b, now, "2s", second));
}

/** A pattern for two texts that differ only in times and random pieces. */
function sharedPattern(a: string, b: string, areDrawn: (...pieces: string[]) => boolean): string | undefined {
  const token = (x: string, y: string, rest: string) => {
    const [prefix = ""] = /^([a-z]{2,}_|[A-Z]{2,}-)+/.exec(x) ?? [];
    return `${y.startsWith(prefix) ? escaped(prefix) : ""}${rest}`;
  };
  if (!a.startsWith("/") && areDrawn(a, b)) return `^${token(a, b, "\\S{4,}")}$`;
  const [these, those] = [a.split(PIECES), b.split(PIECES)];
  if (these.length !== those.length) return undefined;
  const isTime = (piece: string) => new RegExp(`^${TIME}$`).test(piece);
  const parts = these.map((piece, at) => {
    const other = those[at] ?? "";
    if (piece === other) return /^\d{4}-\d\d-\d\d$/.test(piece) ? "[\\d-]{10}" : escaped(piece);
    if (isTime(piece) && isTime(other)) return "[\\dTZ:.+ -]+";
    return areDrawn(piece, other) ? token(piece, other, "[\\w.+$#-]+") : undefined;
  });
  return parts.includes(undefined) ? undefined : `^${parts.join("")}$`;
}

const BOOKKEEPING =
  /(^|[_.])(audits?|logs?|versions|sessions|history|traces?|telemetry|chats?|chat_messages|conversations|transcripts)$/;
const COUNTER = /^(lock_version|row_version|version|etag)$/;

/** The world's `ignore` for what varied, and for tables and counters that look like bookkeeping. */
function ignoreFor(expected: Expected, noise: readonly Noise[]): Record<string, true | string[]> | undefined {
  const counters = [...expected.values()].flatMap(({ op, table, with: values = {} }) =>
    Object.keys(values).flatMap((field) =>
      op === "update" && COUNTER.test(snakeCase(field)) ? { table, path: [field] } : [],
    ),
  );
  const fields = groupBy(
    [...noise, ...counters].filter(({ table }) => !isEffectTable(table)),
    ({ table }) => table,
  );
  const entries = [
    ...[...fields].map(([table, places]) => [
      table,
      [...new Set(places.map(({ path }) => path.map((step) => step.replace(/^\d+$/, "*")).join(".")))],
    ]),
    ...[...expected.keys()].flatMap(({ table }) => (BOOKKEEPING.test(snakeCase(table)) ? [[table, true]] : [])),
  ];
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function noiseNotes(expected: Expected, noise: readonly Noise[]): string[] {
  const places = [...new Set(noise.map(({ table, path }) => [table, ...path].join(".")))];
  const ignore = ignoreFor(expected, noise);
  return [
    ...(places.length > 0
      ? [`These came out otherwise in another run, so only their form is checked: ${places.join(", ")}.`]
      : []),
    ...(ignore ? [`If this is noise in every task, add it to the world: ignore: ${JSON.stringify(ignore)}`] : []),
  ];
}
