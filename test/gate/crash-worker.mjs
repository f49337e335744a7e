// A process for crash.test.ts. It takes requests through the gate while the application's own code writes the same rows,
// and may kill itself between any two statements.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineWorld, rulesFor, tool, z } from "endstate";
import { openGate, sqlTool } from "endstate/gate";
import pg from "pg";

const { database, mailbox, requests, dieAt } = JSON.parse(process.argv[2]);

// Dying just before a statement, or just after it is sent, covers a commit that is lost and one whose answer is.
const { query } = pg.Client.prototype;
const { parse } = pg.Connection.prototype;
let counted = 0;
let armed = false;
const mayDie = (point) => {
  if (armed && dieAt?.point === point && ++counted === dieAt.count) process.kill(process.pid, "SIGKILL");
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

/** By key, what starts the application's write. It starts when the commit runs the call again, so that the two overlap. */
const rivals = new Map();

const mailing = (declare, description, write) =>
  declare({
    description,
    input: z.object({ key: z.string(), row: z.number() }),
    async run(args, context) {
      rivals.get(args.key)?.();
      await write(args, context);
      await context.send({ channel: "email", to: args.key });
    },
  });
const rule = rulesFor();
const world = defineWorld({
  name: "bank",
  backend: { prepare() {} },
  tools: {
    deposit: mailing(tool, "Reads a shared row and writes it back.", async ({ key, row }, { db }) => {
      await db.accounts.update(row, { balance: (await db.accounts.get(row)).balance + 1 });
      await db.deposits.insert({ request: key, account: row });
    }),
    refund: mailing(sqlTool, "Reads nothing, so only the rule keeps the total down.", ({ key, row }, { client }) =>
      client.query("insert into refunds (request, sale, amount) values ($1, $2, 60)", [key, row]),
    ),
    voucher: mailing(sqlTool, "Its rule has no row to lock.", ({ key, row }, { client }) =>
      client.query("insert into vouchers (request, guest) values ($1, $2)", [key, row]),
    ),
    note: mailing(tool, "Waits for a person.", async ({ key, row }, { db }) =>
      db.notes.update(row, { request: key, text: `${(await db.notes.get(row)).text} agent` }),
    ),
  },
  rules: [
    rule.total({ name: "paid", table: "refunds", sum: "amount", per: "sale", max: 100 }),
    rule.total({ name: "three", table: "vouchers", per: "guest", max: 3 }),
    rule.limit({ name: "notes", table: "notes", max: 0, action: "review" }),
  ],
});

const pool = new pg.Pool({ connectionString: database, max: 4 });

/** It dawdles between its read and its write, which leaves the gate time to get between them. */
async function inTransaction(level, reads, write) {
  const client = await pool.connect();
  try {
    await client.query(`begin isolation level ${level}`);
    const { rows } = [await client.query(reads)].flat().at(-1);
    await sleep(30);
    await client.query(`${write(rows[0]) || "select"}; commit`);
  } catch (error) {
    await client.query("rollback");
    if (error.code !== "40001" && error.code !== "40P01") throw error;
  } finally {
    client.release();
  }
}

/** The application's own way to do what each tool does. Each is right by itself. */
const application = {
  deposit: (row) =>
    inTransaction(
      "read committed",
      `select balance from accounts where id = ${row} for update`,
      ({ balance }) =>
        `update accounts set balance = ${balance + 1} where id = ${row}; insert into deposits (account) values (${row})`,
    ),
  refund: (row) =>
    inTransaction(
      "read committed",
      `select from sales where id = ${row} for no key update; select sum(amount)::int from refunds where sale = ${row}`,
      ({ sum }) => sum + 60 <= 100 && `insert into refunds (sale, amount) values (${row}, 60)`,
    ),
  voucher: (row) =>
    inTransaction(
      "serializable",
      `select count(*)::int from vouchers where guest = ${row}`,
      ({ count }) => count < 3 && `insert into vouchers (guest) values (${row})`,
    ),
  note: (row) => pool.query(`update notes set text = 'host' where id = ${row} and text = ''`),
};

const email = {
  send({ to }, { id }) {
    mayDie("before send");
    appendFileSync(mailbox, `${to} ${id}\n`);
    mayDie("after send");
  },
  verify: (_message, { id }) => readFileSync(mailbox, "utf8").includes(` ${id}\n`),
};
const gate = await openGate({ world, database, senders: { email }, sendSeconds: 1, sweepSeconds: 0.5 });
armed = true;

async function handle({ key, tool: name, row }) {
  let receipt = await gate.receipt(key);
  while (!receipt || receipt.outcome === "conflict") {
    const draft = await gate.draft({ key, request: name });
    await draft.agent.call(name, { key, row });
    const committing = new Promise((resolve) => rivals.set(key, resolve));
    const rival = committing.then(() => name !== "note" && application[name](row));
    [receipt] = await Promise.all([draft.submit(), rival]);
  }
  while (receipt.outcome === "review") {
    await application.note(row);
    receipt = await gate.approve(receipt.draft, { reviewer: "lead", changeset: receipt.changeset });
  }
}
await Promise.all(requests.map(handle));

// What a dead process had taken on is free again once its lease has run out.
while ((await gate.outbox()).length > 0) await sleep(200);
await Promise.all([gate.close(), pool.end()]);
