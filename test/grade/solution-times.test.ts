import { describe, expect, onTestFinished, test, vi } from "vitest";
import { gradeState } from "../../src/episode/grade-state.ts";
import { prepareTask, withSandbox } from "../../src/episode/prepare.ts";
import { matchChanges } from "../../src/grade/match.ts";
import { defineWorld, table, tool, z } from "../../src/index.ts";
import { periodOf } from "../../src/state/period.ts";
import { readTask } from "../../src/task/task-syntax.ts";
import { testSuite } from "../../src/testing/index.ts";
import { shapesOf } from "../../src/world/world.ts";
import { onSqlite } from "../sandbox/sql-support.ts";
import { endstate, scratch } from "../support/cli.ts";
import { testLong } from "../support/needs.ts";
import { jsonLines } from "../support/project.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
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
  ["counts hours", () => `${new Date(Date.now() + 2 * HOUR).toISOString().slice(0, 19)}Z`],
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

  test("follows the clock by whole hours", async () => {
    const task = solvedBy(extend(`${SECONDS} + 7200`));
    expect(await findings(task, extend(`${SECONDS} + 7200 + 86400`), { days: 1 })).toEqual([]);
    expect(await findings(task, extend(`${SECONDS} + 3600 + 86400`), { days: 1 })).toHaveLength(1);
  });

  test("follows the day, unless the task names the date", async () => {
    const due = (date) => `update loans set day = ${date}`;
    expect(
      await findings(solvedBy(due("date('now', '+14 days')")), due("date('now', '+19 days')"), { days: 5 }),
    ).toEqual([]);
    const [named, later] = [14, 19].map((days) => `'${new Date(Date.now() + days * DAY).toISOString().slice(0, 10)}'`);
    expect(await findings(solvedBy(due(named)), due(later), { days: 5 })).toHaveLength(1);
  });
});

describe("a time that the solution's tool works out", () => {
  const MIDNIGHT = Date.parse("2031-01-31T00:00:00Z");
  const NOON = MIDNIGHT + 12 * HOUR + 17_250;
  const iso = (time) => new Date(time).toISOString();
  const dayOf = (time) => iso(time).slice(0, 10);
  const seconds = (time) => Math.floor(time / 1000);

  /** Whether an agent passes with each of 1, 2 and 3, where the solution gives 2. */
  async function passes(due, solvedAt, triedAt) {
    vi.useFakeTimers({ toFake: ["Date"], now: solvedAt });
    onTestFinished(() => void vi.useRealTimers());
    const run = async ({ count }, { db, now }) => {
      await db.loans.update("L-1", { due: due(count, now.getTime()) });
      vi.advanceTimersByTime(1000);
    };
    const world = defineWorld({
      name: "library",
      tables: { loans: table({ row: z.object({ id: z.string(), due: z.json() }) }) },
      seed: { loans: [{ id: "L-1", due: null }] },
      tools: { lend: tool({ description: "Lend.", input: z.object({ count: z.number() }), run }) },
    });
    const written = { id: "lend", user: { says: "Lend it." }, solution: [{ tool: "lend", args: { count: 2 } }] };
    const prepared = await prepareTask(readTask(written, [world], () => "a.yaml"));
    const verdicts = [];
    for (const count of [1, 2, 3]) {
      vi.setSystemTime(triedAt);
      await withSandbox(prepared.task, async (sandbox) => {
        await sandbox.call("lend", { count }, 1);
        const [period, clock] = [periodOf(world, triedAt), Date];
        vi.setSystemTime(Math.max(solvedAt, period.to));
        verdicts.push((await gradeState(prepared, await sandbox.changes(), sandbox.rows, period)).pass);
        expect(Date).toBe(clock);
      });
    }
    return verdicts;
  }

  test.each([
    ["hours, in seconds", (hours, now) => seconds(now + hours * HOUR)],
    ["quarters of an hour", (count, now) => iso(now + count * 15 * MINUTE)],
    ["days, inside an object", (days, now) => ({ until: [iso(now + days * DAY)] })],
  ])("follows the clock by %s", async (_, due) => {
    expect(await passes(due, NOON, NOON + 5 * MINUTE + 3000)).toEqual([false, true, false]);
  });

  test("stays fixed if it only happens to be whole minutes away", async () => {
    const fixed = (hours) => seconds(NOON + hours * HOUR);
    expect(await passes(fixed, NOON, NOON + 5 * MINUTE)).toEqual([false, true, false]);
  });

  describe.each([
    ["after midnight", MIDNIGHT - 30_000, MIDNIGHT + 30_000],
    ["when it is regraded the next day", NOON + DAY, NOON],
  ])("%s", (_, solvedAt, triedAt) => {
    test.each([
      ["a date", (days, now) => dayOf(now + days * DAY)],
      ["a date by the wall clock", (days) => dayOf(Date.now() + days * DAY)],
      ["a day at 09:00", (days, now) => `${dayOf(now + days * DAY)}T09:00:00Z`],
      [
        "that in seconds, inside an object",
        (days, now) => ({ at: seconds(now - (now % DAY) + days * DAY + 9 * HOUR) }),
      ],
      ["a fixed date", (days) => dayOf(MIDNIGHT + days * DAY)],
    ])("only the right agent meets %s", async (_, due) => {
      expect(await passes(due, solvedAt, triedAt)).toEqual([false, true, false]);
    });
  });
});

