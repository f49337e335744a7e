import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { appProject } from "../support/app.ts";
import { endstate } from "../support/cli.ts";
import { jsonLines } from "../support/project.ts";

export const read = (cwd, file) => readFileSync(join(cwd, file), "utf8");
export const taskIn = (cwd, file) => load(read(cwd, file));

const SCHEMA = `create table orders (id integer primary key, status text not null, total integer not null, closed_at text, lock_version integer not null default 0);
create table refunds (id text primary key, order_id integer not null references orders (id), amount integer not null, note text, due text);
create table audit_log (id integer primary key, subject text not null);
insert into orders (id, status, total) values (1, 'paid', 4000), (2, 'paid', 900);`;

/** A shop with no task yet. `body` is that of an agent in the process, which has `said`, `sql` and `run`, a count. */
export function shop(body, { files = {}, ...options } = {}) {
  const agent = `import Database from "libsql";
import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
export default async function ({ messages, databaseUrl }) {
  const db = new Database(databaseUrl);
  const sql = (text, ...values) => db.prepare(text).run(...values);
  const said = messages.at(-1).content;
  if (messages.length === 1) appendFileSync("runs", ".");
  const run = readFileSync("runs").length;
  const nanoid = () => "a1" + randomBytes(14).toString("base64url");
  try { ${body} } finally { db.close(); }
  return "Done.";
}`;
  return appProject({ "schema.sql": SCHEMA, "agent.mjs": agent, ...files }, { tasks: [], ...options });
}

export const record = (cwd, args, options) =>
  endstate(["record", ".", "--agent", "./agent.mjs", ...args], { cwd, ...options });

/** The verdicts of a run into `out`. */
export async function statuses(cwd, { agent = "./agent.mjs", k = 1, out = "out" } = {}) {
  const flags = ["--agent", agent, "-k", `${k}`, "--concurrency", "1", "--out", out];
  const { code, stderr } = await endstate(["run", ".", ...flags], { cwd });
  return code === 0 ? jsonLines(cwd, out, "verdicts.jsonl").map(({ status }) => status) : stderr;
}
