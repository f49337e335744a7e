import type { Locate } from "../base/files/document.ts";
import type { JsonObject } from "../base/json.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Rows } from "../state/rows.ts";
import type { CallResult } from "./call.ts";
import type { Claim } from "./claims.ts";
import type { RowReader } from "./db.ts";
import type { Ignore } from "./ignore.ts";
import type { Rule } from "./rules.ts";
import type { Outside } from "./services.ts";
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
  /** Removes all that the backend created. */
  close?(): Promise<void>;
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
  /**
   * Calls run one at a time, each atomically. Their changes carry `number`. A tool's bug or a dead server is thrown.
   * `earlier` is what the same call changed on another sandbox. A database then gives new rows the same random values.
   */
  call(tool: string, args: unknown, number: number, earlier?: Changeset): Promise<CallResult>;
  /** The net effect of all that was committed so far, once background work has settled. */
  changes(): Promise<Changeset>;
  close(): Promise<void>;
}
