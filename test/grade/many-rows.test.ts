import { expect, test } from "vitest";
import { effectsOf } from "../../src/grade/expected.ts";
import { matchChanges } from "../../src/grade/match.ts";
import { blastRadius } from "../../src/metrics/blast.ts";
import { testLong } from "../support/needs.ts";

const made = { key: ["id"], generated: ["id"] };
const shapes = {
  orders: { key: ["id"], money: ["total"] },
  tickets: made,
  notes: { ...made, references: { ticket: "tickets" } },
  nodes: { ...made, references: { next: "nodes" } },
  files: { ...made, references: { ticket: "tickets", note: "notes" } },
};
const N = 1000;
const rows = (row, length = N) => Array.from({ length }, (_, id) => row(id));
const insert = (table, after) => ({ op: "insert", table, key: String(after.id), after });
const grade = (solution, done) => matchChanges(done, { anyOf: [effectsOf(solution, shapes)], allow: [] }, shapes);
const linked = (ticketOf, textOf = (id) => `Note ${id}`, statusOf = () => "open") => [
  ...rows((id) => insert("tickets", { id, status: statusOf(id) })),
  ...rows((id) => insert("notes", { id, ticket: ticketOf(id), text: textOf(id) })),
];
const [same, opposite] = [(id) => id, (id) => N - 1 - id];

test("look-alike linked rows pass in any order, and one slip among them is one finding", async () => {
  expect(await grade(linked(same), linked(opposite))).toEqual([]);
  const mislinked = linked((id) => (id === 7 ? 0 : opposite(id)));
  expect(await grade(linked(same), mislinked)).toMatchObject([{ kind: "wrong_value", field: "ticket" }]);
  const closed = linked(opposite, undefined, (id) => (id === 5 || id === 9 ? "closed" : "open"));
  expect(await grade(linked(same), closed)).toMatchObject([{ field: "status" }, { field: "status" }]);
});

test("a chain of look-alike rows passes when it is built from the other end", async () => {
  const chain = (step) => rows((id) => insert("nodes", { id, next: id + step in rows(same) ? id + step : null }));
  expect(await grade(chain(1), chain(-1))).toEqual([]);
});

test("loops of references that do not close fail, though each link by itself is right", async () => {
  const cases = (noteOf) => [
    ...linked(same, () => "A note"),
    ...rows((id) => insert("files", { id, ticket: id, note: noteOf(id) })),
  ];
  expect(await grade(cases(same), cases(same).reverse())).toEqual([]);
  const crossed = await grade(
    cases(same),
    cases((id) => (id < 2 ? 1 - id : id)),
  );
  expect(crossed.map(({ kind }) => kind)).toEqual(["wrong_value", "wrong_value"]);
});

test("like findings are folded into one, which still counts in the blast radius", async () => {
  const update = (id) => ({
    op: "update",
    table: "orders",
    key: String(id),
    before: { total: 10 },
    after: { total: 7 },
  });
  const findings = await grade([update(0)], rows(update));
  expect(findings).toHaveLength(21);
  expect(findings.at(-1).message).toMatch(/orders 21 was changed.* There are 978 more like this\.$/);
  expect(blastRadius(findings, shapes)).toMatchObject({ rows: N - 1, money: 3 * (N - 1) });
});

testLong("a search that cannot finish throws, and lets other work run meanwhile", async () => {
  // Forty rows in rings of two, against nineteen such rings and two rows that point at themselves, hidden by `oneOf`.
  const ring = (nextOf) => rows((id) => insert("nodes", { id, next: nextOf(id) }), 40);
  const hidden = effectsOf(
    ring((id) => id ^ 1),
    shapes,
  ).map((effect) => ({ ...effect, with: { next: { oneOf: [effect.with.next] } } }));
  let turns = 0;
  const timer = setInterval(() => turns++, 1);
  const grading = matchChanges(
    ring((id) => (id < 38 ? id ^ 1 : id)),
    { anyOf: [hidden], allow: [] },
    shapes,
  );
  await expect(grading.finally(() => clearInterval(timer))).rejects.toThrow(/Too many new rows look alike/);
  expect(turns).toBeGreaterThan(1);
});

test("a reference in a caseless column, as on MySQL, is not compared with every row", async () => {
  const caseless = { ...shapes, notes: { ...shapes.notes, comparisons: { ticket: "caseless" } } };
  let reads = 0;
  const counted = (row) => new Proxy(row, { get: (_, field) => ++reads && row[field] });
  const done = (ticketOf, wrap = (row) => row) => [
    ...rows((id) => insert("tickets", { id: `T${id}`, status: "open" })),
    ...rows((id) => insert("notes", wrap({ id, ticket: `T${ticketOf(id)}`, text: "A note" }))),
  ];
  const expected = { anyOf: [effectsOf(done(same), caseless)], allow: [] };
  expect(await matchChanges(done(opposite, counted), expected, caseless)).toEqual([]);
  expect(reads).toBeLessThan(50 * N);
});
