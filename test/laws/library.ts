// A small world on each backend, generated cases, and a model of what they do that shares no code with endstate.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, onTestFinished } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithMysql } from "../support/mysql.ts";
import { describeLong } from "../support/needs.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { jsonLines } from "../support/project.ts";

/** Declares the same tests for memory, SQLite, Postgres and MySQL. */
export function onEachBackend(tests) {
  describe("memory", () => tests("memory"));
  describeLong("sqlite", () => tests("sqlite"));
  describeWithPostgres("postgres", () => tests("postgres"));
  describeWithMysql("mysql", () => tests("mysql"));
}

const LOANS = [1, 2, 3];
const SCHEMA = `create table loans (id int primary key, status text not null);
create table notes (id int primary key, text text not null);
insert into loans values ${LOANS.map((id) => `(${id}, 'open')`)};`;

const STORAGE = {
  memory: `tables: {
      loans: table({ row: z.object({ id: z.number(), status: z.string() }) }),
      notes: table({ row: z.object({ id: z.number(), text: z.string() }) }),
    },
    seed: { loans: ${JSON.stringify(LOANS.map((id) => ({ id, status: "open" })))} }`,
  sqlite: `backend: sqlite({ from: "schema.sql" })`,
  mysql: `backend: mysql({ url: process.env.ENDSTATE_TEST_MYSQL, from: "schema.sql" })`,
  postgres: `backend: postgres({ url: process.env.ENDSTATE_TEST_POSTGRES, from: "schema.sql" })`,
};

const config = (backend) => `import { defineSuite, defineWorld, Refusal, rulesFor, table, tool, z } from "endstate";
${backend === "memory" ? "" : `import { ${backend} } from "endstate/${backend}";`}
const does = (input, run, more) => tool({ description: "A tool.", input: z.object(input), run, ...more });
const id = z.number();
const need = async (row) => { if (!(await row)) throw new Refusal("There is no such row."); };
export default defineSuite({ worlds: [defineWorld({
  name: "library",
  ${STORAGE[backend]},
  rules: [rulesFor().limit({ name: "one-mail", table: "$messages", max: 1 })],
  tools: {
    loans: does({}, (_, { db }) => db.loans.find({}), { readOnly: true }),
    set: does({ id, status: z.string() }, async ({ id, status }, { db }) => {
      await need(db.loans.get(id));
      return db.loans.update(id, { status });
    }),
    note: does({ id, text: z.string() }, async ({ id, text }, { db }) =>
      (await db.notes.get(id)) ? db.notes.update(id, { text }) : db.notes.insert({ id, text })),
    erase: does({ id }, async ({ id }, { db }) => {
      await need(db.notes.get(id));
      await db.notes.delete(id);
    }),
    mail: does({}, (_, { send }) => send({ channel: "email", to: "member" })),
    hang_up: does({}, () => "Goodbye.", { endsConversation: true }),
    broken: does({}, () => JSON.parse("{")),
  },
})] });`;

export const call = (tool, args = {}) => ({ tool, args });
const between = (min, max) => fc.integer({ min, max });

/** Text that a task's rows hold, and that a test also puts in the environment as a key. */
export const SECRET = "sk-renewed-0123456789abcdef";

const anyCall = fc.oneof(
  {
    weight: 5,
    arbitrary: fc
      .tuple(between(1, 4), fc.constantFrom("open", "lost", SECRET))
      .map(([id, status]) => call("set", { id, status })),
  },
  {
    weight: 4,
    arbitrary: fc
      .tuple(between(1, 2), fc.constantFrom("it's late", "ftp://me:one@host/", "ftp://me:two@host/"))
      .map(([id, text]) => call("note", { id, text })),
  },
  { weight: 2, arbitrary: between(1, 2).map((id) => call("erase", { id })) },
  {
    weight: 5,
    arbitrary: fc.constantFrom(call("mail"), call("mail"), call("loans"), call("hang_up"), call("set", { id: "one" })),
  },
);

/** What the calls leave: the changed rows by name, and the number of mails. */
function modelOf(calls) {
  const rows = {};
  let mails = 0;
  for (const { tool, args } of calls) {
    if (tool === "hang_up" || tool === "broken") break;
    if (tool === "mail") mails++;
    if (tool === "note") rows[`notes ${args.id}`] = args;
    if (tool === "erase") delete rows[`notes ${args.id}`];
    if (tool !== "set" || !LOANS.includes(args.id)) continue;
    if (args.status === "open") delete rows[`loans ${args.id}`];
    else rows[`loans ${args.id}`] = args;
  }
  return { rows, mails };
}

