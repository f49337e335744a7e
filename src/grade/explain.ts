// Names what is wrong with a changeset that is known to fail. Any pairing would be true; the aim is the nearest one.
import { cached } from "../base/maps.ts";
import { pause } from "../base/pause.ts";
import type { Change } from "../state/changeset.ts";
import { pickFields } from "../state/rows.ts";
import type { Effect } from "../task/effect.ts";
import type { Alternative } from "./alternative.ts";
import { pairUp } from "./assign.ts";
import { type Domain, filterInSlices, patternOf } from "./candidates.ts";
import type { Comparer } from "./compare.ts";
import { extraEffect, missingEffect, namedParts, wrongValue } from "./describe.ts";
import type { Finding } from "./finding.ts";

type Pairs = Map<Effect, Change>;

const MOST_SWAPS = 300;
const MOST_ROWS_TO_SWAP = 100;
/** How many rows that share a value with an effect are tried as its wrong version. */
const SHORTLIST = 12;

export async function explain(alternative: Alternative): Promise<Finding[]> {
  const { named, index } = alternative;
  let bound = named.length > 0 ? await likelyRows(alternative) : new Map<Effect, Change>();
  let findings = await findingsWith(alternative, bound);
  if (index.changes.length > MOST_ROWS_TO_SWAP) return findings;

  // Look-alike rows may still be paired crosswise, which would blame the rows that point at them.
  const swaps = named.flatMap((effect) => index.rowsOf(effect).map((row) => ({ effect, row })));
  for (let tries = 0, sinceBetter = 0; tries < MOST_SWAPS && sinceBetter++ < swaps.length; tries++) {
    const swap = swaps[tries % swaps.length];
    if (!swap || findings.length <= 1) break;
    const other = swapped(bound, swap.effect, swap.row);
    const otherFindings = await findingsWith(alternative, other);
    if (costOf(otherFindings) < costOf(findings)) [bound, findings, sinceBetter] = [other, otherFindings, 0];
  }
  return findings;
}

/** A wrong value says more than a missing row beside an extra one, so it counts for less. */
export function costOf(findings: readonly Finding[]): number {
  return findings.reduce((sum, { kind }) => sum + (kind === "wrong_value" ? 2 : 3), 0);
}

/** The rows that the names most likely stand for. A row with a wrong value is still known by its links. */
async function likelyRows(alternative: Alternative): Promise<Pairs> {
  const { effects, named, index, links } = alternative;
  const comparer = alternative.comparer();
  const wrongFields = new Map<string, Set<string>>();
  for (const [effect, row] of await nearestPairs(alternative, comparer)) {
    for (const { field } of effect.as === undefined ? [] : comparer.differences(effect, row)) {
      cached(wrongFields, patternOf(effect, comparer), () => new Set()).add(field);
    }
  }
  const domains = await alternative.domains(comparer);
  const loosened = new Map<string, Domain | undefined>();
  for (const effect of wrongFields.size > 0 ? named : []) {
    const pattern = patternOf(effect, comparer);
    const wrong = wrongFields.get(pattern);
    if (wrong && !loosened.has(pattern)) {
      const right = Object.keys(effect.with ?? {}).filter((field) => !wrong.has(field));
      const loose = { ...effect, with: pickFields(effect.with ?? {}, right), exact: false };
      loosened.set(pattern, (await index.domains([loose], comparer)).get(loose));
    }
    const domain = loosened.get(pattern);
    if (domain) domains.set(effect, domain);
  }
  await links.narrow(domains, true);
  const guess = await links.guess(
    domains,
    pairUp(effects, (effect) => domains.get(effect)?.rows ?? []),
  );
  const pairs = await nearestPairs(
    alternative,
    alternative.comparer((effect) => guess.get(effect)),
  );
  const isNamed = new Set(named);
  return new Map([...pairs].filter(([effect]) => isNamed.has(effect)));
}

