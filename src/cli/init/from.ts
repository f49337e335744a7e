import { parse, relative, resolve, sep } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import { plural, quotedPath } from "../../base/words.ts";
import { databaseOf, passwordOf, plainAddress, withoutPassword } from "../../db/address.ts";
import type { Schema } from "../../db/catalog.ts";
import { isMysqlUrl, parseMysqlAddress } from "../../db/mysql/address.ts";
import { isPostgresUrl, parseAddress } from "../../db/postgres/address.ts";
import { mysql } from "../../sandbox/mysql/index.ts";
import { postgres } from "../../sandbox/postgres/index.ts";
import { sqlite } from "../../sandbox/sqlite/index.ts";
import type { Backend } from "../../world/backend.ts";
import { defineWorld, withDiscovered } from "../../world/world.ts";
import type { Io } from "../io.ts";
import { findApp } from "./find-app.ts";
import { findFirstTask, readCatalog } from "./first-task.ts";
import { writeProject } from "./index.ts";
import { configText, taskText, type WrittenBackend } from "./starter-files.ts";

export interface InitFromOptions {
  readonly from?: readonly string[];
  readonly migrate?: string;
  readonly postgres?: string;
  readonly mysql?: string;
}

const SERVERS = [
  {
    name: "postgres",
    accepts: isPostgresUrl,
    parse: parseAddress,
    create: postgres,
    passwordVariable: "PGPASSWORD",
    sharing: "the agent gets this role's password",
  },
  {
    name: "mysql",
    accepts: isMysqlUrl,
    parse: parseMysqlAddress,
    create: mysql,
    passwordVariable: "MYSQL_PWD",
    sharing: "users that can reach no other",
  },
] as const;

const SAYS_NOTHING = /^(schema|structure|migrations?|dump|init|db|database|prisma|drizzle|supabase)$/i;

interface Plan {
  readonly name: string;
  readonly backend: Backend;
  readonly written: WrittenBackend;
  readonly notes: readonly string[];
  /** Each trial's database is a file, and not a server's. */
  readonly isFile?: boolean;
}

/** Writes a project on the user's own schema, once a copy of it has been seen to work. */
export async function initFrom(folder: string, options: InitFromOptions, io: Io): Promise<number> {
  const { name, backend, written, notes, isFile } = planFor(folder, options);
  try {
    const declared = defineWorld({ name, backend });
    const world = withDiscovered(declared, (await backend.prepare?.(declared)) ?? {});
    const catalog = await readCatalog(world);
    const first = await findFirstTask(world, catalog);
    io.print(`Read ${plural([...catalog.sqlTables.values()].filter(({ view }) => !view).length, "table")}.\n`);
    const app = findApp(".");
    writeProject(
      folder,
      {
        "endstate.config.ts": configText(name, written, first, app && { ...app, cwd: pathFrom(folder, ".") }),
        "tasks/first.yaml": taskText(first, app),
      },
      io,
    );
    for (const note of [...notes, ...(isFile ? dialectNotes(catalog) : [])]) io.print(`\n${note}\n`);

    const run = `npx endstate run ${quotedPath(folder)} --agent`;
    const script = first
      ? `See a wrong row with a script that makes mistakes, which needs no key:\n  ${run} scripted:sloppy -k 20`
      : `No row could be made up for this schema, so the first task only asks that nothing changes:\n  ${run} scripted:idle`;
    const route = app?.turn ? `POST ${app.turn}` : "the path that you put in `app.turn`";
    const own = app
      ? `Then with your app, which is started by \`${app.start}\` and gets each message at ${route}.
Correct \`app\` in the config if that is wrong:
  ${run} app -k 1

Then turn a real request into a task:
  npx endstate record ${quotedPath(folder)} --agent app --id NAME --like first --say "What a customer would say."`
      : `Then with your own agent.
It must connect to DATABASE_URL, which is set to each trial's own ${isFile ? "file" : "database"}:
  ${run} "cmd:python agent.py"
  ${run} ./agent.ts

For a web service, add app: { start: "COMMAND", turn: "/chat" } to defineSuite in the config:
  ${run} app`;
    io.print(`\n${script}\n\n${own}\n`);
    return 0;
  } finally {
    await backend.close?.();
  }
}

