import { isJsonObject, type Json, own } from "../base/json.ts";
import { groupBy } from "../base/maps.ts";
import type { TableShapes } from "../world/table.ts";
import type { Finding } from "./finding.ts";

const MOST_ALIKE = 20;

/** Keeps the first few findings of each sort, and folds the others into one. A reviewer is shown every one. */
export function groupFindings(findings: readonly Finding[], shapes: TableShapes): Finding[] {
  const sorts = groupBy(findings, (finding) => {
    const { kind, op, table, field, rule, actual, review } = finding;
    const changed = op === "update" && field === undefined && isJsonObject(actual) && Object.keys(actual);
    return review ? finding : JSON.stringify([kind, op, table, field, rule, changed]);
  });
  const folded = new Map<Finding, Finding[]>();
  for (const alike of sorts.values()) {
    const rest = alike.length > MOST_ALIKE + 1 ? alike.slice(MOST_ALIKE) : [];
    for (const [at, finding] of rest.entries()) folded.set(finding, at > 0 ? [] : [standingFor(finding, rest, shapes)]);
  }
  return findings.flatMap((finding) => folded.get(finding) ?? finding);
}

function standingFor(first: Finding, all: readonly Finding[], shapes: TableShapes): Finding {
  const others = all.slice(1);
  const fields = own(shapes, first.table ?? "")?.money ?? [];
  const money = others.flatMap((other) => fields.map((field) => moneyAtStake(other, field))).reduce((a, b) => a + b, 0);
  return {
    ...first,
    message: `${first.message} There are ${others.length.toLocaleString("en-US")} more like this.`,
    more: { count: others.length, keys: others.flatMap(({ key }) => key ?? []), money },
  };
}

/** How far a money field, or a path in one, is from right. A missing row has written nothing, and a rule names no right amount. */
export function moneyAtStake(finding: Finding, field: string): number {
  if (finding.kind !== "wrong_value" && finding.kind !== "extra_effect") return 0;
  const named = finding.field === undefined ? "" : `${finding.field}.`;
  if (!`${field}.`.startsWith(named)) return 0;
  const steps = field.slice(named.length).split(".").filter(Boolean);
  const inner = (value: Json | undefined, step: string) => (isJsonObject(value) ? own(value, step) : undefined);
  const amountIn = (side: Json | undefined) => amount(steps.reduce(inner, side));
  return Math.abs(amountIn(finding.actual) - amountIn(finding.expected));
}

/** A matcher names no one amount, so against it the whole of the actual amount is at stake. */
function amount(value: Json | undefined): number {
  const number = typeof value === "number" || typeof value === "string" ? Number(value) : 0;
  return Number.isFinite(number) ? number : 0;
}