async function findingsWith(alternative: Alternative, bound: Pairs): Promise<Finding[]> {
  const comparer = alternative.comparer((effect) => bound.get(effect));
  const pairs = await nearestPairs(alternative, comparer);
  const findings: Finding[] = [];
  for (const effect of alternative.effects) {
    const change = pairs.get(effect);
    if (!change) findings.push(missingEffect(effect));
    else {
      for (const difference of comparer.differences(effect, change)) {
        const rules = comparer.rulesFor(change, difference.field);
        for (const part of namedParts(difference, rules)) findings.push(wrongValue(change, part, rules));
      }
    }
    await pause();
  }
  for (const change of await alternative.uncovered(comparer, new Set(pairs.values()))) {
    findings.push(extraEffect(change, comparer.unexcusedFields(change)));
    await pause();
  }
  return findings;
}

/** Names keep their rows. Then come exact pairs, and then the rest by fewest differing fields. */
async function nearestPairs(alternative: Alternative, comparer: Comparer): Promise<Pairs> {
  const { effects, index } = alternative;
  const pairs: Pairs = new Map();
  const taken = new Set<Change>();
  const pair = (effect: Effect, row: Change | undefined) => row && pairs.set(effect, row) && taken.add(row);
  const open = () => effects.filter((effect) => !pairs.has(effect));
  for (const effect of effects) pair(effect, comparer.boundTo(effect));

  // Changes that nothing else would cover get their pick first.
  const free = new Set(await filterInSlices(index.changes, (change) => comparer.isFree(change)));
  const lists = new Map<readonly Change[], Change[]>();
  const untaken = (rows: readonly Change[] = []) =>
    cached(lists, rows, () => rows.filter((row) => !taken.has(row)).sort((a, b) => +free.has(a) - +free.has(b)));
  const domains = await alternative.domains(comparer, open());
  for (const [effect, row] of pairUp(open(), (effect) => untaken(domains.get(effect)?.rows))) pair(effect, row);

  // Reversed, so that rows are cheap to drop once they are taken.
  const queues = new Map<readonly Change[], Change[]>();
  function* shortlist(rows: readonly Change[]) {
    const queue = cached(queues, rows, () => untaken(rows).toReversed());
    for (let at = queue.length - 1, given = 0; at >= 0 && given < SHORTLIST; at--) {
      const row = queue[at];
      if (!row || taken.has(row) || (free.has(row) && row.op !== "insert")) queue.splice(at, 1);
      else if (++given) yield row;
    }
  }
  const nearest = (effect: Effect) => {
    const fields = effect.key === undefined ? Object.keys(effect.with ?? {}) : [];
    const sharing = [...fields.map((field) => [field]), []]
      .map((field) => index.lookUp({ ...effect, with: pickFields(effect.with ?? {}, field) }, comparer))
      .sort((a, b) => a.length - b.length);
    let best: { row: Change; distance: number } | undefined;
    for (const rows of new Set(sharing)) {
      for (const row of shortlist(rows)) {
        const distance = comparer.concerns(effect, row) ? comparer.differences(effect, row).length : Infinity;
        // A new row that agrees in none of several fields is another row, not this one gone wrong.
        if (row.op === "insert" && fields.length > 1 && distance >= fields.length) continue;
        if (distance < (best?.distance ?? Infinity)) best = { row, distance };
        if (distance <= 1) return best;
      }
    }
    return best;
  };
  for (const most of [1, 2, Infinity]) {
    for (const effect of taken.size < index.changes.length ? open() : []) {
      const best = nearest(effect);
      if (best && best.distance <= most) pair(effect, best.row);
      await pause();
    }
  }
  return pairs;
}

/** Binds a name to a row. The name that held that row, if any, takes this name's old one. */
function swapped(bound: Pairs, effect: Effect, row: Change): Pairs {
  const old = bound.get(effect);
  const others = [...bound].flatMap(([name, held]) => {
    const next = held === row ? old : held;
    return next ? [[name, next] as const] : [];
  });
  return new Map(others).set(effect, row);
}
