// What a solution's times ask of a trial, beyond the effects that were made from them.
import { isJsonList, isJsonObject, type Json, leavesOf, mapFields, own } from "../base/json.ts";
import { groupBy } from "../base/maps.ts";
import type { Change, Changeset } from "../state/changeset.ts";
import { instantOf, STAMP } from "../state/instants.ts";
import { DAY, type Period, TIME_FORMS } from "../state/period.ts";
import { type Effect, type Expectation, isMatcher } from "../task/effect.ts";
import type { Task } from "../task/task.ts";
import type { TableShapes } from "../world/table.ts";
import { Comparer } from "./compare.ts";
import { wrongValue } from "./describe.ts";
import type { Finding } from "./finding.ts";
import { NEAR, readingIn, unitOf } from "./times.ts";

const isDated = (value: Json | undefined, period: Period): value is string | number =>
  typeof value === "number"
    ? readingIn(value, period) !== undefined
    : typeof value === "string" && /\d{4}-\d\d-\d\d/.test(value);

export const holdsTime = (effects: readonly Effect[], period: Period) =>
  effects.some((effect) => leavesOf(effect.with).some(([, value]) => isDated(value, period)));

/** The effects, with the dates and times of another play of the same solution. All else stays as it is. */
export function withTimesOf(other: readonly Effect[], effects: readonly Effect[], period: Period): Effect[] {
  const taken = (value: Json, twin: Json | undefined): Json => {
    if (isJsonList(value)) return isJsonList(twin) ? value.map((item, at) => taken(item, twin[at])) : value;
    if (!isJsonObject(value)) return isDated(value, period) && isDated(twin, period) ? twin : value;
    if (isMatcher(value) || !isJsonObject(twin)) return value;
    return mapFields(value, (inner, key) => taken(inner, own(twin, key)));
  };
  return effects.map((effect, at) => {
    const twin = other[at];
    if (!effect.with || twin?.op !== effect.op || twin.table !== effect.table || twin.key !== effect.key) return effect;
    return { ...effect, with: mapFields(effect.with, (value, field) => taken(value, own(twin.with, field))) };
  });
}

/**
 * The effects for a trial that ran on another day than a solution which cannot be played on that day. Nothing shows
 * whether a date that the task does not give was counted from today, so it may have moved along.
 */
export function withMovedDates(anyOf: Expectation["anyOf"], task: Task, solved: Period, trial: Period) {
  const daysIn = ({ from, to }: Period, zone: number) =>
    [from, to].map((time) => Math.floor((time + zone * 60_000) / DAY));
  const apart = (zone: number) => daysIn(trial, zone).flatMap((day) => daysIn(solved, zone).map((then) => day - then));
  const shifts = [...new Set([0, ...apart(0), ...apart(trial.zone)])];
  if (shifts.length === 1) return anyOf;
  const given = JSON.stringify([task.user, task.given, task.solution?.calls]);
  const moved = (value: Json): Json => {
    const time = typeof value === "string" && value.length === 10 ? instantOf(value)?.ms : undefined;
    if (time === undefined || Math.abs(time - solved.to) > NEAR || given.includes(String(value))) return value;
    return { oneOf: shifts.map((days) => TIME_FORMS.date(time + days * DAY)) };
  };
  return anyOf.map((effects) =>
    effects.map((effect): Effect => (effect.with ? { ...effect, with: mapFields(effect.with, moved) } : effect)),
  );
}

/** A time stamp is free, but not its unit. One finding stands for a field's rows. */
export function stampsInOtherUnit(
  changes: Changeset,
  solution: Changeset,
  shapes: TableShapes,
  allow: readonly Effect[],
): Finding[] {
  const stampsIn = (change: Change) =>
    (change.generated ?? []).flatMap((field) => {
      const value = own(change.after, field);
      if (typeof value !== "number" || !STAMP.test(field)) return [];
      return { change, field, value, place: `${change.table} ${field}`, unit: unitOf(value) };
    });
  const solved = groupBy(solution.flatMap(stampsIn), ({ place }) => place);
  if (solved.size === 0) return [];
  const units = new Map([...solved].map(([place, stamps]) => [place, new Set(stamps.map(({ unit }) => unit))]));
  return changes.flatMap(stampsIn).flatMap(({ change, field, value, place, unit }) => {
    const { ignored, ignore = [], generated = [] } = own(shapes, change.table) ?? {};
    const isFree = ignored || [...ignore, ...generated].includes(field);
    if (isFree || allow.some(({ op, table }) => op === change.op && table === change.table)) return [];
    const [as, another] = units.get(place) ?? [];
    if (!as || another || as === unit) return [];
    units.delete(place);
    const rules = new Comparer(shapes, [], new Map()).rulesFor(change, field);
    return wrongValue(change, { field, expected: { now: "0s", as }, actual: value }, rules);
  });
}
