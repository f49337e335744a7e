// @module-tag long
import { expect, test } from "vitest";
import { onEachBackend } from "../laws/library.ts";
import { endstate, scratch } from "../support/cli.ts";
import { jsonLines } from "../support/project.ts";

const SCHEMA = `create table orders (id int primary key, status text, placed_at timestamp, refunded_at timestamp,
  due date, lock_version int, meta json);
create table audit_log (id int primary key, line text);
create table sessions (id int primary key, lock_version int);`;

const storage = (backend) =>
  backend === "memory"
    ? `tables: {
        orders: table({ row: z.object({ id: z.number(), status: z.string(), placed_at: z.string(),
          refunded_at: z.string().nullable(), due: z.iso.date(), lock_version: z.number(), meta: z.json() }) }),
        audit_log: table({ row: z.object({ id: z.number(), line: z.string() }) }),
        sessions: table({ row: z.object({ id: z.number(), lock_version: z.number() }) }),
      }`
    : `backend: ${backend}({ ${backend === "sqlite" ? "" : `url: process.env.ENDSTATE_TEST_${backend.toUpperCase()}, `}from: "schema.sql" })`;

const NOISE = `ignore: { audit_log: true, "*": ["lock_version"], orders: ["meta.request", "meta.items.*.id"] },
  allow: [{ insert: "sessions", times: 1 }]`;

const config = (
  backend,
  noise = NOISE,
) => `import { defineSuite, defineWorld, rulesFor, table, tool, z } from "endstate";
${backend === "memory" ? "" : `import { ${backend} } from "endstate/${backend}";`}
const does = (run) => tool({ description: "A tool.", input: z.looseObject({}), run });
export default defineSuite({ worlds: [defineWorld({ name: "shop", ${storage(backend)}, ${noise},
  tools: {
    set: does(({ days, ...values }, { db, now }) => db.orders.update(1, {
      ...values, ...(days !== undefined && { refunded_at: new Date(+now + days * 864e5).toISOString() }) })),
    add: does(({ table, ...row }, { db }) => db[table].insert(row)),
  },
})] });`;

const meta = (request, id, sku = "A") => ({ request, items: [{ id, sku }], plan: "gold" });
const order = { id: 1, status: "paid", placed_at: { now: "-10d" }, refunded_at: null, due: { now: "2d" } };
const task = (id, more) => ({
  id,
  given: { orders: [{ ...order, lock_version: 1, meta: meta("r1", "i1") }] },
  user: { says: id },
  ...more,
});
const set = (args) => ({ tool: "set", args });
const add = (table, row) => ({ tool: "add", args: { table, ...row } });
const update = (values, more = { key: 1 }) => ({ expect: [{ update: "orders", ...more, with: values }] });
const refunded = update({ status: "refunded" });
const refund = set({ status: "refunded" });
const now = update({ refunded_at: { now: "0s", within: "5m" } });
const session = (id) => add("sessions", { id, lock_version: 1 });

/** By name: the task, what the agent does, and the finding if it must fail. */
const CASES = {
  noise: [refunded, [set({ status: "refunded", lock_version: 2, meta: meta("r2", "i2") }), session(1)]],
  "only noise": [{ expect: [] }, [set({ meta: meta("r2", "i2") }), add("audit_log", { id: 1, line: "read" })]],
  "beside the noise": [refunded, [refund, set({ meta: meta("r2", "i2", "B") })], /meta.*"B"/],
  "past the world's limit": [refunded, [refund, session(1), session(2)], /sessions/],
  "a named path": [update({ meta: { contains: { request: "r3" } } }), [set({ meta: meta("r2", "i1") })], /r3/],
  "a named path, right": [update({ meta: { contains: { request: "r3" } } }), [set({ meta: meta("r3", "i1") })]],
  "a named ignored table": [{ expect: [{ insert: "audit_log", with: { line: "refund" } }] }, [], /audit_log/],
  "paths in a solution": [{ solution: [set({ meta: meta("r2", "i2", "B") })] }, [set({ meta: meta("r3", "i3", "B") })]],
  now: [now, [set({ days: 0 })]],
  "long ago": [now, [set({ refunded_at: "1999-01-01T00:00:00Z" })], /should be now \(within 5m\)/],
  tomorrow: [now, [set({ days: 1 })], /should be now/],
  "starting times": [
    update({ status: "refunded" }, { where: { placed_at: { now: "-10d" }, due: { now: "2d" } } }),
    [refund],
  ],
  "other starting times": [
    update({ status: "refunded" }, { where: { placed_at: { now: "-9d" } } }),
    [refund],
    /orders/,
  ],
  "a solution's time": [{ solution: [set({ days: 30 })] }, [set({ days: 30 })]],
  "a solution's time, wrong": [{ solution: [set({ days: 30 })] }, [set({ days: 29 })], /30d from now/],
};

