// @module-tag long
// Values that are equal though they are printed otherwise, and rows that are put back: through a run and its regrade.
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithPostgres, postgresUrl } from "../support/postgres.ts";
import { jsonLines } from "../support/project.ts";

const connect = fileURLToPath(new URL("../../dist/db/connect.js", import.meta.url));

function project(engine, schema, tasks) {
  const url = engine === "postgres" ? "url: process.env.APP_URL," : "";
  return scratch({
    "schema.sql": schema,
    "endstate.config.mjs": `import { defineSuite, defineWorld } from "endstate";
      import { ${engine} } from "endstate/${engine}";
      export default defineSuite({ worlds: [defineWorld({ name: "app", backend: ${engine}({ ${url} from: "schema.sql" }) })] });`,
    "agent.mjs": `import { connect } from ${JSON.stringify(connect)};
      export default async ({ databaseUrl, message }) => {
        const connection = await connect(databaseUrl);
        await connection.exec(message).finally(() => connection.close());
        return { text: "Here you are.", done: true };
      };`,
    ...Object.fromEntries(
      Object.entries(tasks).map(([id, [says, effects]]) => [
        `tasks/${id}.json`,
        JSON.stringify({ id, user: { says }, expect: effects }),
      ]),
    ),
  });
}

const run = (cwd) =>
  endstate(["run", ".", "--agent", "./agent.mjs", "-k", "1", "--out", "out"], { cwd, env: { APP_URL: postgresUrl } });

/** By task, the findings against a script that runs the task's SQL. A regrade must find the same. */
async function findingsOn(engine, schema, tasks) {
  const cwd = project(engine, schema, tasks);
  const findings = () =>
    Object.fromEntries(
      jsonLines(cwd, "out/verdicts.jsonl").map((one) => [one.task, one.findings.map(({ message }) => message)]),
    );
  expect(await run(cwd)).toMatchObject({ code: 0 });
  const first = findings();
  expect(await endstate(["regrade", "out"], { cwd, env: { APP_URL: postgresUrl } })).toMatchObject({ code: 0 });
  expect(findings()).toEqual(first);
  return first;
}

const LINKS = (id, time) => `
  create table posts (id integer primary key); create table tags (id integer primary key);
  insert into posts values (1); insert into tags values (1), (2), (3);
  create table plain (post integer references posts, tag integer references tags,
    created_at ${time} default current_timestamp, primary key (post, tag));
  create table numbered (id ${id} primary key, post_id integer, tag_id integer, added ${time} default current_timestamp);
  create table payments (id ${id} primary key, post_id integer, tag_id integer, amount integer);
  insert into plain values (1, 1, '2020-01-01 00:00:00'), (1, 2, '2020-01-01 00:00:00');
  insert into numbered (post_id, tag_id, added) values (1, 1, '2020-01-01 00:00:00'), (1, 2, '2020-01-01 00:00:00');
  insert into payments (post_id, tag_id, amount) values (1, 1, 5), (1, 2, 5);`;
const relink = (...tags) => `delete from plain; delete from numbered;
  insert into plain (post, tag) values ${tags.map((tag) => `(1, ${tag})`)};
  insert into numbered (post_id, tag_id) values ${tags.map((tag) => `(1, ${tag})`)};`;
const swapped = [
  { delete: "plain", key: [1, 1] },
  { insert: "plain", with: { tag: 3 } },
  { delete: "numbered", where: { tag_id: 1 } },
  { insert: "numbered", with: { tag_id: 3 } },
];

function links(engine, schema) {
  test("links that are deleted and put back are no change, and those that are not put back are", async () => {
    const findings = await findingsOn(engine, schema, {
      swapped: [relink(2, 3), swapped],
      copied: [
        `insert into numbered (post_id, tag_id, added) select post_id, tag_id, added from numbered;
         delete from numbered where id <= 2`,
        [],
      ],
      lost: [relink(3), swapped],
      other: [
        `update plain set created_at = '2031-01-01 00:00:00' where tag = 1;
         insert into payments (post_id, tag_id, amount) values (1, 1, 5); delete from payments where id = 1`,
        [],
      ],
    });
    expect([findings.swapped, findings.copied]).toEqual([[], []]);
    expect(findings.lost.join()).toMatch(/plain.*numbered|numbered.*plain/);
    expect(findings.other).toHaveLength(3);
  });
}

