// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { describe, expect, test } from "vitest";
import { appProject } from "../support/app.ts";
import { endstate } from "../support/cli.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";
import { read, record, taskIn } from "./support.ts";

const schema = (
  engine,
) => `create table tenants (id integer primary key, name text not null unique, owner_id integer ${engine === "sqlite" ? "references customers (id)" : ""});
create table customers (id integer primary key, tenant_id integer not null references tenants (id), name text not null,
  email varchar(40) not null unique, phone text, api_token text);
create table products (sku text primary key, tenant_id integer not null references tenants (id), name text not null);
create table orders (id integer primary key, customer_id integer not null references customers (id) deferrable initially deferred,
  tenant_id integer not null references tenants (id), sku text not null references products (sku),
  status text not null, quantity integer not null check (quantity between 1 and 5), placed_at timestamp not null, note text);
${engine === "sqlite" ? "" : "alter table tenants add foreign key (owner_id) references customers (id);"}`;

const LIVE = `insert into tenants values (1, 'Acme', null);
insert into customers values (5, 1, 'Ada Okafor', 'ada@okafor.test', '+44 20 7946 0123', 'tok9f8e7d6c5b4a'), (6, 1, 'Not Wanted', 'no@b.test', null, null);
update tenants set owner_id = 5;
insert into products values ('K-1', 1, 'Kettle');
insert into orders values (42, 5, 1, 'K-1', 'paid', 2, '${new Date(Date.now() - 240.5 * 3_600_000).toISOString()}', 'Ada asks us to write to ada@okafor.test or bob@else.test');`;

function startingRowsOn(engine) {
  const project = (tasks = [], world = "") =>
    appProject(
      { "schema.sql": schema(engine), "agent.mjs": 'export default () => "Hello.";' },
      { engine, tasks, world },
    );
  const listed = async (given, more, world) => {
    const cwd = project([{ id: "t", given, user: { says: "Hi." }, expect: [], ...more }], world);
    const { code, stdout, stderr } = await endstate(["list", "--task", "t"], { cwd });
    return { code, text: (stdout + stderr).replace(/\s+/g, " ") };
  };

  test("what given leaves out is filled in, the same way every time, and listed", async () => {
    const given = {
      orders: [
        { id: 1, status: "paid" },
        { id: 2, status: "paid", customer_id: 77 },
      ],
    };
    const { code, text } = await listed(given);
    expect([code, text]).toEqual([0, expect.stringMatching(/Filled in .*a new row of tenants: id=9001 name="name-1"/)]);
    expect(text.match(/new row of \w+/g).sort()).toEqual(
      ["customers", "customers", "products", "tenants"].map((name) => `new row of ${name}`),
    );
    expect(text).toMatch(/row 1 of orders: quantity=1 .*tenant_id=9001/);
    expect((await listed(given)).text).toBe(text);
  });

  test("what could decide the answer is asked for, all at once", async () => {
    const rule = `rules: [(await import("endstate")).rulesFor().invariant({ name: "recent", table: "orders", holds: (row) => row.placed_at > "2020" })]`;
    const { code, text } = await listed(
      { orders: [{ id: 1 }] },
      { expect: [{ update: "orders", key: 1, with: { quantity: 3 } }] },
      rule,
    );
    expect(code).toBe(2);
    expect(text).toContain(
      'orders.status (a status); orders.quantity (the expectation reads it); orders.placed_at (the rule "recent" reads it)',
    );
  });

  test("a live row comes with its parents, and without anyone's details", async () => {
    const cwd = project();
    const from = engine === "sqlite" ? join(cwd, "live.db") : await scratchPostgres(schema(engine) + LIVE);
    if (engine === "sqlite") new Database(from).exec(schema(engine) + LIVE);
    const bytes = () => engine === "sqlite" && readFileSync(from).toString("base64");
    const before = bytes();
    const flags = ["--from", from, "--say", "I am Ada Okafor, ADA@okafor.test.", "--id", "mine"];
    expect(await record(cwd, [...flags, "--row", "orders:42"])).toMatchObject({ code: 0 });
    const { given, user } = taskIn(cwd, "tasks/mine.yaml");
    expect(read(cwd, "tasks/mine.yaml")).not.toMatch(/\bada\b|okafor|7946|9f8e7d|bob@|Wanted/i);
    const [{ name, email }] = given.customers;
    expect(user.says).toBe(`I am ${name}, ${email}.`);
    expect(given.products).toEqual([{ sku: "K-1", tenant_id: 1, name: "Kettle" }]);
    expect(given.tenants.at(-1)).toEqual({ id: 1, owner_id: 5 });
    expect(given.orders).toMatchObject([
      {
        status: "paid",
        placed_at: { now: expect.stringMatching(/^-10d3\dm$/) },
        note: `${name.split(" ")[0]} asks us to write to ${email} or person2@example.com`,
      },
    ]);
    expect(bytes()).toBe(before);
    expect(await record(cwd, [...flags, "--force", "--row", "orders:43"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/orders has no row with id 43.*Check the key/s),
    });
  });
}

describe("starting rows on SQLite", () => startingRowsOn("sqlite"));
describeWithPostgres("starting rows on Postgres", () => startingRowsOn("postgres"));