testLong("a regrade on another day holds a database's trials to the dates of the run's day", async () => {
  const tasks = ["fixed", "date", "nine"].flatMap((kind) =>
    [1, 2, 3].map((days) => ({
      id: `${kind}-${days}`,
      user: { says: JSON.stringify({ kind, days }) },
      solution: [{ tool: "lend", args: { kind, days: 2 } }],
    })),
  );
  const cwd = scratch({
    "schema.sql": "create table loans (id integer primary key, due text); insert into loans (id) values (1);",
    "endstate.config.mjs": `import { defineSuite, defineWorld, tool, z } from "endstate";
      import { sqlite } from "endstate/sqlite";
      const lend = tool({
        description: "Lend.",
        input: z.object({ kind: z.string(), days: z.number() }),
        run({ kind, days }, { db, now }) {
          const day = new Date((kind === "fixed" ? ${Date.now()} : now.getTime()) + days * ${DAY}).toISOString().slice(0, 10);
          return db.loans.update(1, { due: kind === "nine" ? day + "T09:00:00Z" : day });
        },
      });
      export default defineSuite({ worlds: [defineWorld({ name: "library", backend: sqlite({ from: "schema.sql" }), tools: { lend } })] });`,
    "tasks/all.json": JSON.stringify(tasks),
    "agent.mjs": `export default async ({ call, message }) => (await call("lend", JSON.parse(message)), { text: "Well.", done: true });`,
    "clock.cjs": `const shift = Number(process.env.SHIFT);
      globalThis.Date = class extends Date {
        constructor(...given) { super(...(given.length > 0 ? given : [Date.now()])); }
        static now() { return super.now() + shift; }
      };`,
  });
  const noon = Math.floor(Date.now() / DAY) * DAY + 12 * HOUR;
  const passingAt = async (days, ...args) => {
    const env = { NODE_OPTIONS: "--require ./clock.cjs", SHIFT: String(noon + days * DAY - Date.now()) };
    const { code, stderr } = await endstate(args, { cwd, env });
    expect(code, stderr).toBe(0);
    const last = jsonLines(cwd, "out/verdicts.jsonl").slice(-tasks.length);
    return last.flatMap(({ task, status }) => (status === "pass" ? task : [])).sort();
  };
  const right = ["date-2", "fixed-2", "nine-2"];
  expect(await passingAt(-3, "run", ".", "--agent", "./agent.mjs", "-k", "1", "--out", "out")).toEqual(right);
  expect(await passingAt(-2, "regrade", "out")).toEqual(right);
  expect(await passingAt(-1, "regrade", "out")).toEqual(right);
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
