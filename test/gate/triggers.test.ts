import { expect, test } from "vitest";
import { defineWorld, rulesFor, table, z } from "../../src/index.ts";
import { drafted, gateOn, looseTool, onBothDatabases, rulesOf, scratchSqlite, submitted } from "./support.ts";

const schemaWith = (serial, time) => `
  create table teams (id ${serial}, name text not null unique, seats integer not null default 0, seen ${time});
  create table people (id ${serial}, team integer references teams on delete cascade, name text not null check (name <> ''),
    buddy integer references people deferrable initially deferred, joined ${time} default current_timestamp);
  create table audit (what text, weight double precision);
  insert into teams (name) values ('red'), ('blue');
  insert into people (team, name) values (1, 'a'), (1, 'b');`;

const SCHEMAS = {
  sqlite: `${schemaWith("integer primary key", "datetime")}
    create trigger veto before insert on people when new.name = 'veto' begin select raise(rollback, 'vetoed'); end;
    create trigger skip before insert on people when new.name = 'skip' begin select raise(ignore); end;
    create trigger seat after insert on people begin
      update teams set seats = seats + 1 where id = new.team; insert into audit values (new.name, 0.1 + 0.2); end;
    create trigger stamp after update of name on teams begin update teams set seen = current_timestamp where id = new.id; end;`,
  postgres: `${schemaWith("integer generated always as identity primary key", "timestamptz")}
    create function veto() returns trigger language plpgsql as $$ begin
      if new.name = 'veto' then raise exception 'vetoed'; end if;
      if new.name = 'skip' then return null; end if; return new; end $$;
    create trigger veto before insert on people for each row execute function veto();
    create function seat() returns trigger language plpgsql as $$ begin
      update teams set seats = seats + 1 where id = new.team;
      insert into audit values (new.name, 0.1::float8 + 0.2); return null; end $$;
    create constraint trigger seat after insert on people initially deferred for each row execute function seat();
    create function stamp() returns trigger language plpgsql as $$ begin new.seen := now(); return new; end $$;
    create trigger stamp before update of name on teams for each row execute function stamp();`,
};

const rule = rulesFor();
const tools = {
  insert: looseTool(({ into, row }, { db }) => db[into].insert(row)),
  update: looseTool(({ into, id, row }, { db }) => db[into].update(id, row)),
  remove: looseTool(({ id }, { db }) => db.teams.delete(id)),
};
const hire = (row) => ["insert", { into: "people", row: { team: 1, ...row } }];
const rename = (id, name) => ["update", { into: "teams", id, row: { name } }];
const touched = ({ effects }) => effects.map(({ change }) => `${change.op} ${change.table}`).sort();

