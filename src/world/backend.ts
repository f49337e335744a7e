import type { Changeset } from "../state/changeset.ts";
import type { Task } from "../task/task.ts";
import type { CallResult } from "./call.ts";
import type { RowReader } from "./db.ts";
import type { Tables } from "./table.ts";
import type { ToolListing } from "./tool.ts";
import type { World } from "./world.ts";

/** Where a world's state lives. A world that names none lives in memory. */
export interface Backend {
  readonly name: string;
  /**
   * Called once, before tasks are read. It sets up what sandboxes are made from, and returns what the world did not
   * declare itself: the tables of a database, the tools of a server. Throws an EndstateError if it cannot.
   * `folder` is the config file's, which paths are relative to.
   */
  prepare?(world: World, folder?: string): Promise<Discovered>;
  /** A private copy of the world's seed rows with the task's laid over them. Waits if no more can be open at once. */
  open(task: Task): Promise<Sandbox>;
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
