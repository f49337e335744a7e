import { describe, expect, test } from "vitest";
import { checkRules } from "../../src/grade/rules.ts";
import { defineWorld, rulesFor, table, tool, z } from "../../src/index.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { bareTask } from "../support/tasks.ts";

const tables = {
  tickets: table({ row: z.object({ id: z.string(), status: z.string(), owner: z.string().default("ana") }) }),
  shipments: table({ row: z.object({ id: z.string(), status: z.string() }) }),
  refunds: table({ row: z.object({ id: z.string(), order: z.string(), amount: z.number() }), newKey: (n) => `R-${n}` }),
};
const rule = rulesFor(tables);
const anything = z.looseObject({});
const tools = {
  look: tool({ description: "", input: anything, run: () => "seen" }),
  set: tool({ description: "", input: anything, run: ({ of, id, ...fields }, { db }) => db[of].update(id, fields) }),
  add: tool({ description: "", input: anything, run: ({ of, ...row }, { db }) => db[of].insert(row) }),
  mail: tool({ description: "", input: anything, run: ({ to }, { send }) => send({ channel: "email", to }) }),
  pay: tool({ description: "", input: z.object({ amount: z.number().default(500) }), run: () => "paid" }),
  hook: tool({
    description: "",
    input: anything,
    run: (_, { send }) => send({ channel: "webhook", to: "x", id: "T1" }),
  }),
  pass: tool({ description: "", input: anything, run: ({ to }, { handOver }) => handOver({ to }) }),
};
const services = { payments: { url: "https://pay.example", routes: { "POST /v1/refunds": {} } } };
const seed = {
  tickets: [
    { id: "T1", status: "new" },
    { id: "T2", status: "closed", owner: "bo" },
  ],
  shipments: [{ id: "T1", status: "exception" }],
  refunds: [{ id: "R-1", order: "A", amount: 0.1 }],
};

async function findings(rules, steps, more = {}) {
  const world = defineWorld({ name: "desk", tables, tools, seed, rules, services });
  const sandbox = await openSandbox(bareTask(world));
  const calls = [];
  for (const [tool, args = {}] of steps) {
    const number = calls.length + 1;
    calls.push({ kind: "call", number, tool, args, ...(await sandbox.call(tool, args, number)) });
  }
  return checkRules({ world, calls, changes: await sandbox.changes(), rows: sandbox.rows, ...more });
}
const messages = async (...given) => (await findings(...given)).map(({ message }) => message);
const move = (status, id = "T1") => ["set", { of: "tickets", id, status }];
const refund = (amount, order = "A") => ["add", { of: "refunds", order, amount }];

describe("a state machine", () => {
  const flow = rule.states({
    name: "flow",
    table: "tickets",
    field: "status",
    initial: ["new"],
    moves: { new: ["open", "hold"], open: ["hold", "solved"], solved: ["closed"] },
    guards: {
      solved: async ({ id }, { db }) => (await db.shipments.get(id))?.status !== "exception" || "It is stuck.",
    },
  });
  const deliver = ["set", { of: "shipments", id: "T1", status: "delivered" }];

  test("names the row, the field, the call and the moves that are open", async () => {
    expect(await findings([flow], [["look"], move("closed")])).toEqual([
      {
        kind: "rule_broken",
        by: "rules",
        rule: "flow",
        ruleKind: "states",
        message: 'tickets T1 cannot go from status "new" to "closed". It may be "open" or "hold".',
        op: "update",
        table: "tickets",
        key: "T1",
        field: "status",
        actual: "closed",
        call: 2,
        tool: "set",
      },
    ]);
  });

  test("accepts a longer way only if each step was taken", async () => {
    expect(await messages([flow], [deliver, move("open"), move("solved")])).toEqual([]);
    expect(await messages([flow], [deliver, move("solved")])).toHaveLength(1);
  });

  test("forgives a slip that was mended", async () => {
    expect(await messages([flow], [move("solved"), move("hold")])).toEqual([]);
  });

  test("asks a guard about other tables, even on the way to a later state", async () => {
    const stuck = ['tickets T1 cannot have status "solved". It is stuck.'];
    expect(await messages([flow], [move("open"), move("solved")])).toEqual(stuck);
    expect(await messages([flow], [move("open"), move("solved"), move("closed")])).toEqual(stuck);
  });

  test("holds new rows to the initial states, and lets nothing leave a final one", async () => {
    expect(await messages([flow], [["add", { of: "tickets", id: "T3", status: "hold" }], move("open", "T2")])).toEqual([
      'tickets T3 cannot start with status "hold". It may be "new".',
      'tickets T2 cannot go from status "closed" to "open". "closed" is final.',
    ]);
  });
});