function labels(engine, check) {
  test(`a label that ${check} lacks is refused`, async () => {
    const tasks = { typo: ["select 1", [{ update: "orders", key: 1, with: { status: { not: "canceled" } } }]] };
    const { code, stderr } = await run(
      project(engine, `create table orders (id integer primary key, ${check})`, tasks),
    );
    expect([code, stderr]).toEqual([2, expect.stringMatching(/status can never be "canceled".*it's new, cancelled/)]);
  });
}

describe("SQLite", () => {
  links("sqlite", LINKS("integer", "datetime"));
  labels("sqlite", "status text check (status in ('it''s new', 'cancelled'))");
  labels(
    "sqlite",
    `"status" text, constraint one check ([status] = 'it''s new' or status = 'cancelled' or status is null)`,
  );

  test("a time as text fails in a column of milliseconds, and other values compare as the column does", async () => {
    const schema = `create table orders (id integer primary key, due datetime, seen integer, sent datetime, rate real,
        email text collate nocase, status text check (status in ('new') or rate > 0));
      insert into orders values (1, null, null, null, 0.1, '', 'new'), (2, 1700000000000, 1, '2020-01-01', 0, '', 'new');`;
    const time = "2026-03-02T09:00:00Z";
    const fields = { due: time, seen: { not: null }, sent: time, rate: 0.3, email: "Al@X.org", status: "paid" };
    const setting = (due) => [
      `update orders set due = ${due}, seen = ${due}, sent = '${time}', rate = rate + 0.2, email = 'al@x.org', status = 'paid' where id = 1`,
      [{ update: "orders", key: 1, with: fields }],
    ];
    const findings = await findingsOn("sqlite", schema, {
      right: setting(Date.parse(time)),
      text: setting(`'${time}'`),
    });
    expect(findings.right).toEqual([]);
    expect(findings.text.join()).toMatch(/due.*a time as text/);
    expect(findings.text.join()).toMatch(/seen/);
  });
});

describeWithPostgres("Postgres", () => {
  links("postgres", LINKS("serial", "timestamptz"));
  labels("postgres", "status varchar(20) check (status in ('it''s new', 'cancelled'))");

  // A column's type, what the task writes, and what a right and a wrong agent write.
  const CASES = [
    ["interval", "90 minutes", "'1:30'", "'1:31'"],
    ["interval", "1 day", "'24 hours'", "'25 hours'"],
    ["wait", { not: { oneOf: ["PT1H", "2h"] } }, "'3 hours'", "'60 min'"],
    ["interval", { min: "1 hour", max: "PT2H" }, "'90 min'", "'1 day'"],
    ["inet[]", { contains: "10.0.0.1/32" }, "'{10.0.0.1}'", "'{10.0.0.2}'"],
    ["macaddr[]", "{08-00-2B-01-02-03}", "'{08002b010203}'", "'{08002b010204}'"],
    ["money", 1234.5, "1234.50", "1234.51"],
    ["money", { min: 10, max: 20 }, "15", "21"],
    [
      "uuid",
      { equals: "A0EEBC999C0B4EF8BB6D6BB9BD380A11" },
      "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
      "gen_random_uuid()",
    ],
    ["numrange", "[1.5, 2)", "numrange(1.50, 2.00)", "numrange(1.5, 20)"],
    ["tstzrange", "[2026-03-02T09:00+02:00,)", "'[2026-03-02 07:00Z,)'", "'[2026-03-02 09:00Z,)'"],
    ["code", "AB", "'AB'", "'ABC'"],
    ["citext", "Al@X.org", "'al@x.ORG'", "'al@y.org'"],
    ["float8", 0.3, "0.1::float8 + 0.2::float8", "0.3000001"],
    ["float8", { max: 0.3 }, "0.1::float8 + 0.2::float8", "0.31"],
    ["float4", 0.1, "100.1::float4 - 100::float4", "0.101"],
  ];

  test("a value passes in any spelling, in `with`, `where` and `key`, and a near one fails", async () => {
    const schema = `create extension citext; create domain wait as interval; create domain code as char(4);
      create table things (id int primary key, ${CASES.map(([type], at) => `f${at}_ ${type}`)});
      create table hosts (address inet, name citext, lease interval, primary key (address, name));
      create table people (id int primary key, name citext);
      insert into things (id) values (1); insert into hosts values ('::1', 'Home', '1:30'); insert into people values (1, 'al');`;
    const effects = [
      { update: "things", key: 1, with: Object.fromEntries(CASES.map(([, written], at) => [`f${at}_`, written])) },
      { delete: "hosts", key: ["0::0001/128", "HOME"], where: { lease: "90 min" } },
      { update: "people", key: 1, with: { name: "Al" } },
    ];
    const writing = (which) => [
      `update things set ${CASES.map((one, at) => `f${at}_ = ${one[which]}`)}; delete from hosts; update people set name = 'Al'`,
      effects,
    ];
    const findings = await findingsOn("postgres", schema, { right: writing(2), wrong: writing(3) });
    expect(findings.right).toEqual([]);
    expect([...new Set(findings.wrong.join().match(/f\d+_/g))].sort()).toEqual(CASES.map((_, at) => `f${at}_`).sort());
  });

  test("a local time stamp, a search index that a trigger keeps, and a seed's own ids fail no agent", async () => {
    const schema = `create table books (id serial primary key, title text, words tsvector, updated_at timestamp);
      create trigger words before insert or update of title on books for each row
        execute function tsvector_update_trigger('words', 'pg_catalog.english', 'title');
      insert into books (id, title, updated_at) values (1, 'Kim', '2020-01-01');
      create table ahead (id serial primary key); insert into ahead values (5); alter sequence ahead_id_seq restart 100;`;
    const retitled = { update: "books", key: 1, with: { title: "Emma" } };
    const findings = await findingsOn("postgres", schema, {
      right: [
        `update books set title = 'Emma', updated_at = now() at time zone 'Asia/Kathmandu';
         insert into books (title) values ('New'); insert into ahead default values`,
        [retitled, { insert: "books", with: { id: 2 } }, { insert: "ahead", with: { id: 100 } }],
      ],
      late: ["update books set title = 'Emma', updated_at = now() + interval '2 days'", [retitled]],
      index: ["update books set words = ''", []],
    });
    expect(findings).toEqual({
      right: [],
      late: [expect.stringContaining("updated_at")],
      index: [expect.stringContaining("words")],
    });
  });
});
