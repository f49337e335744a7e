import { type Json, own, sameJson } from "../../base/json.ts";
import { groupBy } from "../../base/maps.ts";
import { slipOf, suggest } from "../../base/words.ts";
import type { Change } from "../../state/changeset.ts";
import type { Row } from "../../state/rows.ts";
import {
  type Answer,
  type Breach,
  objection,
  type RowContext,
  type Rule,
  type RuleContext,
  type RuleOptions,
  rowContext,
  ruleBase,
} from "../rules.ts";
import type { Tables } from "../table.ts";
import { badRule } from "./options.ts";

export interface StatesOptions<
  Of extends Tables = Tables,
  Stored = Row,
  Name = string,
  Field = string,
  State extends string = string,
> extends RuleOptions {
  readonly table: Name;
  readonly field: Field;
  /** The states that a new row may have. Without it, any. */
  readonly initial?: readonly State[];
  /** Where each state may lead. A state that is left out is final. Without it, every move is open. */
  readonly moves?: { readonly [From in State]?: readonly State[] };
  /** What must hold for a row to enter a state. A guard sees the row and the tables as the agent left them. */
  readonly guards?: { readonly [To in State]?: (row: Stored, context: RowContext<Of, Stored>) => Answer };
}

export function states(options: StatesOptions): Rule {
  const { table, field, initial = [], moves, guards = {} } = options;
  const listed = [...new Set([...initial, ...Object.entries(moves ?? {}).flatMap(([from, to = []]) => [from, ...to])])];
  const stray = moves && Object.keys(guards).find((state) => !listed.includes(state));
  if (stray !== undefined) {
    throw badRule(options, `it guards the state "${stray}", which its moves do not name.`, suggest(stray, listed));
  }
  const values = [...listed, ...Object.keys(guards)].map((state) => ({ table, field, spellings: valuesOf(state) }));
  return {
    ...ruleBase("states", options),
    names: { fields: { [table]: [field] }, values },
    async check(context) {
      const breaches: Breach[] = [];
      if (!context.changes.some((change) => change.table === table)) return breaches;
      const writes = context.calls.flatMap((call) => call.changes).filter((step) => step.table === table);
      const writesByKey = groupBy(writes, ({ key }) => key);
      for (const change of context.changes) {
        if (change.table !== options.table) continue;
        const message = await wrongMove(options, change, writesByKey.get(change.key) ?? [], context);
        if (message) breaches.push({ message, change, field: options.field });
        else breaches.push(...(await doubtfulGuard(options, change, context)));
      }
      return breaches;
    },
  };
}

/** With no moves to hold it to, a misspelt guard would never be asked. */
async function doubtfulGuard(options: StatesOptions, change: Change, context: RuleContext): Promise<Breach[]> {
  const { table, field, initial, moves, guards = {} } = options;
  const near = own(change.after, field);
  if (moves || typeof near !== "string" || own(guards, near) || initial?.includes(near)) return [];
  const name = slipOf(near, Object.keys(guards));
  if (name === undefined) return [];
  const asIfMeant = { ...options, guards: { [near]: own(guards, name) } };
  const message = await wrongMove(asIfMeant, change, [], context).catch(() => undefined);
  return message ? [{ message, change, field, slips: [{ name, near, column: { table, field } }] }] : [];
}

function valuesOf(state: string): Json[] {
  return /^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?)$/.test(state) ? [state, JSON.parse(state)] : [state];
}

async function wrongMove(options: StatesOptions, change: Change, writes: readonly Change[], context: RuleContext) {
  const { table, field, initial, moves, guards } = options;
  const { before, after, key } = change;
  if (!after || (before && sameJson(before[field], after[field]))) return undefined;

  const stateOf = (row: Row) => String(row[field] ?? null);
  const open = (from: string | undefined) => (from === undefined ? initial : moves && (own(moves, from) ?? []));
  const allowed = (from: string | undefined, to: string) => from === to || (open(from)?.includes(to) ?? true);
  const [from, to] = [before && stateOf(before), stateOf(after)];

  // Only the net move is kept, so a slip that was fixed does not count. A longer way counts if each step was taken.
  const steps = writes.flatMap((step) => (step.after ? stateOf(step.after) : []));
  const way = allowed(from, to) ? [to] : wayThrough(from, [...steps, to], allowed);
  if (!way) {
    const choices = open(from) ?? [];
    const instead = choices.length > 0 ? `It may be ${choices.map((state) => `"${state}"`).join(" or ")}.` : "";
    return from === undefined
      ? `${table} ${key} cannot start with ${field} "${to}". ${instead}`.trim()
      : `${table} ${key} cannot go from ${field} "${from}" to "${to}". ${instead || `"${from}" is final.`}`;
  }
  for (const state of way) {
    const guard = own(guards, state);
    const reason = guard && (await objection(guard(after, rowContext(context, change)), "Its guard does not hold."));
    if (reason) return `${table} ${key} cannot have ${field} "${state}". ${reason}`;
  }
  return undefined;
}

/** The shortest allowed way from `from` to the last of `steps` that uses only those steps, in their order. */
function wayThrough(
  from: string | undefined,
  steps: readonly string[],
  allowed: (from: string | undefined, to: string) => boolean,
): readonly string[] | undefined {
  const ways = new Map<string | undefined, readonly string[]>([[from, []]]);
  for (const step of steps) {
    for (const [state, way] of [...ways]) {
      const known = ways.get(step);
      if (allowed(state, step) && (!known || way.length + 1 < known.length)) ways.set(step, [...way, step]);
    }
  }
  return ways.get(steps.at(-1));
}