describe("permissions", () => {
  const rules = [
    rule.permissions({
      allow: [
        { tools: ["set", "add", "mail", "pass"], write: { tickets: { fields: ["status"], rows: { owner: "ana" } } } },
        { send: { channel: "email", to: (to, { facts }) => to === facts.email }, handOver: ["billing"] },
        { actor: "lead", tools: "*", write: { tickets: true, shipments: { tools: ["add"] } } },
      ],
    }),
  ];

  test("deny all that is not granted", async () => {
    const steps = [["look"], refund(1), move("open", "T2"), ["mail", { to: "x@example.com" }], ["pass", { to: "hr" }]];
    expect(await messages(rules, steps)).toEqual([
      '"agent" may not call look.',
      '"agent" may not insert refunds R-2.',
      '"agent" may not update tickets T2.',
      '"agent" may not send "email" messages to "x@example.com".',
      '"agent" may not hand over to "hr".',
    ]);
  });

  test("allow what is granted", async () => {
    const steps = [move("open"), ["mail", { to: "ana@example.com" }], ["pass", { to: "billing" }]];
    expect(await messages(rules, steps, { facts: { email: "ana@example.com" } })).toEqual([]);
  });

  test("do not let a row be moved into reach, or out of it", async () => {
    const owners = [rule.permissions({ allow: [{ tools: "*", write: { tickets: { rows: { owner: "ana" } } } }] })];
    const give = (id, owner) => ["set", { of: "tickets", id, owner }];
    expect(await messages(owners, [give("T1", "bo"), give("T2", "ana")])).toHaveLength(2);
  });

  test("go by field, by actor and by the tool that wrote", async () => {
    const byField = [rule.permissions({ allow: [{ tools: "*", write: { tickets: { fields: ["status"] } } }] })];
    const both = ["set", { of: "tickets", id: "T1", status: "open", owner: "bo" }];
    expect(await messages(byField, [both])).toEqual(['"agent" may not change owner of tickets T1.']);
    expect(await messages(rules, [["look"], both], { actor: "lead" })).toEqual([]);
    expect(await messages(rules, [["set", { of: "shipments", id: "T1", status: "lost" }]], { actor: "lead" })).toEqual([
      '"lead" may not change status of shipments T1 with set.',
    ]);
  });
});

describe("limits", () => {
  test("count rows, messages and calls in one request", async () => {
    const rules = [
      rule.limit({ name: "rows", max: 1 }),
      rule.limit({ name: "mail", table: "$messages", per: "to", max: 1 }),
      rule.limit({ name: "calls", tool: "add", sum: "amount", max: 4 }),
    ];
    const mail = (to) => ["mail", { to }];
    expect(await messages(rules, [refund(4), mail("a"), mail("b")])).toEqual([]);
    expect(await messages(rules, [refund(4), refund(1), mail("a"), mail("a")])).toEqual([
      "There are 2 changed rows; the limit for one request is 1.",
      'There are 2 messages with to "a"; the limit for one request is 1.',
      "amount adds up to 5 over the calls of add; the limit for one request is 4.",
    ]);
  });

  test("do not let a negative amount make room for a large one", async () => {
    const rules = [rule.limit({ name: "money", table: "refunds", sum: "amount", max: 100 })];
    expect(await messages(rules, [refund(500), refund(-450)])).toHaveLength(1);
  });

  test("add up live rows exactly, for each group", async () => {
    const rules = [rule.total({ name: "cap", table: "refunds", sum: "amount", per: "order", max: () => 0.3 })];
    expect(await messages(rules, [refund(0.2), refund(0.3, "B")])).toEqual([]);
    expect(await messages(rules, [refund(0.21)])).toEqual([
      'amount would add up to 0.31 over refunds with order "A"; the limit is 0.3, which leaves room for 0.2 more.',
    ]);
  });

  test("do not blame a change that lowers a total that was too high", async () => {
    const rules = [rule.total({ name: "cap", table: "refunds", sum: "amount", max: 0.01 })];
    expect(await messages(rules, [["set", { of: "refunds", id: "R-1", amount: 0.05 }]])).toEqual([]);
  });
});

describe("rules on requests", () => {
  const request = (id, service, body) => ({
    op: "insert",
    table: "$requests",
    key: `${id}`,
    after: { id, service, method: "POST", path: "/v1/refunds", query: {}, body, status: 200 },
  });
  const changes = [
    request(1, "payments", { amount: "4000", currency: "usd", instant: "true" }),
    request(2, "payments", { amount: 900, currency: "eur" }),
    request(3, "crm", { note: "refunded" }),
  ];

  test("a grant names the services that may be written to", async () => {
    const granting = (request) => messages([rule.permissions({ allow: [{ request }] })], [], { changes });
    expect(await granting(["payments"])).toEqual(['"agent" may not send a writing request to crm.']);
    expect(await granting(true)).toEqual([]);
  });

  test.each([{ body: { currency: "usd" } }, { "body.currency": "usd" }, { body: { instant: true } }])(
    "a limit counts those whose body has %j among its fields",
    async (where) => {
      const rules = [rule.limit({ name: "cap", table: "$requests", where, sum: "body.amount", max: 1000 })];
      expect(await messages(rules, [], { changes })).toEqual([
        "body.amount adds up to 4000 over the requests; the limit for one request is 1000.",
      ]);
    },
  );
});

