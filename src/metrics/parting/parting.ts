// Where a failing trial parts from a passing one. Lookups change nothing, and the checker knows which differences in
// the state matter, so the parting is the first step that differs in something that a finding is about.
import { canonicalJson, type Json, own } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { editDistance, shorten } from "../../base/words.ts";
import { type Finding, findingsToBlame } from "../../grade/finding.ts";
import { type Difference, differences } from "../../state/differences.ts";
import type { TableShapes } from "../../world/table.ts";
import type { Step, Trace, Written } from "./trace.ts";

export interface Parting {
  /** The number of the passing trial. */
  readonly pass: number;
  /** The place of the entry in each trial. One that is absent has no such step, and with neither they part at the end. */
  readonly failAt?: number;
  readonly passAt?: number;
  /** Follows "it", and names no row or value, so that failures of other tasks can share it. */
  readonly what: string;
  /** The tool of a call that the failing trial left out. */
  readonly leftOut?: string;
  /** `from` is the passing trial's value. */
  readonly differences: readonly Difference[];
}

export type Objection = Pick<Finding, "kind" | "table" | "field" | "call">;

export function objectionsIn(findings: readonly Finding[]): Objection[] {
  return findingsToBlame(findings).map(({ kind, table, field, call }) => ({
    kind,
    table,
    field,
    call,
  }));
}

const MOST_PASSES = 20;
const MOST_DIFFERENCES = 6;

/** One task's passes, which its failures are set against. */
export class Passes {
  readonly #shapes: TableShapes;
  readonly #byRoute = new Map<string, Trace>();