function planFor(folder: string, options: InitFromOptions): Plan {
  const { from = [], migrate } = options;
  const [first = ""] = from;
  const serverFor = (source: string) => SERVERS.find(({ accepts }) => accepts(source));
  const live = serverFor(first);
  const unreadable = from.some((source) => plainAddress(source).includes("://") && !serverFor(source));
  if ((!first && !migrate) || from.includes("") || unreadable) {
    throw new EndstateError(
      "bad_option",
      `--from names ${unreadable ? "a kind of database that cannot be read" : "nothing"}.`,
      {
        hint: "Give it a .sql file, a folder of migrations, a SQLite file, or a postgres:// or mysql:// URL. Or use --migrate.",
      },
    );
  }
  const [kind = live, second] = SERVERS.filter((one) => one === live || options[one.name] !== undefined);
  if (kind && second) {
    throw new EndstateError("bad_option", `The flags name both a ${kind.name} and a ${second.name} server.`, {
      hint: "Trials run on the kind of server that --from is written for. Name only that one.",
    });
  }
  const name = (live ? databaseOf(live.parse(first)) : nameOfPath(plainAddress(first))) || "app";
  const sources = from.map((one) => {
    const server = serverFor(one);
    return server ? urlInConfig(one, server) : { text: JSON.stringify(pathFrom(folder, plainAddress(one))), notes: [] };
  });
  const texts = sources.map(({ text }) => text).join(", ");
  // A config runs its command in its own folder.
  const back = pathFrom(folder, ".");
  const command = back === "." ? migrate : `cd ${quotedPath(back)} && ${migrate}`;
  const source = {
    options: { ...(first && { from }), migrate },
    text: [
      ...(first ? [`from: ${sources.length > 1 ? `[${texts}]` : texts}`] : []),
      ...(migrate ? [`migrate: ${JSON.stringify(command)}`] : []),
    ].join(", "),
    notes: sources.flatMap(({ notes }) => notes),
  };
  if (!kind) {
    return {
      name,
      backend: sqlite(source.options),
      written: { name: "sqlite", options: source.text },
      notes: [],
      isFile: true,
    };
  }

  const url = options[kind.name] ?? first;
  const server = urlInConfig(url, kind);
  const shared = `Trials get their own databases on the same server, and ${kind.sharing}.
If that server holds data that matters, set \`url\` in the config to another one.`;
  return {
    name,
    backend: kind.create({ url, ...source.options }),
    written: { name: kind.name, options: `url: ${server.text}, ${source.text}` },
    notes: [...new Set([...server.notes, ...source.notes]), ...(url === first ? [shared] : [])],
  };
}

/** A config is committed, so it names the variable that holds a URL, or else the URL without its password. */
function urlInConfig(
  text: string,
  { parse, passwordVariable }: (typeof SERVERS)[number],
): { text: string; notes: string[] } {
  const url = parse(text);
  const holders = Object.keys(process.env).filter((name) => /^[A-Z]\w*$/.test(name) && process.env[name] === text);
  const variable = holders.includes("DATABASE_URL") ? "DATABASE_URL" : holders[0];
  if (variable) return { text: `process.env.${variable}`, notes: [`The config reads the URL from ${variable}.`] };
  const needsPassword = passwordOf(url) !== "" && passwordOf(url) !== process.env[passwordVariable];
  const note = `The config holds no password. Before you run it, put the password in the variable ${passwordVariable}.`;
  return { text: JSON.stringify(withoutPassword(url)), notes: needsPassword ? [note] : [] };
}

function pathFrom(folder: string, path: string): string {
  return relative(resolve(folder), resolve(path)).replaceAll(sep, "/") || ".";
}

function nameOfPath(path: string): string {
  const { name, dir } = parse(resolve(path));
  return SAYS_NOTHING.test(name) ? nameOfPath(dir) : name;
}

/** SQLite takes any word for a type, so a Postgres schema may load and then behave otherwise. */
function dialectNotes({ sqlTables }: Schema): string[] {
  const types = [...sqlTables.values()].flatMap(({ columns }) => columns.map(({ type }) => type));
  const foreign = types.find((type) => /^((big|small)?serial|timestamptz|bytea)$/i.test(type));
  if (!foreign) return [];
  return [
    `This project uses SQLite, but the type ${foreign} is Postgres's. For Postgres, start again with --postgres <url>.`,
  ];
}