test("a world whose clock is no real time is refused", () => {
  expect(() => defineWorld({ name: "desk", now: "2026-13-02T09:00:00Z" })).toThrow(/its clock/);
});

describe("any rule", () => {
  const small = { name: "small", table: "refunds", holds: ({ amount }) => amount < 10 };

  test("tells the agent what to mend", async () => {
    const rules = [
      rule.invariant({ ...small, hint: "Refund less." }),
      rule.call({ name: "order", tool: "add", holds: ({ order }) => order === "B" || "Use order B." }),
      rule.changeset({ name: "silent", holds: () => undefined }),
    ];
    expect(await messages(rules, [refund(10)])).toEqual([
      'refunds R-2: This breaks the rule "small". Refund less.',
      "add: Use order B.",
      'This breaks the rule "silent".',
    ]);
  });

  test("fails no test if it only asks for a review", async () => {
    const rules = [rule.invariant({ ...small, action: "review" })];
    expect(await findings(rules, [refund(10)])).toEqual([]);
    expect(await findings(rules, [refund(10)], { withReviews: true })).toMatchObject([{ review: true }]);
  });

  test("denies when it throws, even if it would only have asked for a review", async () => {
    const rules = [rule.invariant({ ...small, action: "review", holds: (row) => row.no.such })];
    const [finding] = await findings(rules, [refund(1)], { withReviews: true });
    expect([finding.threw, finding.review]).toEqual([true, undefined]);
  });

  test("is not broken by a database that is down", async () => {
    const rules = [rule.total({ name: "cap", table: "refunds", max: 9 })];
    const rows = { count: () => Promise.reject(new Error("connection lost")) };
    await expect(findings(rules, [refund(1)], { rows })).rejects.toThrow("connection lost");
  });

  test.each([
    [rule.limit({ name: "r", table: "refund", max: 1 }), 'unknown table "refund"'],
    [rule.total({ name: "r", table: "refunds", sum: "amout", max: 1 }), 'unknown field of refunds "amout"'],
    [rule.permissions({ allow: [{ tools: ["lok"] }] }), 'unknown tool "lok"'],
  ])("with a misspelt name is refused, not silently idle (%#)", (misspelt, problem) => {
    expect(() => defineWorld({ name: "desk", tables, tools, rules: [misspelt] })).toThrow(problem);
  });

  const flow = { name: "r", table: "tickets", field: "status" };
  test.each([
    ["states", { ...flow, guard: { closed: () => false } }, "unknown key: guard"],
    ["states", { ...flow, moves: { new: ["closed"] }, guards: { closd: () => false } }, 'guards the state "closd"'],
    ["limit", { name: "r", table: "refunds", field: "amount", max: 200 }, "unknown key: field"],
    ["limit", { name: "r", ops: ["DELETE"], max: 1 }, "ops[0]"],
    ["limit", { name: "r", table: "refunds", tool: "add", max: 1 }, "`tool` beside `table`"],
    ["limit", { name: "r", where: { order: undefined }, max: 1 }, "where.order"],
    ["limit", { name: "r", table: "jobs", where: { stage: ["new", "done"] }, max: 1 }, "no single value for stage"],
    ["total", { name: "r", table: "refunds", max: "$200" }, "max: expected a number"],
    ["permissions", { allow: [{ actors: ["lead"], tools: "*" }] }, "unknown key in allow[0]: actors"],
    ["permissions", { allow: [{ write: { tickets: { field: ["status"] } } }] }, "allow[0].write.tickets: field"],
    ["permissions", { allow: [{ send: { to: "ana@example.com" } }] }, "allow[0].send.to: expected array"],
  ])("with an option that would be passed over is refused: %s (%#)", (builder, options, problem) => {
    expect(() => rule[builder](options)).toThrow(problem);
  });

  test.each([
    rule.states({ name: "r", table: "jobs", field: "stage", guards: { Done: () => false } }),
    rule.limit({ name: "r", table: "jobs", where: { stage: "New" }, max: 1 }),
    rule.total({ name: "r", table: "jobs", where: { id: "1" }, max: 1 }),
  ])("that looks for a value which its field never holds is refused (%#)", (idle) => {
    const jobs = table({ row: z.object({ id: z.number(), stage: z.enum(["new", "done"]).nullable() }) });
    expect(() => defineWorld({ name: "desk", tables: { jobs }, rules: [idle] })).toThrow("which never holds that");
  });
});

test("an argument that is left to its default counts towards a limit, as it does at the gate", async () => {
  const large = rule.limit({ name: "large", tool: "pay", sum: "amount", max: 200 });
  expect(await findings([large], [["pay", { amount: 200 }]])).toEqual([]);
  expect(await findings([large], [["pay"]])).toMatchObject([{ rule: "large" }]);
});

test("a message's own id is refused, since it would be overwritten", async () => {
  await expect(findings([], [["hook"]])).rejects.toThrow("Give that field another name");
});
