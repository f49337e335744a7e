// What a trial's process inherits. No variable may lead it to a database other than its trial's.

import { basename, delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseEnv } from "node:util";
import { cached } from "../../base/maps.ts";
import { isCredentialName, keepSecretsIn } from "../../base/secrets.ts";
import type { World } from "../../world/world.ts";
import { plainAddress, spelledLike } from "../address.ts";
import { sqliteAddresses } from "../sqlite/address.ts";
import {
  databaseIn,
  engineOf,
  isFile,
  namesAPart,
  namesOtherHost,
  OTHER_STORE,
  partOf,
  portsOfStore,
} from "./addresses.ts";
import { FIX, holdsTables, KEEP, notesOn, type OtherDatabases, realPath } from "./other-databases.ts";
import {
  entriesIn,
  envFilesIn,
  foldersAround,
  isSample,
  sqliteSpellingIn,
  textOf,
  usesPrisma,
} from "./project-files.ts";

export type Variables = Readonly<Record<string, string>>;

const PIN = fileURLToPath(new URL("../../../dist/db/environment/pin.cjs", import.meta.url));
export const GUARD = join(dirname(PIN), "guard.cjs");
export const PYTHON_HOOKS = fileURLToPath(new URL("../../../hooks", import.meta.url));
/** Carries what `databaseVariables` knows of the trial on to `pinned`. */
const TRIAL = "ENDSTATE_TRIAL";

/** An address that is put together from other variables, or is a placeholder, shows only in its name. */
const ADDRESS_NAME = /(^|_)(DATABASE|DB|POSTGRES(QL)?|PG|MYSQL)_(URL|URI|DSN|CONNECTION_STRING)$/i;

/** What the hooks read from ENDSTATE_PINNED. */
export interface Pinned {
  readonly values: Variables;
  /** What to say of a connection to each of these ports, which is refused. */
  readonly closed: Readonly<Record<number, string>>;
  readonly others?: OtherDatabases;
}

/** The variables of this process and of the .env files around the agent's folder, which it may load by itself. */
export class Inheritance {
  readonly #inFiles: NodeJS.Dict<string> = {};
  readonly #loaded: NodeJS.Dict<string> = {};
  readonly #folder: string;
  /** By a world's tables. */
  readonly #usualFiles = new Map<object | undefined, string[]>();
  readonly #usualSqlite: string | undefined;
  /** Its native engine opens databases where no hook sees it. */
  readonly #usesPrisma: boolean;