  constructor(traces: readonly Trace[], shapes: TableShapes) {
    this.#shapes = shapes;
    for (const trace of traces.toSorted((a, b) => a.trial - b.trial)) {
      if (this.#byRoute.size < MOST_PASSES) cached(this.#byRoute, routeOf(trace).join("\0"), () => trace);
    }
  }

  /** With the pass whose calls are most like its own. */
  partingOf(failure: Trace, objections: readonly Objection[]): Parting | undefined {
    const route = routeOf(failure);
    const [nearest] = [...this.#byRoute.values()]
      .map((pass) => ({ pass, distance: editDistance(route, routeOf(pass)) }))
      .sort((a, b) => a.distance - b.distance);
    if (!nearest) return undefined;
    const { pass } = nearest;
    return { pass: pass.trial, differences: [], ...partingBetween(failure, pass, objections, this.#shapes) };
  }
}

const routeOf = ({ steps }: Trace) => steps.map(nameOf);

function nameOf({ tool, written: [row] }: Step): string {
  return tool ?? `${row?.op} ${row?.table}`;
}

type Found = Omit<Parting, "pass" | "differences"> & Partial<Pick<Parting, "differences">>;

function partingBetween(failure: Trace, pass: Trace, objections: readonly Objection[], shapes: TableShapes): Found {
  const ofState = objections.filter(({ kind }) => !/claim|reply|unfinished/.test(kind));
  const inWrites = (about: readonly Objection[]) => {
    const writes = ({ steps }: Trace) => steps.flatMap((step) => writeOf(step, about, shapes));
    return partingInWrites(writes(failure), writes(pass), failure);
  };
  const named = ofState.filter(({ table }) => table !== undefined);
  const written = named.length > 0 ? inWrites(named) : undefined;
  // What a trial that was stopped left undone was not its choice.
  if (written && !(failure.cutShort && written.failAt === undefined)) return written;

  const blamed = failure.steps.find(
    ({ number }) => number !== undefined && ofState.some(({ call }) => call === number),
  );
  if (blamed) return { failAt: blamed.at, what: `made a call to \`${nameOf(blamed)}\` that the checker objects to` };
  const replies = { failAt: failure.quoted ?? failure.lastReply, passAt: pass.lastReply };
  if (failure.quoted !== undefined && ofState.length === 0)
    return { ...replies, what: "said something false or barred" };
  if (failure.cutShort) return { what: `did not finish: ${failure.cutShort}` };
  const anyWrite = ofState.length > 0 || objections.length === 0 ? inWrites([]) : undefined;
  return anyWrite ?? { ...replies, what: "made like changes, and gave another reply" };
}

interface Write {
  readonly step: Step;
  readonly rows: readonly Written[];
  /** Equal for writes that did the same. */
  readonly text: string;
}

const PROSE = /\S+\s+\S+\s+\S+\s+\S/;

/** What a step wrote of all that the objections are about. With none, that is all but free text. */
function writeOf(step: Step, about: readonly Objection[], shapes: TableShapes): Write[] {
  const rows = step.written.flatMap((row): Written[] => {
    const here = about.filter(({ table }) => table === row.table);
    if (about.length > 0 && here.length === 0) return [];
    const wholeRow = about.length === 0 || here.some(({ field }) => field === undefined);
    const counts = ([name, value]: [string, Json]) =>
      here.some(({ field }) => field === name || field?.startsWith(`${name}.`) || field?.startsWith(`${name}[`)) ||
      (wholeRow &&
        !own(shapes, row.table)?.ignore?.includes(name) &&
        !(typeof value === "string" && PROSE.test(value.slice(0, 500))));
    const fields = Object.entries(row.fields).filter(counts);
    return row.op === "update" && fields.length === 0 ? [] : [{ ...row, fields: Object.fromEntries(fields) }];
  });
  return rows.length === 0 ? [] : [{ step, rows, text: rows.map(canonicalJson).sort().join() }];
}

/** The writes that the other trial has no equal of, in whatever order it made them. */
function unmatched(writes: readonly Write[], others: readonly Write[]): Write[] {
  const left = new Map<string, number>();
  for (const { text } of others) left.set(text, (left.get(text) ?? 0) + 1);
  return writes.filter(({ text }) => {
    const equals = left.get(text) ?? 0;
    left.set(text, equals - 1);
    return equals <= 0;
  });
}

function partingInWrites(failing: readonly Write[], passing: readonly Write[], failure: Trace): Found | undefined {
  const [[wrong], missing] = [unmatched(failing, passing), unmatched(passing, failing)];
  const act = (step: Step) => (step.tool === undefined ? `the ${nameOf(step)}` : `a call to \`${step.tool}\``);
  const [first] = missing;
  if (!wrong) {
    if (!first) return undefined;
    const { at: passAt, tool } = first.step;
    const tried = failure.steps.findLast((step) => step.failed && step.tool === tool);
    if (tried) return { failAt: tried.at, passAt, what: `gave up after \`${tool}\` failed` };
    return { passAt, leftOut: tool, what: `left out ${act(first.step)}` };
  }
  const failAt = wrong.step.at;
  const alike = missing.filter(({ step }) => nameOf(step) === nameOf(wrong.step));
  const twin = alike.find(({ rows }) => rows[0]?.key === wrong.rows[0]?.key) ?? alike[0];
  if (twin) {
    const found = differencesOf(twin, wrong).slice(0, MOST_DIFFERENCES);
    const field = shorten(found[0]?.path.replace(/\[\d+\]/g, "[]") ?? "value", 80);
    const what = `made ${act(wrong.step)} with another \`${field}\``;
    return { failAt, passAt: twin.step.at, what, differences: found };
  }
  if (first) return { failAt, passAt: first.step.at, what: `made ${act(wrong.step)} in place of ${act(first.step)}` };
  const again = failing.some(({ text, step }) => text === wrong.text && step.at < failAt);
  return { failAt, what: again ? `repeated ${act(wrong.step)}` : `made ${act(wrong.step)} that the pass did not` };
}

/** The arguments that led to the different rows, or else the rows' own fields. */
function differencesOf(right: Write, wrong: Write): Difference[] {
  const shows = ({ text }: Write, value: Json | undefined) =>
    value !== undefined && text.includes(canonicalJson(value));
  const chosen = differences(right.step.args, wrong.step.args).filter(
    ({ path, from, to }) => path !== "" && (shows(right, from) || shows(wrong, to)),
  );
  const rows = ({ rows }: Write) =>
    Object.fromEntries(rows.map(({ table, key, fields }) => [table, { ...(key && { "(row)": key }), ...fields }]));
  return chosen.length > 0 ? chosen : differences(rows(right), rows(wrong));
}
