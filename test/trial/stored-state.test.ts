import { expect, test } from "vitest";
import { stateAfter } from "../../src/episode/stored-state.ts";

const startingFrom = (rows) => ({ find: async () => rows });

test("stored changes are laid over equal rows of a table with no key one at a time", async () => {
  const [a, b, c] = [{ tag: "a" }, { tag: "b" }, { tag: "c" }];
  const changes = [{ before: a }, { before: a, after: c }, { after: b }].map((change) => ({ table: "t", ...change }));
  expect(await stateAfter(startingFrom([a, b, a, a]), changes, { t: { key: [] } }).find("t")).toEqual([b, c, a, b]);
});

test("the state after a bulk update takes one look at each starting row's key", async () => {
  let looks = 0;
  const rows = Array.from({ length: 100 }, (_, id) => ({
    get id() {
      looks++;
      return id;
    },
  }));
  const changes = rows.map((_, id) => ({ table: "t", before: { id }, after: { id, done: true } })).reverse();
  const found = await stateAfter(startingFrom(rows), changes, { t: { key: ["id"] } }).find("t");
  expect([found, looks]).toEqual([rows.map((_, id) => ({ id, done: true })), 100]);
});
