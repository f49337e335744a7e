import { expect, test } from "vitest";
import { defineWorld, Refusal, rulesFor, table, tool, z } from "../../src/index.ts";
import { drafted, gateOn, looseTool, onBothDatabases, rulesOf, submitted } from "./support.ts";

const schemaWith = (serial, time, state, later) => `
  create table accounts (id ${serial}, balance numeric(10, 2) not null default 0 check (balance >= 0),
    state ${state} not null default 'open', frozen integer not null default 0, card integer ${later});
  create table cards (id ${serial}, account integer not null references accounts, place integer unique);
  create table charges (id ${serial}, account integer not null references accounts, amount numeric(10, 2) not null);
  create table tariffs (id ${serial}, fee numeric(10, 2) not null);
  create table fees (id ${serial}, amount numeric(10, 2) not null);
  create table seats (tenant integer, id integer, holder text, since ${time} not null default current_timestamp,
    primary key (tenant, id));
  create view rich as select * from accounts where balance > 50;
  insert into accounts (balance) values (100);
  insert into cards (account, place) values (1, 1), (1, 2);
  insert into tariffs (fee) values (1);
  insert into seats (tenant, id, holder) values (1, 1, 'a'), (2, 1, 'b');`;
const CHARGE = `update accounts set balance = balance - new.amount where id = new.account;
  insert into fees (amount) select fee from tariffs;`;

const SCHEMAS = {
  sqlite: `${schemaWith("integer primary key autoincrement", "datetime", "text", "references cards")}
    create trigger charge after insert on charges begin ${CHARGE} end;`,
  postgres: `create type state as enum ('open', 'closed');
    ${schemaWith("serial primary key", "timestamptz", "state", "")}
    alter table accounts add foreign key (card) references cards;
    create function charge() returns trigger language plpgsql as $$ begin ${CHARGE} return null; end $$;
    create trigger charge after insert on charges for each row execute function charge();`,
};

const rule = rulesFor();
const tools = {
  insert: looseTool(({ into, row }, { db }) => db[into].insert(row)),
  update: looseTool(({ into, id, row }, { db }) => db[into].update(id, row)),
  remove: looseTool(({ from, id }, { db }) => db[from].delete(id)),
  credit: tool({
    description: "Add to a balance.",
    input: z.object({ id: z.number(), amount: z.number().default(500) }),
    run: async ({ id, amount }, { db }) =>
      db.accounts.update(id, { balance: Number((await db.accounts.get(id)).balance) + amount }),
  }),
  charge_once: looseTool(async ({ account, amount }, { db }) => {
    if ((await db.charges.count({ account, amount })) > 0) throw new Refusal("Already charged.");
    await db.charges.insert({ account, amount });
  }),
  swap: looseTool(async (_, { db }) => {
    await db.cards.update(1, { place: 0 });
    await db.cards.update(2, { place: 1 });
    await db.cards.update(1, { place: 2 });
  }),
};
const insert = (into, row) => ["insert", { into, row }];
const update = (into, id, row) => ["update", { into, id, row }];
const charge = (amount, account = 1) => insert("charges", { account, amount });
const credit = (amount, id = 1) => ["credit", { id, amount }];