const A_YEAR_ON = `const Real = Date;
globalThis.Date = class extends Real {
  constructor(...given) { super(...(given.length ? given : [Real.now() + 365 * 864e5])); }
  static now() { return Real.now() + 365 * 864e5; }
};`;

onEachBackend((backend) => {
  test("noise is free, times count from the trial, and a regrade a year later agrees", async () => {
    const cases = Object.entries(CASES);
    const cwd = scratch({
      "endstate.config.mjs": config(backend),
      "schema.sql": SCHEMA,
      "later.cjs": A_YEAR_ON,
      "tasks/all.json": JSON.stringify(cases.map(([id, [more]]) => task(id, more))),
      "agent.mjs": `const calls = ${JSON.stringify(Object.fromEntries(cases.map(([id, [, calls]]) => [id, calls])))};
        export default async ({ call, message }) => {
          for (const { tool, args } of calls[message]) await call(tool, args);
          return { text: "Well.", done: true };
        };`,
    });
    const verdicts = () =>
      Object.fromEntries(
        jsonLines(cwd, "out/verdicts.jsonl").map(({ task, status, findings }) => [
          task,
          [status, findings.map(({ message }) => message).join(" ")],
        ]),
      );
    const expected = Object.fromEntries(
      cases.map(([id, [, , finding]]) => [id, finding ? ["fail", expect.stringMatching(finding)] : ["pass", ""]]),
    );

    const ran = await endstate(["run", ".", "--agent", "./agent.mjs", "-k", "1", "--out", "out"], { cwd });
    expect(ran.code, ran.stderr).toBe(0);
    expect(verdicts()).toEqual(expected);
    const stored = jsonLines(cwd, "out/transcripts.jsonl").find(({ task }) => task === "only noise");
    expect(stored.changes.map(({ table }) => table).sort()).toEqual(["audit_log", "orders"]);

    const again = await endstate(["regrade", "out"], { cwd, env: { NODE_OPTIONS: "--require ./later.cjs" } });
    expect(again.code, again.stderr).toBe(0);
    expect(verdicts()).toEqual(expected);
  });
});

test.each([
  ['ignore: { "*": ["lock_versoin"] }', {}, /no table has a field "lock_versoin".*lock_version/s],
  ['ignore: { orders: "meta" }', {}, /`ignore` has "meta" for "orders".*`true` for the whole table/s],
  ['ignore: { orders: ["items[0].id"] }', {}, /dots alone/],
  ['allow: [{ insert: "session" }]', {}, /World "shop", allow\[0\].*no table "session"/],
  [NOISE, { given: { orders: [{ id: 1, placed_at: { now: "10 days" } }] } }, /"10 days" is not a duration.*-10d/s],
  [NOISE, { given: { orders: [{ id: 1, lock_version: { now: "0s" } }] } }, /as: seconds/],
  [NOISE, update({ refunded_at: { now: "soon" } }), /neither a time nor a matcher/],
  [NOISE, update({ refunded_at: { now: "0s", within: 5 } }), /expected a duration/],
])("%s with %j is refused, with the fix", async (noise, more, message) => {
  const cwd = scratch({
    "endstate.config.mjs": config("sqlite", noise),
    "schema.sql": SCHEMA,
    "tasks/one.json": JSON.stringify(task("one", { expect: [], ...more })),
  });
  const { code, stderr } = await endstate(["list", "."], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
