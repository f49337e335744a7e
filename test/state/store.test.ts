import fc from "fast-check";
import { expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { callThatWrote } from "../../src/state/changeset.ts";
import { Store } from "../../src/state/store.ts";
import { storeTask } from "../support/store.ts";

const writes = fc.array(fc.tuple(fc.constantFrom("a", "b", "c", "d"), fc.option(fc.integer({ min: 0, max: 2 }))));

function write(steps, store, map) {
  for (const [key, value] of steps) {
    if (value === null) {
      store.delete("t", key);
      map.delete(key);
    } else {
      store.put("t", key, { key, value });
      map.set(key, { key, value });
    }
  }
}

test("a store on a base reads as a copy of it would, and leaves the base alone until it commits", () => {
  const law = fc.property(writes, writes, (first, second) => {
    const [base, before] = [new Store(), new Map()];
    write(first, base, before);
    const [top, after] = [new Store(base), new Map(before)];
    write(second, top, after);

    expect(top.rows("t")).toEqual([...after.values()]);
    expect(top.count("t")).toBe(after.size);
    expect(base.rows("t")).toEqual([...before.values()]);
    const differing = ["a", "b", "c", "d"].filter((key) => before.get(key)?.value !== after.get(key)?.value);
    expect(
      top
        .changes()
        .map(({ key }) => key)
        .sort(),
    ).toEqual(differing);

    top.commit();
    expect(base.rows("t")).toEqual([...after.values()]);
  });
  fc.assert(law, { seed: 1, numRuns: 500 });
});

test("writing and diffing read only the rows that were touched", () => {
  const read = [];
  class Watched extends Store {
    get(table, key) {
      read.push(key);
      return super.get(table, key);
    }
  }
  const base = new Watched();
  for (let n = 0; n < 1000; n++) base.put("t", `${n}`, { n });
  const top = new Store(base);
  top.put("t", "7", { n: -7 });

  expect(top.changes()).toEqual([{ op: "update", table: "t", key: "7", before: { n: 7 }, after: { n: -7 } }]);
  expect(new Set(read)).toEqual(new Set(["7"]));
});

test("a refused call keeps none of its writes, and uses up no id", async () => {
  const sandbox = await openSandbox(storeTask({ expect: [] }));
  expect(await sandbox.call("refund", { order: "O1", amount: 500 }, 1)).toMatchObject({
    outcome: "refused",
    changes: [],
  });
  await sandbox.call("refund", { order: "O1", amount: 5 }, 2);
  expect(await sandbox.changes()).toEqual([
    { op: "insert", table: "refunds", key: "R1", after: { id: "R1", order: "O1", amount: 5 }, call: 2 },
  ]);
});

test("a changeset knows which call wrote each field, and forgets what was undone", async () => {
  const sandbox = await openSandbox(storeTask({ expect: [] }));
  await sandbox.call("update_order", { id: "O1", status: "shipped" }, 1);
  await sandbox.call("update_order", { id: "O1", total: 90 }, 2);
  await sandbox.call("update_order", { id: "O2", total: 1 }, 3);
  await sandbox.call("update_order", { id: "O2", total: 100 }, 4);

  const [change, ...others] = await sandbox.changes();
  expect(others).toEqual([]);
  expect([callThatWrote(change, "status"), callThatWrote(change, "total")]).toEqual([1, 2]);
});
