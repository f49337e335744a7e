// @module-tag long
import { describe, expect, test } from "vitest";
import { describeWithMysql } from "../support/mysql.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { onMysql, onPostgres, onSqlite } from "./sql-support.ts";

const SCHEMA = `
  create table authors (id integer primary key, name varchar(40) not null unique, land varchar(9) default 'unknown');
  create table books (id integer primary key, author integer not null, foreign key (author) references authors (id));`;

const ids = Array.from({ length: 130 }, (_, at) => at + 1);
const authors = ids.map((id) => ({ id, name: `O'Neill ${id}`, ...(id % 50 === 0 && { land: "IE" }) }));
const books = ids.map((id) => ({ id, author: id }));

function largeSeeds({ start }) {
  const seeded = async (seed) => (await start(SCHEMA, { world: { seed } })).rows;

  test("a large seed is written whole, with its defaults, even with children before their parents", async () => {
    const rows = await seeded({ books, authors });
    expect(await rows.find("authors")).toEqual(authors.map((author) => ({ land: "unknown", ...author })));
    expect(await rows.find("books")).toEqual(books);
  });

  test("a wrong row in a large seed is named", async () => {
    await expect(seeded({ authors: authors.with(119, { id: 120, name: "O'Neill 1" }) })).rejects.toThrow(
      "seed row 120 of authors",
    );
  });
}

describe("on SQLite", () => {
  largeSeeds(onSqlite);

  test("a later row of a large seed is laid over an earlier one with its key", async () => {
    const { rows } = await onSqlite.start(SCHEMA, {
      world: { seed: { authors: [...authors, { id: 1, land: "NZ" }] } },
    });
    expect(await rows.get("authors", "1")).toEqual({ id: 1, name: "O'Neill 1", land: "NZ" });
  });
});
describeWithPostgres("on Postgres", () => largeSeeds(onPostgres));
describeWithMysql("on MySQL", () => largeSeeds(onMysql));
