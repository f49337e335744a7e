import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, onTestFinished, vi } from "vitest";
import { isPostgresUrl } from "../../src/db/postgres/address.ts";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { openGate } from "../../src/gate/index.ts";
import { defineWorld, Refusal, rulesFor, table, tool, z } from "../../src/index.ts";
import { scratch } from "../support/cli.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";

const tables = {
  orders: table({ row: z.object({ id: z.string(), total: z.number(), shipment: z.string() }) }),
  tickets: table({
    row: z.object({ id: z.string(), order: z.string(), status: z.enum(["open", "hold", "solved"]) }),
    references: { order: "orders" },
    newKey: (n) => `TKT-${n}`,
  }),
  refunds: table({
    row: z.object({ id: z.string(), order: z.string(), amount: z.number() }),
    references: { order: "orders" },
    newKey: (n) => `REF-${n}`,
  }),
};
export const rule = rulesFor(tables);

/** A tool that takes any arguments. */
export const looseTool = (run) => tool({ description: "A tool.", input: z.looseObject({}), run });

const tools = {
  get_order: looseTool(({ id }, { db }) => db.orders.get(id)),
  list_refunds: looseTool(({ order }, { db }) => db.refunds.find({ order })),
  open_ticket: looseTool(({ order }, { db }) => db.tickets.insert({ order, status: "open" })),
  set_status: looseTool(({ id, status }, { db }) => db.tickets.update(id, { status })),
  email: looseTool(({ to }, { send }) => send({ channel: "email", to, body: "Hello" })),
  refund: tool({
    description: "Refund an order.",
    input: z.object({ order: z.string(), amount: z.number() }),
    async run({ order, amount }, { db, send }) {
      const refund = await db.refunds.insert({ order, amount });
      if (!(await db.orders.get(order))) throw new Refusal("No such order.");
      await send({ channel: "payment", to: order, amount });
      return refund;
    },
  }),
};

const rules = [
  rule.states({
    name: "ticket-flow",
    table: "tickets",
    field: "status",
    guards: {
      solved: async (ticket, { db }) =>
        (await db.orders.get(ticket.order)).shipment !== "exception" || "The parcel is stuck. Put it on hold.",
    },
  }),
  rule.limit({ name: "large-refund", table: "refunds", sum: "amount", max: 200, action: "review" }),
  rule.total({
    name: "no-more-than-was-paid",
    table: "refunds",
    sum: "amount",
    per: "order",
    max: async (refund, { db }) => (await db.orders.get(refund.order)).total,
  }),
];

export const shopWith = (more = {}) =>
  defineWorld({
    name: "shop",
    tables,
    tools: { ...tools, ...more.tools },
    rules: [...rules, ...(more.rules ?? [])],
    seed: {
      orders: [
        { id: "ORD-1", total: 745, shipment: "exception" },
        { id: "ORD-2", total: 100, shipment: "delivered" },
      ],
      tickets: [{ id: "TKT-1", order: "ORD-1", status: "open" }],
    },
    claims: [
      {
        name: "refund",
        says: [{ verbs: "issued, paid", things: "refund" }],
        needs: [{ table: "refunds", op: "insert" }],
        amount: ["amount"],
      },
    ],
  });

/** Runs a suite on both databases. `body` is given a function that makes a new one from a script. */
export function onBothDatabases(title, body) {
  describe(`${title}, on SQLite`, () => body(scratchSqlite, "sqlite"));
  describeWithPostgres(`${title}, on Postgres`, () => body(scratchPostgres, "postgres"));
}

export async function scratchSqlite(script = "") {
  const file = join(scratch(), "shop.db");
  if (script) {
    const connection = await connectSqlite(file, "create");
    await connection.exec(script).finally(() => connection.close());
  }
  return file;
}

/** Runs a statement as someone outside the gate. */
async function outside(database, statement) {
  const connection = await (isPostgresUrl(database) ? connectPostgres(database) : connectSqlite(database));
  return connection.query(statement).finally(() => connection.close());
}

/** A gate whose senders note what they are given in `sent`. It is closed when the test ends. */
export async function gateOn(database, options = {}) {
  const [sent, events] = [[], []];
  const sender = {
    send: (payload, { id }) => void sent.push({ ...payload, id }),
    verify: (_payload, { id }) => sent.some((message) => message.id === id),
  };
  const gate = await openGate({
    world: shopWith(),
    database,
    createTables: true,
    sweepSeconds: false,
    waitSeconds: 60,
    onEvent: (event) => void events.push(event),
    senders: { payment: sender, email: sender, handover: sender },
    onError(error) {
      throw error;
    },
    ...options,
  });
  onTestFinished(() => gate.close());
  return { gate, sent, events, database, sql: (statement) => outside(database, statement) };
}

/** A draft on which these calls have been made. */
export async function drafted(gate, request, ...calls) {
  const draft = await gate.draft({ request: "Help me", ...(typeof request === "string" ? { key: request } : request) });
  for (const [name, args] of calls) await draft.agent.call(name, args);
  return draft;
}

/** Gives a function that runs application code as a tool's call on a draft. */
export async function inDraft(database) {
  let work = () => {};
  const does = looseTool(async () => (await work()) ?? null);
  const world = defineWorld({ name: "shop", tools: { does, looks: { ...does, readOnly: true } } });
  const draft = await drafted((await gateOn(database ?? (await scratchSqlite()), { world })).gate, "a");
  return async (given, name = "does") => {
    work = given;
    return (await draft.agent.call(name)).result;
  };
}

/** A server that notes `what` of each request. */
export async function noting(what) {
  const seen = [];
  const server = createServer((incoming, response) => response.end(String(seen.push(incoming[what]))));
  server.keepAliveTimeout = 0;
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

export const submitted = async (...given) => (await drafted(...given)).submit();
export const refund = (amount, order = "ORD-1") => ["refund", { order, amount }];
export const stagesOf = ({ effects }) => effects.map(({ stage }) => stage);
export const rulesOf = ({ findings }) => findings.map(({ rule }) => rule);

export function timePasses(seconds) {
  const then = Date.now() + seconds * 1000;
  vi.useFakeTimers({ toFake: ["Date"], now: then, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}
