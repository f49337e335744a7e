// The matcher's shortcuts against a matcher that has none: it tries every way of giving rows to effects.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Comparer } from "../../src/grade/compare.ts";
import { effectsOf } from "../../src/grade/expected.ts";
import { matchChanges } from "../../src/grade/match.ts";

const shapes = {
  nodes: {
    key: ["id"],
    generated: ["id"],
    references: { left: "nodes", right: "nodes", all: "nodes" },
    unordered: ["all"],
    decimals: ["size"],
  },
};

function bruteForce(changes, effects, allow) {
  const canCover = (comparer, [change, ...rest], room) =>
    !change ||
    allow.some(
      (allowed, at) =>
        room[at] > 0 && comparer.covers(allowed, change) && canCover(comparer, rest, room.with(at, room[at] - 1)),
    );
  const holdsWith = (rows) => {
    const comparer = new Comparer(
      shapes,
      allow,
      new Map(effects.map(({ as }, at) => [as, rows[at]]).filter(([as]) => as)),
    );
    if (!effects.every((effect, at) => comparer.matches(effect, rows[at]))) return false;
    const left = changes.filter((change) => !rows.includes(change) && !comparer.isFree(change));
    return canCover(
      comparer,
      left,
      allow.map(({ atMost = 0 }) => atMost),
    );
  };
  const tryFrom = (rows) =>
    rows.length === effects.length
      ? holdsWith(rows)
      : changes.some((row) => !rows.includes(row) && row.op === effects[rows.length].op && tryFrom([...rows, row]));
  return tryFrom([]);
}

// Few values, so that rows look alike and differ only in how they are linked.
const link = fc.option(fc.nat(4), { freq: 3 });
const node = fc.record({
  size: fc.constantFrom("1", "1", "1.0", "2"),
  left: link,
  right: link,
  all: fc.array(fc.nat(4), { maxLength: 2 }),
});
const plainNode = fc.record({ size: fc.constant("1"), left: link, right: fc.constant(null), all: fc.constant([]) });
const slip = fc.tuple(fc.nat(4), fc.constantFrom("left", "right"), link);
const story = fc.record({
  nodes: fc.oneof(...[node, plainNode].map((one) => fc.array(one, { minLength: 1, maxLength: 5 }))),
  ids: fc.shuffledSubarray([1, 2, 3, 4, 5], { minLength: 5 }),
  slips: fc.array(slip, { maxLength: 2 }),
  extra: fc.array(node, { maxLength: 1 }),
  pointer: fc.tuple(link, link),
  loosen: fc.array(fc.tuple(fc.nat(5), fc.constantFrom("size", "left", "right", "all"), fc.nat(3)), { maxLength: 4 }),
  allowed: fc.option(fc.record({ atMost: fc.constantFrom(undefined, 1), byRef: fc.boolean() }), { freq: 2 }),
});

function changesOf(nodes, ids, size, pointer) {
  const idOf = (at) => (at === null ? null : ids[at % size]);
  const inserts = nodes.map(({ size: amount, left, right, all }, at) => {
    const id = at < size ? ids[at] : 9;
    const after = { id, size: amount, left: idOf(left), right: idOf(right), all: all.map(idOf) };
    return { op: "insert", table: "nodes", key: String(id), after };
  });
  const old = { id: 0, left: null };
  const update = { op: "update", table: "nodes", key: "0", before: old, after: { ...old, left: idOf(pointer) } };
  return [...inserts.sort((a, b) => a.key - b.key), ...(pointer === null ? [] : [update])];
}

test("the verdict is that of trying every pairing, and a failure always has a finding", async () => {
  const seen = { true: 0, false: 0 };
  const property = fc.asyncProperty(story, async ({ nodes, ids, slips, extra, pointer, loosen, allowed }) => {
    const effects = effectsOf(changesOf(nodes, [1, 2, 3, 4, 5], nodes.length, pointer[0]), shapes);
    for (const [at, field, how] of loosen) {
      const effect = effects[at % effects.length];
      const was = effect.with[field] ?? null;
      effect.with[field] = [{ any: true }, { not: was }, { oneOf: [was, null] }, { contains: [was].flat()[0] ?? 1 }][
        how
      ];
    }
    const name = effects.find(({ as }) => as)?.as;
    const values = allowed?.byRef && name ? { left: { ref: name } } : { size: "1" };
    const allow = allowed ? [{ op: "insert", table: "nodes", with: values, atMost: allowed.atMost }] : [];
    const done = slips.reduce(
      (all, [at, field, to]) => all.map((one, n) => (n === at ? { ...one, [field]: to } : one)),
      nodes,
    );
    const changes = changesOf(
      [...done, ...(allowed ? extra : [])],
      ids,
      nodes.length,
      pointer[slips.length > 1 ? 1 : 0],
    );

    const holds = bruteForce(changes, effects, allow);
    seen[holds]++;
    expect((await matchChanges(changes, { anyOf: [effects], allow }, shapes)).length === 0).toBe(holds);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(100);
});