onBothDatabases("a bank's schema", (newDatabase, dialect) => {
  const open = async (more = {}) => {
    const world = defineWorld({ name: "bank", tools, ...more, backend: { prepare() {} } });
    const opened = await gateOn(await newDatabase(SCHEMAS[dialect]), { world, createTables: undefined });
    const column = async (query) => (await opened.sql(query)).map((row) => Number(Object.values(row)[0]));
    return { ...opened, column };
  };

  test("a write cannot wipe out what a trigger added to the same number", async () => {
    const { gate, column } = await open();
    expect((await submitted(gate, "a", charge(10), credit(5))).done).toBe(true);
    expect(await column("select balance from accounts")).toEqual([95]);
  });

  test("a number that a tool works out as a trigger does is not moved twice", async () => {
    const { gate, column } = await open();
    const calls = [insert("accounts", { balance: 50 }), charge(10, 2), update("accounts", 2, { balance: 40 })];
    expect((await submitted(gate, "a", ...calls)).done).toBe(true);
    expect(await column("select balance from accounts where id = 2")).toEqual([40]);
  });

  test("writes that work only one after another commit", async () => {
    const { gate, column } = await open();
    const circle = [insert("accounts", {}), insert("cards", { account: 2 }), update("accounts", 2, { card: 3 })];
    expect((await submitted(gate, "a", ...circle)).done).toBe(true);
    expect((await submitted(gate, "b", ["swap"])).done).toBe(true);
    expect(await column("select card from accounts where id = 2")).toEqual([3]);
    expect(await column("select place from cards where id < 3 order by id")).toEqual([2, 1]);
  });

  test("a write that the database refuses is refused at once, without the row's values", async () => {
    const { gate, column } = await open();
    const draft = await drafted(gate, "a");
    const { outcome, result } = await draft.agent.call(...credit(-200));
    expect([outcome, /balance/.test(result.error), /100/.test(result.error)]).toEqual(["refused", true, false]);
    await draft.agent.call(...credit(250));
    expect([(await draft.submit()).done, await column("select balance from accounts")]).toEqual([true, [350]]);
  });

  test("a tool finds the draft's own row however a number is spelt", async () => {
    const { gate, column } = await open();
    const once = (account, amount) => ["charge_once", { account, amount }];
    await submitted(gate, "a", once("1", 10), once(1, "10.00"), once("1", "10"));
    expect(await column("select amount from charges")).toEqual([10]);
  });

  test("a declared key that fits several rows writes none of them", async () => {
    const { gate, sql } = await open({ tables: { seats: table({ row: z.object({ id: z.number() }) }) } });
    await expect(submitted(gate, "a", update("seats", 1, { holder: "c" }))).rejects.toThrow("several rows");
    expect(await sql("select holder from seats order by tenant")).toEqual([{ holder: "a" }, { holder: "b" }]);
  });

  test("newKey draws on the table's own sequence, so the host's next insert works", async () => {
    const tables = { tariffs: table({ row: z.object({ id: z.number() }), newKey: (n) => n }) };
    const { gate, sql, column } = await open({ tables });
    await submitted(gate, "a", insert("tariffs", { fee: 2 }));
    await sql("insert into tariffs (fee) values (3)");
    expect(await column("select id from tariffs order by id")).toEqual([1, 2, 3]);
  });

  test("an approval does not cover another amount from a trigger", async () => {
    const { gate, sql } = await open({ rules: [rule.limit({ name: "any", max: 0, action: "review" })] });
    const approve = ({ draft, changeset }) => gate.approve(draft, { reviewer: "lead", changeset });
    const waiting = await submitted(gate, "a", charge(10));
    await sql("update tariffs set fee = 900");
    const again = await approve(waiting);
    expect([again.outcome, (await approve(again)).done]).toEqual(["review", true]);
  });

  test("an argument that is left to its default counts towards a limit", async () => {
    const { gate } = await open({ rules: [rule.limit({ name: "large", tool: "credit", sum: "amount", max: 200 })] });
    expect(rulesOf(await submitted(gate, "a", ["credit", { id: 1 }]))).toEqual(["large"]);
  });

  const limited = (more) => rule.limit({ name: "r", table: "accounts", max: 1, ...more });
  test.each([
    ["a view", limited({ table: "rich" }), "the view rich"],
    ["true for a number", limited({ where: { frozen: true } }), "accounts.frozen"],
    ["text for a number", limited({ where: { id: "1" } }), "Write it as 1."],
    ["a misspelt argument", limited({ table: undefined, tool: "credit", sum: "amout" }), 'Did you mean "amount"?'],
    ...(dialect === "postgres"
      ? [
          ["a decimal without its scale", limited({ where: { balance: 0 } }), 'Write it as "0.00".'],
          [
            "a guard of no state",
            rule.states({ name: "r", table: "accounts", field: "state", guards: { closd: () => false } }),
            'Did you mean "closed"?',
          ],
        ]
      : []),
  ])("a rule that could never fire keeps the gate shut: %s", async (_, idle, said) => {
    const error = await open({ rules: [idle] }).catch((thrown) => thrown);
    expect(`${error.message} ${error.hint}`).toContain(said);
  });
});
