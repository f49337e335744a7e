import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { defineWorld, rulesFor, tool, z } from "../../src/index.ts";
import { tasksOn } from "../sandbox/contract.ts";
import { onPostgres, onSqlite } from "../sandbox/sql-support.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { agentThat, attempt, call } from "../support/store.ts";

const POSTGRES = `
create table tickets (id uuid primary key default gen_random_uuid(), topic text, opened timestamptz default now());
create table refunds (id serial primary key, ticket uuid not null references tickets, amount numeric check (amount > 0));
create table events (id uuid primary key default gen_random_uuid(), ticket uuid references tickets);
create table audit (topic text, at timestamptz default now());
create function note() returns trigger language plpgsql as $$ begin
  insert into events (ticket) values (new.id); insert into audit (topic) values (new.topic); return null;
end $$;
create trigger note after insert on tickets for each row execute function note();`;

const ID = "id text primary key default (hex(randomblob(16)))";
const NOW = "text default (strftime('%Y-%m-%d %H:%M:%f', 'now'))";
const SQLITE = `
create table tickets (${ID}, topic text, opened ${NOW});
create table refunds (id integer primary key, ticket text not null references tickets, amount real check (amount > 0));
create table events (${ID}, ticket text references tickets);
create table audit (topic text, at ${NOW});
create trigger note after insert on tickets begin
  insert into events (ticket) values (new.id); insert into audit (topic) values (new.topic);
end;`;

const does = (input, run) => tool({ description: "A tool.", input: z.object(input), run });
const tools = {
  open: does({ topic: z.string() }, (row, { db }) => db.tickets.insert(row)),
  open_by_chance: does({}, (_, { db }) => db.tickets.insert({ id: randomUUID(), topic: "late" })),
  events: does({}, (_, { db }) => db.events.find()),
  refund: does({ ticket: z.string(), amount: z.number() }, (row, { db }) => db.refunds.insert(row)),
};
const rules = [rulesFor().limit({ name: "cap", table: "refunds", sum: "amount", max: 80 })];
const open = call("open", { topic: "late" });
const solution = [open, call("refund", { ticket: { $result: "1.id" }, amount: 10 })];

/** The first turn opens a ticket. Each later try refunds the next amounts, on the ticket that the agent was shown. */
async function refunding(backend, opening, ...tries) {
  const [task] = await tasksOn(defineWorld({ name: "app", backend, tools, rules }), { solution });
  let ticket: unknown;
  const agent = agentThat(async (turn) => {
    if (ticket) await turn.call(tries.shift().map((amount) => call("refund", { ticket, amount })));
    else ticket = (await turn.call(opening))[0].result.id;
    return { text: "Anything else?" };
  });
  const replies = ["And my money?"];
  const user = { seat: () => async () => ({ text: replies.shift() }) };
  return attempt(task, { ...agent, info: { name: "test", kind: "custom" } }, { gate: true, user });
}

describe.each([
  ["SQLite", describe, () => onSqlite.backend(SQLITE)],
  ["Postgres", describeWithPostgres, () => onPostgres.backend(POSTGRES)],
])("a gated trial", (name, describeOn, backend) => {
  describeOn(`on ${name}`, () => {
    test("keeps the random key that an earlier turn committed, through two rejections", async () => {
      const { verdict, transcript } = await refunding(backend(), [open], [90], [50, 50], [10]);
      expect(verdict).toMatchObject({ status: "pass", gate: { rules: ["cap"], wasGood: false, retried: true } });
      expect(transcript.changes.map(({ table }) => table).sort()).toEqual(["audit", "events", "refunds", "tickets"]);
    });

    test("fails on a wrong amount that the rules allow, after a write that the database refused", async () => {
      const { verdict } = await refunding(backend(), [open], [-1, 90], [20]);
      expect(verdict).toMatchObject({ status: "fail", findings: [{ kind: "wrong_value", field: "amount" }] });
    });

    test.each([
      ["a tool's own random key", [call("open_by_chance")]],
      ["a trigger's random key that the agent has read", [open, call("events")]],
    ])("is an error, and no failure, when it cannot bring back %s", async (_what, opening) => {
      const { verdict } = await refunding(backend(), opening, [90], [10]);
      expect(verdict).toMatchObject({ status: "error", error: expect.stringContaining("cannot go back") });
    });
  });
});
