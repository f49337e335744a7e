import type { Document, Locate } from "../base/files/document.ts";
import type { JsonObject } from "../base/json.ts";
import type { Suite } from "../task/task.ts";
import type { FoundTrial, RecordedTrial } from "./results/recorded.ts";
import type { Selection } from "./select.ts";

export interface SuiteRequest extends Selection {
  /** `builtin`, a folder or config file of the user's, or a benchmark's checkout. */
  readonly source: string;
  /** A reader may leave out the tasks that are not chosen. With this, it keeps those in the worlds of the chosen ones. */
  readonly wholeWorlds?: boolean;
  /** Fixes the tasks of a suite that is generated. */
  readonly seed?: number;
  /** How many tasks `builtin` generates. */
  readonly tasks?: number;
  /** The version of `builtin`'s generator, if not the latest. */
  readonly generator?: number;
  /** A checkout of the program that runs the benchmark, where that is apart from its data. */
  readonly harness?: string;
  /** Used in place of the checkout's own tasks. */
  readonly embedded?: EmbeddedTasks;
}

/** The tasks that a result file holds. */
export interface EmbeddedTasks {
  /** The benchmark's name. */
  readonly format: string;
  readonly world: string;
  /** By id, as the benchmark writes them. */
  readonly tasks: JsonObject;
}

export interface SuiteReader {
  /** Gives nothing if the source is not a suite of this kind. */
  readSuite(request: SuiteRequest): Promise<Suite | undefined>;
}

/** Reads what a benchmark's own harness wrote. Each method gives nothing for another harness's format. */
export interface ResultReader {
  /** One line of a file. */
  readTrial?(value: unknown, locate: Locate): RecordedTrial | undefined;
  /** A file that is one JSON value. */
  readDocument?(document: Document): FoundTrial[] | undefined;
}
