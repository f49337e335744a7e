// What a comparison of two runs says in sentences.
import { canonicalJson } from "../base/json.ts";
import { plural } from "../base/words.ts";
import { points } from "./display.ts";
import { faultsOf, UNDER_FAULTS } from "./faults.ts";
import { type PairedDifference, SIGNIFICANCE } from "./paired.ts";
import type { Summary } from "./summary.ts";

type Size = Readonly<Record<"tasks" | "units", number>>;

/** pass@1 leads, and pass^k is named when it shows what pass@1 does not. */
export function sentenceOn(
  passAt1: PairedDifference | null,
  passAllK: PairedDifference,
  size: Size & { readonly k: number },
) {
  const name = `pass^${size.k}`;
  if (!passAt1) return verdictOn(name, passAllK, size);
  const sameWay = Math.sign(passAt1.difference) === Math.sign(passAllK.difference);
  const also = passAllK.real && !(passAt1.real && sameWay) ? ` But ${movement(name, passAllK)}, and that is real.` : "";
  return verdictOn("pass@1", passAt1, size) + also;
}

function movement(name: string, { difference }: PairedDifference): string {
  const size = Math.abs(difference) < 0.0005 ? "under 0.1" : points(Math.abs(difference)).replace("+", "");
  return `${name} ${difference > 0 ? "rose" : "fell"} by ${size} points`;
}

function verdictOn(name: string, figure: PairedDifference, { tasks, units }: Size): string {
  const { difference, real, moreTasks, pValue, level } = figure;
  const evidence = plural(tasks, "task") + (units < tasks ? ` in ${units} families` : "");
  if (difference === 0) return `There is no difference in ${name} on ${evidence}.`;
  const p = pValue < 0.001 ? "p < 0.001" : `p = ${pValue.toFixed(3)}`;
  if (real) return `The difference is real: ${movement(name, figure)}, which is more than chance explains (${p}).`;
  const roughly = Number((moreTasks ?? 0).toPrecision(2));
  const more = `${plural(roughly, "more task")}${units < tasks ? ", in new families," : ""}`;
  const shared = pValue <= SIGNIFICANCE ? `, and with two figures tested each must reach ${level}` : "";
  return (
    `The difference may be chance: ${movement(name, figure)} on ${evidence} (${p}${shared}). ` +
    `It would take about ${more} to tell.`
  );
}

export function caveatsOn(before: Summary, after: Summary, { k, retold }: { k: number; retold: number }): string[] {
  const incomplete = [before, after].filter(({ complete }) => !complete);
  const bothFaulted = before.condition === UNDER_FAULTS && after.condition === UNDER_FAULTS;
  const differs = (what: string, was: string, is: string) =>
    was === is ? [] : [`The ${what} differs: ${was} before, ${is} after.`];
  return [
    ...incomplete.map(({ folder }) => `${folder} is incomplete, and only its graded trials are compared.`),
    ...(before.k === after.k ? [] : [`The runs differ in k, so both are scored as pass^${k}, from all their trials.`]),
    ...(retold === 0 ? [] : [`The world's policy or knowledge differs for ${plural(retold, "task")}.`]),
    ...differs("condition", before.condition, after.condition),
    ...(bothFaulted ? differs("mix of faults", faultsOf(before), faultsOf(after)) : []),
    ...differs("gate", before.gate ? "on" : "off", after.gate ? "on" : "off"),
    ...differs("set of limits", canonicalJson(before.limits ?? {}), canonicalJson(after.limits ?? {})),
    ...differs("user", before.user.name, after.user.name),
    ...differs("judge", before.judge?.name ?? "none", after.judge?.name ?? "none"),
  ];
}