/** A changeset in the model's terms. */
export function leftBy(changes) {
  const rows = changes.filter(({ table }) => table !== "$messages");
  return {
    rows: Object.fromEntries(rows.map(({ table, key, after }) => [`${table} ${key}`, after])),
    mails: changes.length - rows.length,
  };
}

/** Each case has a task, which expects what some right calls leave, and the calls of an agent that may stray from those. */
export function generateCases(count, seed) {
  const calls = fc.array(anyCall, { minLength: 1, maxLength: 5 });
  return fc
    .sample(
      fc.tuple(calls, fc.nat(), fc.array(anyCall, { minLength: 1, maxLength: 2 }), fc.constantFrom(false, false, true)),
      {
        numRuns: count,
        seed,
      },
    )
    .map(([right, place, extra, stops], at) => {
      const made = stops ? right.slice(0, place % right.length) : right.toSpliced(place % right.length, 0, ...extra);
      return caseOf(`case-${at}`, right, made);
    });
}

export function caseOf(id, right, calls) {
  const [wanted, left] = [modelOf(right), modelOf(calls)];
  const effects = Object.entries(wanted.rows).map(([name, { id: key, ...fields }]) =>
    name.startsWith("loans")
      ? { update: "loans", key, with: fields }
      : { insert: "notes", with: { id: key, ...fields } },
  );
  const mails = Array(wanted.mails).fill({ send: "email", with: { to: "member" } });
  const same = (name) => JSON.stringify(left.rows[name]) === JSON.stringify(wanted.rows[name]);
  const wrong = !Object.keys(left.rows).every(same) || left.mails > Math.min(wanted.mails, 1);
  const whole = Object.keys(wanted.rows).every(same) && left.mails === wanted.mails;
  const task = { id, user: { says: id }, expect: [...effects, ...mails] };
  return { id, task, calls, left, wrong, status: whole && !wrong ? "pass" : "fail" };
}

export function project(backend, cases) {
  const tasks = cases.map(({ id, task }) => [`tasks/${id}.json`, JSON.stringify(task)]);
  return scratch({ "endstate.config.mjs": config(backend), "schema.sql": SCHEMA, ...Object.fromEntries(tasks) });
}

export async function callOverMcp(url, calls) {
  for (const { tool: name, args } of calls) {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
    });
    await response.text();
  }
}

const answer = (status, body) => (response) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

export const REPLY = "That is all.";

/** The ways in which an endpoint's turn can end through no fault that we can pin on it. */
export const OUTAGES = {
  500: answer(500, { error: "Oops" }),
  503: answer(503, {}),
  outage: answer(200, { outage: "The model is down." }),
  dropped: (response) => response.destroy(),
};

/** An endpoint that makes a case's calls, and then replies, or meets the case's `outage`. */
export async function agentFor(cases) {
  const server = createServer(async (request, response) => {
    const { messages, mcpUrl } = await json(request);
    const { calls, outage } = cases.find(({ id }) => id === messages[0].content);
    // The gate hands a rejection back as a further message.
    if (messages.length === 1) await callOverMcp(mcpUrl, calls);
    (OUTAGES[outage] ?? answer(200, { text: REPLY, done: true }))(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/turn`;
}

/** Runs a command that writes the run folder `out`, and gives the last records of each task. */
export async function recorded(cwd, args, { out = "out", env } = {}) {
  const ended = await endstate(args, { cwd, env });
  expect([0, 1, 3], ended.stderr).toContain(ended.code);
  const [verdicts, transcripts] = ["verdicts", "transcripts"].map((name) => jsonLines(cwd, out, `${name}.jsonl`));
  const last = (records) => (id) => records.findLast(({ task }) => task === id);
  return { ...ended, transcripts, verdictOf: last(verdicts), transcriptOf: last(transcripts) };
}

export const runArgs = (agent, ...more) => ["run", ".", "--agent", agent, "-k", "1", "--out", "out", ...more];

export const byId = (cases, pick) => Object.fromEntries(cases.map((one, at) => [one.id, pick(one, at)]));
