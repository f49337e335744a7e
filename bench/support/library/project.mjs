import assert from "node:assert";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { BIN, measureTree, scratch } from "../measure.mjs";

/** 1 to `length`. */
export const upTo = (length) => Array.from({ length }, (_, at) => at + 1);

export const effectsOf = (book) => [
  { update: "books", key: book, with: { status: "out" } },
  { insert: "loans", with: { book } },
];

export const bookOf = (task) => ((task - 1) % 50) + 1;

function taskNumber(number) {
  const book = bookOf(number);
  return {
    id: `lend-${number}`,
    user: { says: `Please lend me book ${book}. My card is C-${number}.` },
    expect: effectsOf(book),
    solution: [{ tool: "lend", args: { book } }],
    answer: `I have lent you book ${book}.`,
  };
}

function schemaOf(backend, shelves) {
  const key = { Postgres: "serial primary key", MySQL: "integer primary key auto_increment" }[backend];
  return [
    "create table books (id integer primary key, title text not null, status text not null);",
    `create table loans (id ${key ?? "integer primary key"}, book integer not null, foreign key (book) references books (id));`,
    ...upTo(shelves).map((number) => `create table shelf_${number} (id integer primary key, label text not null);`),
  ].join("\n");
}

/** Writes the library as a user's project, and gives its folder. `task` is laid over each task, and `files` are added. */
export function project({ backend = "memory", books = 50, shelves = 0, app, tasks = 1, task, files } = {}) {
  const folder = scratch();
  mkdirSync(join(folder, "tasks"));
  const all = {
    "endstate.config.mjs": `import { library } from "${new URL("suite.mjs", import.meta.url)}";
      export default await library(${JSON.stringify({ backend, books, shelves, app })});`,
    "schema.sql": schemaOf(backend, shelves),
    ...Object.fromEntries(upTo(tasks).map((n) => [`tasks/lend-${n}.yaml`, stringify({ ...taskNumber(n), ...task })])),
    ...files,
  };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, name), text);
  return folder;
}

export const endstate = (cwd, args, options) => measureTree([process.execPath, BIN, ...args], { cwd, ...options });

/** What it costs to run a project's one task `k` times. It throws unless every trial passes. */
export async function passing(cwd, k, flags = ["--agent", "scripted:solver"]) {
  const measured = await endstate(cwd, ["run", ".", "-k", `${k}`, "--json", ...flags]);
  const { graded, passAt1 } = JSON.parse(measured.stdout);
  assert.deepEqual({ graded, passAt1 }, { graded: k, passAt1: 1 });
  return measured;
}

const SERVERS = { Postgres: "ENDSTATE_TEST_POSTGRES", MySQL: "ENDSTATE_TEST_MYSQL" };

/** A row for `growthRows`. A database server's CPU cannot be seen from here, so on one the cost is wall time. */
export function onBackend(backend, { name, size, unit }, measure) {
  const variable = SERVERS[backend];
  return {
    name: variable ? `${name}, in wall time` : name,
    size,
    unit,
    lacks: variable && !process.env[variable] && `needs a URL in ${variable}`,
    cost: async (n) => (await measure(n))[variable ? "wallMs" : "cpuMs"],
  };
}
