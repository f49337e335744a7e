import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { endstate, scratch } from "./cli.ts";
import { postgresUrl } from "./postgres.ts";
import { jsonLines } from "./project.ts";

const LOANS = `create table loans (id integer primary key, status text not null);
insert into loans values (7, 'open'), (8, 'open');`;

export const RENEW = "update loans set status = 'renewed' where id = 7";

/** Defines `sql(text)` on DATABASE_URL, with one connection for the life of the process. */
export const SQL = {
  sqlite: `import Database from "libsql";
const db = new Database(process.env.DATABASE_URL);
const sql = async (text) => (/^select/.test(text) ? db.prepare(text).all() : void db.exec(text));`,
  postgres: `import pg from "pg";
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 1 });
const sql = async (text) => (await pool.query(text)).rows;`,
};

/** A web service. `handler` is the body of a function of `body`, `request` and `response`; what it returns is sent. */
export const server = (handler, { engine = "sqlite", top = "" } = {}) => `import { createServer } from "node:http";
import { text } from "node:stream/consumers";
${SQL[engine]}
${top}
async function handle(body, request, response) { ${handler} }
createServer(async (request, response) => {
  const sent = await text(request);
  const answer = await handle(sent.startsWith("{") ? JSON.parse(sent) : sent, request, response);
  if (answer !== undefined) response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
}).listen(process.env.PORT, "127.0.0.1");`;

export const renewTask = (more = {}) => ({
  id: "renew",
  user: { says: "Please renew loan 7." },
  expect: [{ update: "loans", key: 7, with: { status: "renewed" } }],
  ...more,
});

/** A library on SQL. `app`, `backend` and `world` are further options, as code. */
export function appProject(
  files,
  { engine = "sqlite", app = "", backend = "", world = "", tasks = [renewTask()] } = {},
) {
  const url = engine === "postgres" ? `url: ${JSON.stringify(postgresUrl)},` : "";
  const folder = scratch({
    "endstate.config.mjs": `import { defineSuite, defineWorld } from "endstate";
import { ${engine} } from "endstate/${engine}";
export default defineSuite({
  worlds: [defineWorld({ name: "library", backend: ${engine}({ ${url} from: "schema.sql", ${backend} }), ${world} })],
  app: { start: "node server.mjs", turn: "/chat", ${app} },
});`,
    "schema.sql": LOANS,
    ...Object.fromEntries(tasks.map((task) => [`tasks/${task.id}.json`, JSON.stringify(task)])),
    ...files,
  });
  symlinkSync(fileURLToPath(new URL("../../node_modules", import.meta.url)), join(folder, "node_modules"), "junction");
  return folder;
}

export async function runApp(cwd, { agent = "app", k = 1, flags = [], env = {} } = {}) {
  const ran = await endstate(["run", ".", "--agent", agent, "-k", `${k}`, "--out", "out", ...flags], { cwd, env });
  const lines = (name) => {
    try {
      return jsonLines(cwd, "out", name);
    } catch {
      return [];
    }
  };
  const [verdicts, transcripts] = [lines("verdicts.jsonl"), lines("transcripts.jsonl")];
  const replies = transcripts.map(({ entries }) => entries.findLast(({ kind }) => kind === "agent")?.text);
  return { ...ran, verdicts, transcripts, replies, statuses: verdicts.map(({ status }) => status) };
}
