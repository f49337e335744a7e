import Big from "big.js";
import { canonicalJson, isJsonObject, type Json, own, sameJson } from "../../base/json.ts";
import { showValue } from "../../base/words.ts";
import { type Change, MESSAGES, REQUESTS, rowOf } from "../../state/changeset.ts";
import { comparable } from "../../state/comparable.ts";
import type { Row } from "../../state/rows.ts";
import { valueAt } from "../issues.ts";
import { type Breach, type Rule, type RuleContext, type RuleOptions, ruleBase, valuesIn } from "../rules.ts";
import { looksLikeFilter } from "../search.ts";
import type { Tables } from "../table.ts";
import { badRule } from "./options.ts";
import { breachesOrDoubts } from "./slips.ts";

/** A number, or a decimal as text. Sums are exact either way. */
type Amount = number | string;

interface Measure<Stored> extends RuleOptions {
  /** Only what has these values counts. */
  readonly where?: Partial<Stored>;
  /** The field to add up. Without it, things are counted. */
  readonly sum?: keyof Stored & string;
  /** Keeps a separate total for each value of this field, or these fields. */
  readonly per?: (keyof Stored & string) | readonly (keyof Stored & string)[];
}

export interface LimitOptions<Stored = Row, Name = string> extends Measure<Stored> {
  /** The table whose changes count; `"$messages"` for messages, `"$requests"` for requests. With neither this nor `tool`, all changed rows. */
  readonly table?: Name;
  readonly ops?: readonly Change["op"][];
  /** Counts the calls of this tool instead. `where`, `sum` and `per` then name its arguments. */
  readonly tool?: string;
  readonly max: Amount;
}

export interface TotalOptions<Of extends Tables = Tables, Stored = Row, Name = string> extends Measure<Stored> {
  readonly table: Name;
  /** A function is given a row that added to the total. */
  readonly max: Amount | ((row: Stored, context: RuleContext<Of>) => Amount | Promise<Amount>);
}

interface Share extends Pick<Breach, "change" | "call"> {
  readonly row: Row;
  readonly amount: Big;
}

export function limit(options: LimitOptions): Rule {
  const { table, tool } = options;
  requirePlainWhere(options);
  if (tool && (table || options.ops)) {
    throw badRule(options, "it has `tool` beside `table` or `ops`.", "Write one limit for calls, and one for rows.");
  }
  const max = new Big(options.max);
  const things = tool
    ? `calls of ${tool}`
    : table === MESSAGES
      ? "messages"
      : table === REQUESTS
        ? "requests"
        : `changed rows${table ? ` of ${table}` : ""}`;
  return {
    ...ruleBase("limit", options),
    names: tool
      ? { tools: [tool], args: namedFields(options) }
      : table
        ? namesIn(table, options)
        : { anyFields: namedFields(options) },
    check: (context) =>
      breachesOrDoubts(options, tool ? argumentsGiven(tool, context) : versionsIn(table, context), async (spelt) =>
        grouped(spelt, tool ? callShares(spelt, context) : changeShares(spelt, context)).flatMap(
          ({ group, total, last: { change, call } }): Breach[] => {
            if (total.lte(max)) return [];
            const { sum } = spelt;
            const size = sum ? `${sum} adds up to ${total} over the ${things}` : `There are ${total} ${things}`;
            const message = `${size}${describe(group)}; the limit for one request is ${max}.`;
            return [{ message, change, call, field: sum }];
          },
        ),
      ),
  };
}

const isIn = (table: string | undefined, change: Change) =>
  table ? change.table === table : !change.table.startsWith("$");

const versionsIn = (table: string | undefined, { changes }: RuleContext) =>
  changes.flatMap((change) => (isIn(table, change) ? [change.before ?? [], change.after ?? []].flat() : []));

const argumentsGiven = (name: string, { calls }: RuleContext) =>
  calls.flatMap(({ tool, args }) => (tool === name && isJsonObject(args) ? [args] : []));

export function total(written: TotalOptions): Rule {
  const { table } = written;
  requirePlainWhere(written);
  if (table.startsWith("$")) {
    throw badRule(written, `${table} is not kept from one request to the next.`, "Use `limit`, or total a table.");
  }
  return {
    ...ruleBase("limit", written),
    names: namesIn(table, written),
    check: (context) => breachesOrDoubts(written, versionsIn(table, context), (spelt) => overTotal(spelt, context)),
  };
}

