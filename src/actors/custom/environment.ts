// What an agent's process inherits. No variable may lead it to a database other than its trial's.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseEnv } from "node:util";
import { readText } from "../../base/files/text.ts";
import { isCredentialName, keepSecretsIn } from "../../base/secrets.ts";
import { plainAddress, spelledLike } from "../../db/address.ts";
import type { World } from "../../world/world.ts";
import type { AgentTurn } from "../agent.ts";
import { engineOf, namesAPart, partOf } from "./database-address.ts";

import type { AgentRequest } from "./protocol.ts";

export type Variables = Readonly<Record<string, string>>;

const PIN = fileURLToPath(new URL("./pin.cjs", import.meta.url));
const PYTHON_HOOKS = fileURLToPath(new URL("../../../hooks", import.meta.url));
const KEEP = "ENDSTATE_KEEP_ENV";
const ENV_FILE = /^\.(flask)?env(\.|$)|\.env$/;
/** An address that is put together from other variables, or is a placeholder, shows only in its name. */
const ADDRESS_NAME = /(^|_)(DATABASE|DB|POSTGRES(QL)?|PG|MYSQL)_(URL|URI|DSN|CONNECTION_STRING)$/i;
/** A client that is given no address reads these. */
const LIBPQ = ["PGHOST", "PGPORT", "PGUSER", "PGPASSWORD", "PGDATABASE"];

/** The variables of this process and of the .env files in the agent's folder, which it may load by itself. */
export class Inheritance {
  readonly #inFiles: NodeJS.Dict<string> = {};
  readonly #loaded: NodeJS.Dict<string> = {};
  readonly #folder: string;
  readonly #usualSqlite: string | undefined;

  constructor(folder: string) {
    for (const file of [folder, join(folder, "prisma")].flatMap(envFilesIn)) {
      const variables = parseEnv(readText(file)) as Record<string, string>;
      if (!/example|sample|template/.test(file.slice(folder.length))) keepSecretsIn(variables);
      for (const [name, value] of Object.entries(variables)) {
        if (!engineOf(this.#inFiles[name] ?? "")) this.#inFiles[name] = value;
        // The name alone is enough for a credential to be replaced.
        if (/^\.env(\.local)?$/.test(basename(file))) this.#loaded[name] = value;
        else if (isCredentialName(name)) this.#loaded[name] ??= "";
      }
    }
    this.#folder = folder;
    this.#usualSqlite = sqliteSpellingIn(folder);
  }

  /** The values that point at the trial's database, and an empty one for each that has no counterpart there. */
  databaseVariables(world: World, databaseUrl: string | undefined): Variables {
    const kept = process.env[KEEP]?.split(/[\s,]+/) ?? [];
    const engine = databaseUrl === undefined ? undefined : engineOf(databaseUrl);
    // A store that the world resets by itself is the trial's, and we cannot tell its address from another.
    const keepsOtherStores = world.backend?.name.includes("snapshot");
    const real = world.backend?.realDatabases?.() ?? [];
    const isSourceFile = (value: string) =>
      real.length > 0 && real.includes(resolve(this.#folder, plainAddress(value)));
    const variables: Record<string, string> = {};
    const models: Record<string, string> = {};
    for (const [name, value = ""] of [...Object.entries(this.#inFiles), ...Object.entries(process.env)]) {
      const found = engineOf(value) ?? (isSourceFile(value) ? "sqlite" : undefined);
      if (kept.includes(name) || (found === "other" && keepsOtherStores)) continue;
      if (found && found === engine) models[name] = value;
      if (found || (ADDRESS_NAME.test(name) && !/^https?:/.test(value))) {
        const fits = databaseUrl && (name in models || !found);
        variables[name] = fits ? spelledLike(databaseUrl, models[name] ?? "") : "";
      } else if (namesAPart(name)) variables[name] = (databaseUrl && partOf(databaseUrl, name)) ?? "";
    }
    if (!databaseUrl) return variables;
    for (const name of engine === "postgres" ? LIBPQ : []) {
      if (!kept.includes(name)) variables[name] = partOf(databaseUrl, name) ?? "";
    }
    const model = models.DATABASE_URL ?? (engine === "sqlite" ? this.#usualSqlite : undefined);
    return { ...variables, DATABASE_URL: spelledLike(databaseUrl, model ?? "") };
  }

  /** For a command or a module. `own` is what its command line sets. */
  async forTrial(
    world: World,
    request: AgentRequest,
    turn: AgentTurn,
    own: Variables = {},
  ): Promise<NodeJS.ProcessEnv> {
    const database = this.databaseVariables(world, request.databaseUrl);
    const { DATABASE_URL } = request.databaseUrl ? database : own;
    const variables = { ...database, ...own, ...(DATABASE_URL && { DATABASE_URL }), ENDSTATE_MCP_URL: request.mcpUrl };
    const standIns = await turn.ownStandIns(this.onceLoaded(variables));
    return this.environment({ ...variables, ...standIns?.variables });
  }

  /** What it would have once it had loaded its .env file. */
  onceLoaded(variables: Variables): NodeJS.ProcessEnv {
    return { ...this.#loaded, ...process.env, ...variables };
  }

  /** Ours, with `variables` laid over it. An empty one is left out, unless a .env file would then take its place. */
  environment(variables: Variables): NodeJS.ProcessEnv {
    const env: NodeJS.ProcessEnv = { PYTHONIOENCODING: "utf-8", ...process.env, ...this.pinned(variables) };
    for (const [name, value] of Object.entries(variables)) if (!value && !(name in this.#inFiles)) delete env[name];
    return env;
  }

  /** Adds the hooks that keep a .env file from replacing them, since a loader may be told to override what is set. */
  pinned(variables: Variables): Variables {
    const names = Object.keys(variables).filter((name) => name in this.#inFiles);
    if (names.length === 0) return variables;
    const paths = (variables.PYTHONPATH ?? process.env.PYTHONPATH ?? "").split(delimiter);
    const PYTHONPATH = [...new Set([PYTHON_HOOKS, ...paths])].filter(Boolean).join(delimiter);
    return { ...withPreload(variables, PIN), PYTHONPATH, ENDSTATE_PINNED: names.join(",") };
  }
}

export function withPreload(variables: Variables, file: string): Variables {
  const others = variables.NODE_OPTIONS ?? process.env.NODE_OPTIONS ?? "";
  return { ...variables, NODE_OPTIONS: `--require ${JSON.stringify(file)} ${others}`.trim() };
}

function envFilesIn(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const files = readdirSync(folder).flatMap((name) => (ENV_FILE.test(name) ? join(folder, name) : []));
  return files.filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

/** Prisma and SQLAlchemy take no bare path. */
function sqliteSpellingIn(folder: string): string | undefined {
  if (["prisma/schema.prisma", "schema.prisma", "prisma.config.ts"].some((file) => existsSync(join(folder, file)))) {
    return "file:";
  }
  const lists = ["requirements.txt", "pyproject.toml", "Pipfile"].map((file) => join(folder, file));
  return lists.some((file) => existsSync(file) && /sqlalchemy|sqlmodel/i.test(readText(file)))
    ? "sqlite:///"
    : undefined;
}