onBothDatabases("a database with triggers and cascades", (newDatabase, dialect) => {
  const tables = { teams: table({ row: z.object({ id: z.number().optional(), seats: z.number().optional() }) }) };
  const open = async (...rules) =>
    gateOn(await newDatabase(SCHEMAS[dialect]), {
      world: defineWorld({ name: "crew", tables, tools, rules }),
      createTables: undefined,
    });

  test("what a trigger writes is on the receipt, and verified", async () => {
    const { gate } = await open();
    const draft = await drafted(gate, "a");
    expect((await draft.agent.call(...hire({ name: "c" }))).result.id).toBe(3);
    const receipt = await draft.submit();
    expect([touched(receipt), receipt.unconfirmed]).toEqual([["insert audit", "insert people", "update teams"], []]);
  });

  test("a rule stops what only a trigger did", async () => {
    const { gate, sql } = await open(rule.invariant({ name: "full", table: "teams", holds: ({ seats }) => seats < 2 }));
    expect(rulesOf(await submitted(gate, "a", hire({ name: "c" }), hire({ name: "d" })))).toEqual(["full"]);
    expect(await sql("select * from audit")).toEqual([]);
  });

  test("a limit counts the rows that a cascade deletes", async () => {
    const { gate, sql } = await open(rule.limit({ name: "few", ops: ["delete"], max: 2 }));
    const receipt = await submitted(gate, "a", ["remove", { id: 1 }]);
    expect([receipt.outcome, touched(receipt)]).toEqual([
      "rejected",
      ["delete people", "delete people", "delete teams"],
    ]);
    expect(await sql("select count(*) as n from people")).toEqual([{ n: 2 }]);
  });

  test("a row that was moved out of a cascade's way stays", async () => {
    const { gate, sql } = await open();
    await submitted(
      gate,
      "a",
      rename(1, "old"),
      ["update", { into: "people", id: 1, row: { team: 2 } }],
      ["remove", { id: 1 }],
    );
    expect(await sql("select name from people")).toEqual([{ name: "a" }]);
  });

  test("an approval does not cover a cascade that has grown since", async () => {
    const { gate, sql } = await open(rule.limit({ name: "any", max: 0, action: "review" }));
    const approve = ({ draft, changeset }) => gate.approve(draft, { reviewer: "lead", changeset });
    const waiting = await submitted(gate, "a", ["remove", { id: 2 }], hire({ name: "c" }));
    await sql("update people set team = 2 where id = 2");
    const again = await approve(waiting);
    expect([again.outcome, again.effects.length]).toEqual(["review", waiting.effects.length + 1]);
    expect((await approve(again)).done).toBe(true);
  });

  test("a host need not expect a trigger's time stamp", async () => {
    const { gate } = await open();
    const asked = { key: "a", expect: [{ update: "teams", key: 1, with: { name: "green" } }] };
    expect(await submitted(gate, asked, rename(1, "green"))).toMatchObject({ findings: [], done: true });
  });

  test("a draft finds its own write under another spelling of the key", async () => {
    const { gate } = await open();
    const draft = await drafted(gate, "a", rename(1, "green"));
    expect((await draft.agent.call("update", { into: "teams", id: "01", row: { seats: 5 } })).result).toMatchObject({
      name: "green",
      seats: 5,
    });
  });

  test.each([
    ["a check", { name: "" }],
    ["a foreign key", { name: "c", team: 9 }],
    ["a deferred foreign key", { name: "c", buddy: 99 }],
    ["a trigger that rolls back", { name: "veto" }],
    ["a trigger that drops the row", { name: "skip" }],
  ])("%s refuses the call, and the rest of the draft commits", async (_, row) => {
    const { gate, sql } = await open();
    const draft = await drafted(gate, "a", rename(1, "green"));
    expect((await draft.agent.call(...hire(row))).outcome).toBe("refused");
    await draft.agent.call(...rename(2, "teal"));
    expect(touched(await draft.submit())).toEqual(["update teams", "update teams"]);
    expect(await sql("select name from teams order by id")).toEqual([{ name: "green" }, { name: "teal" }]);
    expect((await gate.verify()).problems).toEqual([]);
  });
});

test("on SQLite, a row that REPLACE removes is a change like any other", async () => {
  const database = await scratchSqlite(`
    create table seats (id integer primary key, code text collate nocase unique on conflict replace, guest text);
    create table latest (name text primary key, guest text) without rowid;
    create table visits (guest text unique);
    insert into seats values (1, 'A1', 'ada'), (2, 'A2', 'bob'), (3, 'A3', 'cy');
    insert into latest values ('guest', 'cy');
    insert into visits values ('dee');
    create trigger note after insert on seats begin
      replace into latest values ('guest', new.guest); insert or ignore into visits values (new.guest); end;`);
  const rules = [rule.limit({ name: "one-seat", table: "seats", ops: ["delete"], max: 1 })];
  const { gate } = await gateOn(database, {
    world: defineWorld({ name: "hall", tools, rules, backend: { prepare() {} } }),
  });
  const book = ["insert", { into: "seats", row: { code: "a1", guest: "dee" } }];
  const move = ["update", { into: "seats", id: 3, row: { code: "A2" } }];
  expect(rulesOf(await submitted(gate, "a", book, move))).toEqual(["one-seat"]);
  const receipt = await submitted(gate, "b", book, ["update", { into: "seats", id: 3, row: { guest: "eve" } }]);
  expect([touched(receipt), receipt.done]).toEqual([
    ["delete seats", "insert seats", "update latest", "update seats"],
    true,
  ]);
});
