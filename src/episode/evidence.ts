import type { Unchecked, Verdict } from "../grade/finding.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Transcript } from "../task/transcript.ts";
import type { RowReader } from "../world/db.ts";

/** What a trial left behind. Grading reads it and never changes it. */
export interface Evidence {
  readonly transcript: Transcript;
  readonly changes: Changeset;
  readonly rows: RowReader;
  /** What the driver knows was not read, reached or compared. */
  readonly unchecked?: readonly Unchecked[];
  /** An earlier verdict on this evidence and these rubrics. What its judge said stands, and is not asked again. */
  readonly judged?: Verdict;
}
