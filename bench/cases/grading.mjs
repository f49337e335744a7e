// How the cost of a trial grows with the rows that it changes: the solution, the agent's call, the rules and the match.
import assert from "node:assert";
import { defineWorld, rulesFor, table, tool, z } from "endstate";
import { testSuite } from "endstate/testing";
import { cpuMs, growthRows } from "../support/growth.mjs";

const id = z.number();
const tables = {
  orders: table({ row: z.object({ id, status: z.string(), seen: z.number().default(0) }), ignore: ["seen"] }),
  tickets: table({ row: z.object({ id, subject: z.string(), status: z.string() }), newKey: (n) => n }),
  notes: table({
    row: z.object({ id, ticket: id, text: z.string() }),
    newKey: (n) => n,
    references: { ticket: "tickets" },
  }),
};
const rules = rulesFor(tables);
const range = (length) => Array.from({ length }, (_, at) => at);

const tools = {
  ship: tool({
    description: "Sets the status of orders, and opens a ticket for each.",
    input: z.object({ rows: id, status: z.string() }),
    async run({ rows, status }, { db }) {
      for (const at of range(rows / 2)) {
        await db.orders.update(at, { status, seen: 1 });
        await db.tickets.insert({ subject: `Order ${at}`, status });
      }
    },
  }),
  open: tool({
    description: "Opens tickets that look alike, and writes as many notes.",
    input: z.object({ rows: id, on: z.enum(["each", "reversed", "first"]), alike: z.boolean().optional() }),
    async run({ rows, on, alike }, { db }) {
      const ids = [];
      for (const _ of range(rows / 2)) ids.push((await db.tickets.insert({ subject: "Help", status: "open" })).id);
      if (on === "reversed") ids.reverse();
      for (const [at, ticket] of ids.entries()) {
        await db.notes.insert({ ticket: on === "first" ? ids[0] : ticket, text: alike ? "A note" : `Note ${at}` });
      }
    },
  }),
};

const worldOf = (rows) =>
  defineWorld({
    name: "bulk",
    tables,
    tools,
    seed: { orders: range(rows / 2).map((id) => ({ id, status: "placed" })) },
    rules: [
      rules.permissions({
        allow: [{ tools: "*", write: { orders: { tools: ["ship"] }, tickets: true, notes: true } }],
      }),
      rules.states({ name: "flow", table: "orders", field: "status", moves: { placed: ["shipped"] } }),
      rules.total({ name: "one note", table: "notes", per: "ticket", max: 1 }),
    ],
  });

// For each: the tool, the solution's arguments, what the agent gives instead, and whether that passes.
const CASES = {
  "a right answer": ["ship", { status: "shipped" }, {}, true],
  "wrong values": ["ship", { status: "shipped" }, { status: "lost" }, false],
  "look-alike linked rows in the opposite order": ["open", { on: "each" }, { on: "reversed" }, true],
  "the same, with look-alike children": ["open", { on: "each", alike: true }, { on: "reversed" }, true],
  "every child linked to one parent": ["open", { on: "each" }, { on: "first" }, false],
};

/** CPU time for one trial. Each size does a like total of rows, so that each pays its share of garbage collection. */
async function trialMs([tool, args, instead, passes], size) {
  const rows = 4 * Math.ceil(size / 4);
  const task = { id: "bulk", user: { says: "Go on." }, solution: [{ tool, args: { rows, ...args } }] };
  const agent = async ({ call }) => {
    await call(tool, { rows, ...args, ...instead });
    return "Done.";
  };
  const repeats = Math.min(10, 10_000 / rows);
  const total = await cpuMs(async () => {
    for (const _ of range(repeats)) {
      const trial = testSuite(worldOf(rows)).assertPasses(task, { agent });
      await (passes ? trial : assert.rejects(trial, /Trial 1 failed/));
    }
  });
  return total / repeats;
}

export default async function () {
  for (const one of Object.values(CASES)) await trialMs(one, 100);
  return growthRows(
    Object.entries(CASES).map(([name, one]) => ({ name, size: 1000, unit: "rows", cost: (n) => trialMs(one, n) })),
  );
}
