import { expect, test } from "vitest";
import { expectationOf } from "../../src/cli/record/expectation.ts";
import { defineWorld, table, z } from "../../src/index.ts";
import { bareTask } from "../support/tasks.ts";

const NEW_YEAR = Date.parse("2031-01-01T00:00:00Z");
const world = defineWorld({ name: "shop", tables: { invoices: table({ row: z.looseObject({ id: z.number() }) }) } });

/** What is expected of a row that was written in a conversation which ran over midnight. */
function recorded(row, generated) {
  const changes = [{ op: "insert", table: "invoices", key: "1", after: { id: 1, ...row }, generated }];
  const transcript = { entries: [], period: { from: NEW_YEAR - 5000, to: NEW_YEAR + 5000, zone: 0 } };
  return [...expectationOf(bareTask(world), { changes, transcript }).expected.values()][0].with;
}

test.each([
  ["2030", "20301231"],
  ["2031", "20310101"],
])("the year %s and the day %s are left open, on either side of midnight", (year, day) => {
  expect(recorded({ number: `INV-${year}-7`, note: `CN-${day}-1` })).toMatchObject({
    number: { pattern: "^INV-\\d{4}-7$" },
    note: { pattern: "^CN-\\d{8}-1$" },
  });
});

test.each([
  ["seconds", NEW_YEAR / 1000],
  ["milliseconds", NEW_YEAR],
])("a recorded time keeps its unit, %s", (as, time) => {
  expect(recorded({ created_at: time, sent: time + 1 }, ["created_at"])).toMatchObject({
    created_at: { now: "0s", as },
    sent: { now: "0s", as },
  });
});
