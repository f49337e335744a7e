import type { Locate } from "../base/files/document.ts";
import type { Suite } from "../task/task.ts";
import type { RecordedTrial } from "./results/recorded.ts";
import type { Selection } from "./select.ts";

export interface SuiteRequest extends Selection {
  /** `builtin`, a folder or config file of the user's, or a benchmark's checkout. */
  readonly source: string;
  /** Fixes the tasks of a suite that is generated. */
  readonly seed?: number;
  /** How many tasks `builtin` generates. */
  readonly tasks?: number;
}

export interface SuiteReader {
  /** Gives nothing if the source is not a suite of this kind. */
  readSuite(request: SuiteRequest): Promise<Suite | undefined>;
}

/** Reads what a benchmark's own harness wrote. */
export interface ResultReader {
  /** Gives nothing if the record is not in this harness's format. */
  readTrial(record: Readonly<Record<string, unknown>>, locate: Locate): RecordedTrial | undefined;
}
