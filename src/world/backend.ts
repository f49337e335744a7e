import type { Locate } from "../base/files/document.ts";
import type { JsonObject } from "../base/json.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Rows } from "../state/rows.ts";
import type { Unchecked } from "../state/unchecked.ts";
import type { CallResult } from "./call.ts";
import type { Claim } from "./claims.ts";
import type { RowReader } from "./db.ts";
import type { Ignore } from "./ignore.ts";
import type { Rule } from "./rules.ts";
import type { Outside, RefusedRequest } from "./services.ts";
import type { Tables } from "./table.ts";
import type { ToolListing, Tools, Toolset } from "./tool.ts";

/** All of a world but its backend. */
export interface WorldContent<Of extends Tables = Tables, With extends Tools = Tools>
  extends Toolset<Of, With>,
    Outside {
  readonly name: string;
  readonly seed: Readonly<Record<string, readonly unknown[] | undefined>>;
  readonly policy: string;
  readonly now?: string;
  readonly rules: readonly Rule[];
  readonly claims: readonly Claim[];
  readonly ignore: Ignore;
  readonly allow?: readonly JsonObject[];
  /** What the backend found, once it has been prepared. */
  readonly discovered?: Discovered;
}

/** The state that a sandbox starts from. Every task is one. */
export interface Start {
  /** Seeds the tools' random draws. */
  readonly id: string;
  readonly world: WorldContent;
  /** Laid over the seed: a row with a known key changes the fields that it names, and any other is appended. */
  readonly given: Rows;
  /** The task itself, if this is a copy with its relative times worked out for one trial. */
  readonly original?: Start;
  /** Where a part of the task was written, for messages. */
  readonly locate: Locate;
  /** No value is made up for a field that these read. */
  readonly expect?: readonly (readonly Reading[])[];
  readonly allow?: readonly Reading[];
  readonly check?: unknown;
}

interface Reading {
  readonly op: string;
  readonly table: string;
  readonly where?: JsonObject;
  readonly with?: JsonObject;
}

/** Values that a starting row needed, and that its task left out. */
export interface Filled {
  readonly table: string;
  /** Its place among the table's rows in `given`. Absent for a parent row that was made up whole. */
  readonly at?: number;
  readonly values: JsonObject;
  /** The database drew these at random, so they hold only until the suite is loaded again. */
  readonly drawn?: boolean;
}

/** Where a world's state lives. A world that names none lives in memory. */
export interface Backend {
  readonly name: string;
  /** All its tools are the world's own, on tables that a gate could stand in front of. */
  readonly gateable?: boolean;
  /**
   * Called once, before tasks are read. It sets up what sandboxes are made from, and returns what the world did not
   * declare itself: the tables of a database, the tools of a server. Throws an EndstateError if it cannot.
   * `folder` is the config file's, which paths are relative to.
   */
  prepare?(world: WorldContent, folder?: string): Promise<Discovered>;
  /** A private copy of the world's seed rows with the task's laid over them. Waits if no more can be open at once. */
  open(task: Start): Promise<Sandbox>;
  /** What was added to a task's `given`, once a sandbox has been opened for it. */
  filled?(task: Start): Promise<readonly Filled[]>;
  /** On a SQL backend: databases for an application that is given its URL before a trial starts. */
  readonly databases?: Databases;
  /** Where no agent may be led: the URLs and absolute paths of sources and servers. They may hold passwords. */
  realDatabases?(): readonly string[];
  /** Looks at every closed sandbox that an agent can still write to. See `onLateWrite`. */
  findLateWrites?(): Promise<void>;
  /** Removes all that the backend created. */
  close?(): Promise<void>;
}

export interface Databases {
  /** Only one can be kept at a time, so none is to be kept ahead of its trial. */
  readonly takeTurns?: boolean;
  /**
   * A new database, for one trial or many. It takes `connections` of a server's, and waits until there is room.
   * With `task`, it holds that task's rows from the start, and serves no other.
   */
  keep(world: WorldContent, options?: { readonly connections?: number; readonly task?: Start }): Promise<KeptDatabase>;
  /** A database whose URL depends on `name` alone. It lasts as long as this process, and any process may borrow it. */
  hold(world: WorldContent, name: string): Promise<HeldDatabase>;
  /** Each `open` waits its turn, and undoes all that was written since the database was made. */
  borrow(world: WorldContent, name: string): Promise<Pick<KeptDatabase, "url" | "open">>;
}

export interface HeldDatabase {
  readonly url: string;
  /** Drops the database. */
  close(): Promise<void>;
}

export interface KeptDatabase extends HeldDatabase {
  /** Waits until the last sandbox is closed, and resets. Rows written before the first call are starting rows. */
  open(task: Start): Promise<Sandbox>;
  /** Undoes the last trial. False if that ended a connection, which its owner may not get over. */
  reset(): Promise<boolean>;
}

/** What connections other than the sandbox's own are doing. */
export interface Activity {
  readonly running: boolean;
  /** Between two statements of a transaction. */
  readonly inTransaction: boolean;
  /** Stays the same for as long as no statement is run. */
  readonly statements: string;
  /** Stays the same for as long as no row is written. */
  readonly writes: string;
  /** False only if no one has connected. */
  readonly connected: boolean;
}

export interface Discovered {
  readonly tables?: Tables;
  /** Tools that the backend serves itself, beside the world's own. */
  readonly tools?: readonly ToolListing[];
  /** Changes whenever the starting state does, so that a resume on another schema is refused. */
  readonly fingerprint?: string;
}

/** One trial's private state. The harness holds this; an agent is given only a way to call tools. */
export interface Sandbox {
  readonly tools: readonly ToolListing[];
  /** The state as it is now. */
  readonly rows: RowReader;
  /** On a SQL backend, how the agent's own code can connect. */
  readonly databaseUrl?: string;
  /** The requests of the world's own tools to hosts that it does not declare. */
  readonly refused?: readonly RefusedRequest[];
  /**
   * Calls run one at a time, each atomically. Their changes carry `number`. A tool's bug or a dead server is thrown.
   * `earlier` is what the same call changed on another sandbox. A database then gives new rows the same random values.
   */
  call(tool: string, args: unknown, number: number, earlier?: Changeset): Promise<CallResult>;
  /** On a SQL backend. */
  activity?(): Promise<Activity>;
  /** The net effect of all that was committed so far, once background work has settled. */
  changes(): Promise<Changeset>;
  /** Why that changeset may not be all that the agent did, or would have done. */
  unchecked?(): Promise<readonly Unchecked[]>;
  /** `listener` is called if this database, once closed, is found to have been written to since `unchecked`. */
  onLateWrite?(listener: (unchecked: Unchecked) => void): void;
  close(): Promise<void>;
}