  constructor(folder: string) {
    const around = foldersAround(resolve(folder)).flatMap(envFilesIn);
    for (const file of [...envFilesIn(folder), ...around.filter((one) => !isSample(one))]) {
      const variables = parseEnv(textOf(file)) as Record<string, string>;
      if (!isSample(file)) keepSecretsIn(variables);
      for (const [name, value] of Object.entries(variables)) {
        if (!engineOf(this.#inFiles[name] ?? "")) this.#inFiles[name] = value;
        // The name alone is enough for a credential to be replaced.
        if (/^\.env(\.local)?$/.test(basename(file))) {
          if (!around.includes(file) || !this.#loaded[name]) this.#loaded[name] = value;
        } else if (isCredentialName(name)) this.#loaded[name] ??= "";
      }
    }
    this.#folder = folder;
    this.#usesPrisma = usesPrisma(folder);
    this.#usualSqlite = sqliteSpellingIn(folder);
  }

  /** The values that point at the trial's database, and an empty one for each that has no counterpart there. */
  databaseVariables({ backend, tables }: Partial<World>, databaseUrl: string | undefined): Variables {
    const kept = keptNames();
    const engine = databaseUrl === undefined ? undefined : engineOf(databaseUrl);
    // A store that the world resets by itself is the trial's, and we cannot tell its address from another.
    const keepsOtherStores = backend?.name.includes("snapshot");
    const real = backend?.realDatabases?.() ?? [];
    const isSourceFile = (value: string) =>
      real.length > 0 && real.includes(resolve(this.#folder, plainAddress(value)));
    const variables: Record<string, string> = {};
    const models: Record<string, string> = {};
    for (const [name, value = ""] of [...Object.entries(this.#inFiles), ...Object.entries(process.env)]) {
      const found =
        engineOf(value) ?? (isSourceFile(value) ? sqliteAddresses : namesOtherHost(name) ? OTHER_STORE : undefined);
      if (kept.includes(name) || (keepsOtherStores && (found === OTHER_STORE || /MONGO|REDIS/i.test(name)))) continue;
      // SQLAlchemy refuses `postgres:`, and every driver takes the longer name.
      if (found && found === engine) models[name] = value.replace(/^postgres:/, "postgresql:");
      if (namesAPart(name) && !value.includes("://"))
        variables[name] = (databaseUrl && partOf(databaseUrl, name)) ?? "";
      else if (found || (ADDRESS_NAME.test(name) && !/^https?:/.test(value))) {
        const fits = databaseUrl && (name in models || !found);
        variables[name] = fits ? spelledLike(databaseUrl, models[name] ?? "") : "";
      }
    }
    if (!databaseUrl) return variables;
    for (const name of engine?.server?.defaults ?? []) {
      if (!kept.includes(name)) variables[name] = partOf(databaseUrl, name) ?? "";
    }
    const model = models.DATABASE_URL ?? (isFile(databaseUrl) ? this.#usualSqlite : undefined);
    const files = cached(this.#usualFiles, tables, () => this.#copiesOf(Object.keys(tables ?? {})));
    const pathOf = (value: string) => resolve(this.#folder, plainAddress(value));
    // Another variable may name a cache, which an agent that we cannot redirect is right to write to.
    const replaced = Object.entries(models)
      .filter(([, value]) => isFile(value))
      .filter(([name, value]) => name === "DATABASE_URL" || holdsTables(pathOf(value), Object.keys(tables ?? {})))
      .map(([, value]) => pathOf(value));
    const named = [...real.filter(isFile), ...replaced].map(realPath);
    const trial = { notes: notesOn(databaseUrl), files: [...new Set([...files, ...named])] };
    return { ...variables, DATABASE_URL: spelledLike(databaseUrl, model ?? ""), [TRIAL]: JSON.stringify(trial) };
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
  pinned(all: Variables): Variables {
    const { [TRIAL]: trial, ...variables } = all;
    const values = Object.entries(variables).filter(
      ([name, value]) => name in this.#inFiles || (name === "DATABASE_URL" && value),
    );
    const closed = this.#closedPorts(variables);
    if (values.length + closed.length === 0 && !trial) return variables;
    const paths = (variables.PYTHONPATH ?? process.env.PYTHONPATH ?? "").split(delimiter);
    const PYTHONPATH = [...new Set([PYTHON_HOOKS, ...paths])].filter(Boolean).join(delimiter);
    const others = this.otherDatabases(all);
    const pinned: Pinned = { values: Object.fromEntries(values), closed: Object.fromEntries(closed), others };
    return { ...withPreload(variables, PIN), PYTHONPATH, ENDSTATE_PINNED: JSON.stringify(pinned) };
  }

  /** As `AgentSeat.unguarded`, for a process with these variables. */
  unguarded(variables: Variables, isHooked: boolean): readonly string[] | undefined {
    return isHooked && !this.#usesPrisma ? undefined : this.otherDatabases(variables)?.files;
  }

  /** The SQLite files around the folder that the agent would usually work on. */
  #copiesOf(tables: readonly string[]): string[] {
    const folders = [this.#folder, ...foldersAround(resolve(this.#folder))];
    const files = folders.flatMap((folder) => entriesIn(folder).map(({ name }) => join(folder, name)));
    return files.filter((file) => isFile(file) && holdsTables(file, tables)).map(realPath);
  }

  /** An address that is still in a variable is the trial's, or one that the user has passed on. */
  otherDatabases({ [TRIAL]: trial, ...variables }: Variables): OtherDatabases | undefined {
    if (!trial) return undefined;
    const { notes, files }: Pick<OtherDatabases, "notes" | "files"> = JSON.parse(trial);
    const named = Object.entries(this.onceLoaded(variables)).flatMap(([name, value]) => databaseIn(name, value) ?? []);
    const allowed = [...new Set([...named, ...keptNames()])];
    const open = allowed.map((name) => realPath(resolve(this.#folder, name)));
    const isOpen = (file: string) => open.includes(file) || allowed.includes(basename(file));
    return { allowed, files: files.filter((file) => !isOpen(file)), notes, fix: FIX };
  }

  /** A client whose address was emptied falls back to a usual one, which on a developer's machine is the same store. */
  #closedPorts(variables: Variables): [port: number, message: string][] {
    const [usual, given] = [{ ...this.#inFiles, ...process.env }, this.onceLoaded(variables)];
    const open = Object.keys(given).flatMap((name) => (given[name] ? portsOfStore(name, given) : []));
    return Object.keys(variables)
      .filter((name) => variables[name] === "" && usual[name])
      .flatMap((name) => {
        const message = `endstate keeps trials from the store in ${name}. Give one that holds nothing of value in \`app.env\`, or list the name in ${KEEP}.`;
        const ports = portsOfStore(name, usual).filter((port) => !open.includes(port));
        return ports.map((port): [number, string] => [port, message]);
      });
  }
}

const keptNames = () => process.env[KEEP]?.match(/[^\s,]+/g) ?? ([] as string[]);

export function withPreload(variables: Variables, file: string): Variables {
  const others = variables.NODE_OPTIONS ?? process.env.NODE_OPTIONS ?? "";
  return { ...variables, NODE_OPTIONS: `--require ${JSON.stringify(file)} ${others}`.trim() };
}
