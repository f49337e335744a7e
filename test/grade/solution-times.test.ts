import { describe, expect, onTestFinished, test, vi } from "vitest";
import { gradeState } from "../../src/episode/grade-state.ts";
import { prepareTask } from "../../src/episode/prepare.ts";
import { matchChanges } from "../../src/grade/match.ts";
import { defineWorld, table, tool, z } from "../../src/index.ts";
import { periodOf } from "../../src/state/period.ts";
import { testSuite } from "../../src/testing/index.ts";
import { shapesOf } from "../../src/world/world.ts";
import { onSqlite } from "../sandbox/sql-support.ts";

const DAY = 86_400_000;
const FIXED = "2031-06-04T09:00:00Z";

function lend(due) {
  const run = async (_, { db }) => {
    await db.loans.update("L-1", { due: due() });
    vi.setSystemTime(Date.now() + 1000);
  };
  const suite = testSuite(
    defineWorld({
      name: "library",
      tables: { loans: table({ row: z.object({ id: z.string(), due: z.string().nullable() }) }) },
      seed: { loans: [{ id: "L-1", due: null }] },
      tools: { lend: tool({ description: "Lend.", input: z.object({}), run }) },
    }),
  );
  onTestFinished(() => suite.close());
  const task = {
    id: "lend",
    user: { says: "Lend it. I am away from 2031-02-20." },
    solution: [{ tool: "lend", args: {} }],
  };
  const agent = async ({ call }) => {
    vi.setSystemTime(Date.now() + 600_000);
    await call("lend", {});
    return { text: "Well.", done: true };
  };
  return suite.assertPasses(task, { agent, k: 2, concurrency: 1 });
}

test.each([
  ["counts from the clock", () => `${new Date(Date.now() + 30 * DAY).toISOString().slice(0, 19)}Z`],
  ["is fixed", () => FIXED],
])("a solution that runs on the full minute is met later, if its time %s", async (_, due) => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse(FIXED) - 30 * DAY + 200 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await lend(due)).toHaveLength(2);
});

describe("a time that is written with SQL", () => {
  const SCHEMA = `create table loans (id integer primary key, status text, due integer, day text, updated_at integer);
    create table notes (id integer primary key, text text, created_at integer);
    insert into loans (id, status) values (1, 'out');`;
  const [SECONDS, MS] = ["unixepoch()", "(unixepoch() * 1000)"];
  const note = (time) => `insert into notes (text, created_at) values ('Late.', ${time})`;
  const save = (time) => `update loans set status = 'late', updated_at = ${time}`;
  const extend = (time) => `update loans set due = ${time}`;

  /** The findings against an agent that runs `sql`, some days after the solution did. */
  async function findings(task, sql, { world, days = 0 } = {}) {
    const started = Date.now();
    const trial = await onSqlite.start(SCHEMA, { task, world });
    const prepared = await prepareTask(trial.task);
    await trial.agent.exec(sql);
    const period = { from: started + days * DAY, to: Date.now() + days * DAY, zone: 0 };
    return (await gradeState(prepared, await trial.changes(), trial.rows, period)).findings.map(
      ({ message }) => message,
    );
  }
  const solvedBy = (sql, more) => ({ solution: [{ sql }], ...more });

  test.each([
    ["created_at", note],
    ["updated_at", save],
    ["due", extend],
  ])("must count the solution's unit in %s", async (field, write) => {
    const wrong = (unit) => [expect.stringMatching(new RegExp(`${field} is \\d+, should .*in ${unit}`))];
    expect(await findings(solvedBy(write(SECONDS)), write(MS))).toEqual(wrong("seconds"));
    expect(await findings(solvedBy(write(MS)), write(SECONDS))).toEqual(wrong("milliseconds"));
    expect(await findings(solvedBy(write(MS)), write(MS))).toEqual([]);
    expect(await findings(solvedBy(write(SECONDS)), write(SECONDS))).toEqual([]);
  });

  test.each([
    ["the world ignores the field", {}, { ignore: { notes: ["created_at"] } }],
    ["the task allows the row", { allow: [{ insert: "notes" }] }],
    ["`expect` leaves it open", { expect: [{ insert: "notes" }] }],
  ])("may count either unit if %s", async (_, more, world) => {
    expect(await findings(solvedBy(note(SECONDS), more), note(MS), { world })).toEqual([]);
  });

  test("counts the unit that `as` names", async () => {
    const task = { expect: [{ insert: "notes", with: { created_at: { now: "0s", as: "seconds" } } }] };
    expect(await findings(task, note(SECONDS))).toEqual([]);
    expect(await findings(task, note(MS))).toEqual([expect.stringContaining("should be now in seconds")]);
  });

  test("follows the clock in seconds too", async () => {
    expect(await findings(solvedBy(extend(SECONDS)), extend(`${SECONDS} + 86400`), { days: 1 })).toEqual([]);
  });
});

describe("a date that the solution counts from today", () => {
  const MIDNIGHT = Date.parse("2031-01-31T00:00:00Z");
  const inDays = (days) => new Date(Date.now() + days * DAY).toISOString().slice(0, 10);
  function startAt(now) {
    vi.useFakeTimers({ toFake: ["Date"], now });
    onTestFinished(() => void vi.useRealTimers());
  }

  test("is met after midnight", async () => {
    startAt(MIDNIGHT - 30_000);
    expect(await lend(() => inDays(14))).toHaveLength(2);
  });

  test.each([
    ["on the same day", MIDNIGHT + 30_000, () => inDays(14), () => inDays(15)],
    ["after midnight", MIDNIGHT - 30_000, () => inDays(14), () => inDays(15)],
    ["if the customer named it", MIDNIGHT - 30_000, () => "2031-02-20", () => "2031-02-21"],
  ])("is not met by the next day %s", async (_, now, right, wrong) => {
    startAt(now);
    let calls = 0;
    await expect(lend(() => (calls++ === 0 ? right() : wrong()))).rejects.toThrow(/passed 0 of 2.*due/s);
  });
});

test("a time in a form's field is read as a number", async () => {
  const expected = { op: "insert", table: "$requests", with: { body: { trial_end: { now: "30d" } } } };
  const shapes = shapesOf(defineWorld({ name: "shop", services: { pay: { url: "https://pay.example" } } }));
  const period = periodOf({});
  const wrongIn = async (days) => {
    const after = { body: { trial_end: String(Math.floor((period.to + days * DAY) / 1000)) } };
    const changes = [{ op: "insert", table: "$requests", key: "1", after }];
    return (await matchChanges(changes, { anyOf: [[expected]], allow: [], period }, shapes)).length;
  };
  expect([await wrongIn(30), await wrongIn(31)]).toEqual([0, 1]);
});