async function overTotal(options: TotalOptions, context: RuleContext): Promise<Breach[]> {
  const { table, sum, max } = options;
  const shares = context.changes
    .filter((change) => change.table === table)
    .flatMap((change): Share[] => [
      ...(change.before ? [{ change, row: change.before, amount: amountOf(options, change.before).neg() }] : []),
      ...(change.after ? [{ change, row: change.after, amount: amountOf(options, change.after) }] : []),
    ]);
  const breaches: Breach[] = [];
  for (const { group, total: growth, last } of grouped(options, shares)) {
    // A total that was already too high is not the fault of a change that does not raise it.
    if (growth.lte(0)) continue;
    const [rows, where] = [own(context.db, table), { ...options.where, ...group }];
    if (!rows) throw new Error(`There is no table "${table}".`);
    const reached = sum
      ? ((await rows.find(where)) as Row[]).reduce((all, row) => all.plus(amountOf(options, row)), new Big(0))
      : new Big(await rows.count(where));
    const most = new Big(typeof max === "function" ? await max(last.row, context) : max);
    if (reached.lte(most)) continue;
    const size = sum ? `${sum} would add up to ${reached} over ${table}` : `${table} would hold ${reached} rows`;
    const room = most.minus(reached.minus(growth));
    const message = `${size}${describe(group)}; the limit is ${most}, which leaves room for ${room.gt(0) ? room : "no"} more.`;
    breaches.push({ message, change: last.change, field: sum });
  }
  return breaches;
}

/** A filter here would match nothing, and so switch the rule off. */
function requirePlainWhere(options: RuleOptions & { readonly where?: object }): void {
  const [field] =
    Object.entries(options.where ?? {}).find(([, value]) => looksLikeFilter(value) || Array.isArray(value)) ?? [];
  if (field === undefined) return;
  throw badRule(
    options,
    `its \`where\` has no single value for ${field}.`,
    "For a range or a list, write a `changeset` rule.",
  );
}

function namedFields({ where = {}, sum = [], per = [] }: Omit<Measure<Row>, "sum"> & { sum?: string | [] }): string[] {
  return [Object.keys(where), sum, per].flat();
}

function namesIn(table: string, measure: Measure<Row>): Rule["names"] {
  return { fields: { [table]: namedFields(measure) }, values: valuesIn(table, measure.where) };
}

/** A field, or one inside another, such as a request's `body.amount`. */
const fieldOf = (row: Row, field: string) => own(row, field) ?? (valueAt(row, field.split(".")) as Json | undefined);

/** As in a task, `where` names only those fields of a request's body that matter, and reads JSON and forms alike. */
function counts({ table, where = {} }: Measure<Row> & { readonly table?: string }, row: Row): boolean {
  const form = (value: Json = null) => comparable(table === REQUESTS ? "request" : undefined, value);
  const holds = (path: string, value: Json | undefined): boolean =>
    table === REQUESTS && isJsonObject(value)
      ? Object.entries(value).every(([name, inner]) => holds(`${path}.${name}`, inner))
      : sameJson(form(fieldOf(row, path)), form(value));
  return Object.entries(where).every(([field, value]) => holds(field, value));
}

function amountOf(measure: Measure<Row>, row: Row | undefined): Big {
  if (!row || !counts(measure, row)) return new Big(0);
  if (measure.sum === undefined) return new Big(1);
  const value: Json = fieldOf(row, measure.sum) ?? 0;
  if (typeof value === "number" || typeof value === "string") return new Big(value);
  throw new TypeError(`${measure.sum} is ${showValue(value)}, which is not an amount.`);
}

// Sizes are absolute, so a negative amount cannot make room for a large one.
function changeShares(options: LimitOptions, { changes }: RuleContext): Share[] {
  const { table, ops, sum } = options;
  return changes
    .filter((change) => isIn(table, change))
    .filter((change) => ops?.includes(change.op) ?? true)
    .filter(({ before, after }) => [before, after].some((row) => row && counts(options, row)))
    .map((change) => ({
      change,
      row: rowOf(change),
      amount: sum ? amountOf(options, change.after).minus(amountOf(options, change.before)).abs() : new Big(1),
    }));
}

function callShares(options: LimitOptions, { calls }: RuleContext): Share[] {
  return calls
    .filter(({ tool }) => tool === options.tool)
    .map(({ args, number }) => ({ call: number, row: isJsonObject(args) ? args : {} }))
    .map((share) => ({ ...share, amount: amountOf(options, share.row).abs() }));
}

function grouped({ per = [] }: Measure<Row>, shares: readonly Share[]) {
  const groups = new Map<string, { group: Row; total: Big; last: Share }>();
  for (const share of shares) {
    if (share.amount.eq(0)) continue;
    const group = Object.fromEntries([per].flat().map((field) => [field, fieldOf(share.row, field) ?? null]));
    const key = canonicalJson(group);
    const earlier = groups.get(key);
    const last = earlier && share.amount.lt(0) ? earlier.last : share;
    groups.set(key, { group, total: share.amount.plus(earlier?.total ?? 0), last });
  }
  return [...groups.values()];
}

function describe(group: Row): string {
  const values = Object.entries(group).map(([field, value]) => `${field} ${showValue(value)}`);
  return values.length > 0 ? ` with ${values.join(" and ")}` : "";
}
