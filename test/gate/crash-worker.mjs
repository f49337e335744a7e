// A host for crash.test.ts. It works through its requests, and may kill itself between any two statements.
import { appendFileSync, readFileSync } from "node:fs";
import { defineWorld, rulesFor, table, tool, z } from "endstate";
import { openGate } from "endstate/gate";
import pg from "pg";

const { database, mailbox, requests, dieAt, limit } = JSON.parse(process.argv[2]);

// Dying just before a statement, or just after it is sent, covers a commit that is lost and one whose answer is.
const { query } = pg.Client.prototype;
const { parse } = pg.Connection.prototype;
let counted = 0;
let armed = false;
const mayDie = (point) => {
  if (armed && dieAt?.point.includes(point) && ++counted === dieAt.count) process.kill(process.pid, "SIGKILL");
};
let committing = false;
pg.Connection.prototype.parse = function (statement) {
  committing = statement.text === "commit";
  if (committing) mayDie("before commit");
  return parse.call(this, statement);
};
pg.Client.prototype.query = function (...args) {
  mayDie("before statement");
  committing = false;
  const answer = query.apply(this, args);
  if (committing) mayDie("after commit");
  return answer;
};

const tables = {
  accounts: table({ row: z.object({ id: z.string(), balance: z.number() }) }),
  transfers: table({
    row: z.object({ id: z.string(), request: z.string(), account: z.string() }),
    newKey: (n) => `T${n}`,
  }),
  refunds: table({
    row: z.object({ id: z.string(), request: z.string(), amount: z.number() }),
    newKey: (n) => `R${n}`,
  }),
};
const input = z.object({ request: z.string(), account: z.string() });
const world = defineWorld({
  name: "bank",
  tables,
  tools: {
    deposit: tool({
      description: "Reads a shared row and writes it back.",
      input,
      async run({ request, account }, { db, send }) {
        await db.accounts.update(account, { balance: (await db.accounts.get(account)).balance + 1 });
        await db.transfers.insert({ request, account });
        await send({ channel: "email", to: request });
      },
    }),
    refund: tool({
      description: "Reads nothing, so only the rule keeps the total down.",
      input,
      async run({ request }, { db, send }) {
        await db.refunds.insert({ request, amount: 10 });
        await send({ channel: "email", to: request });
      },
    }),
  },
  rules: [rulesFor(tables).total({ name: "budget", table: "refunds", sum: "amount", max: limit })],
});

const email = {
  send({ to }, { id }) {
    mayDie("before send");
    appendFileSync(mailbox, `${to} ${id}\n`);
    mayDie("after send");
  },
  verify: (_message, { id }) => readFileSync(mailbox, "utf8").includes(` ${id}\n`),
};
const gate = await openGate({ world, database, senders: { email }, sendSeconds: 0.5, sweepSeconds: 0.5 });
armed = true;

await Promise.all(
  requests.map(async ({ key, tool, account }) => {
    if (/^(committed|rejected)$/.test((await gate.receipt(key))?.outcome)) return;
    const draft = await gate.draft({ key, request: tool });
    do await draft.agent.call(tool, { request: key, account });
    while ((await draft.submit()).outcome === "conflict");
  }),
);
// What a dead host had taken on is free again once its lease has run out.
for (const { key } of requests) {
  for (let receipt = await gate.receipt(key); receipt.outcome === "committed" && !receipt.done; ) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    receipt = await gate.receipt(key);
  }
}
await gate.close();
