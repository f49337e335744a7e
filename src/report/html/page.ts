// What the writer puts into a report and ui/report reads out of it. Both are in the one file, so this has no version.

import type { TranscriptRecord, VerdictRecord } from "../../episode/records.ts";
import type { Finding, Status } from "../../grade/finding.ts";
import type { RequirementResult } from "../../metrics/check-requirements.ts";
import type { Comparison } from "../../metrics/compare.ts";
import type { Frontier } from "../../metrics/frontier.ts";
import type { Range } from "../../metrics/intervals.ts";
import type { FoundParting } from "../../metrics/parting/collect.ts";
import type { Headline } from "../../metrics/scores.ts";
import type { Summary } from "../../metrics/summary.ts";
import type { TaskRecord } from "../../run/format.ts";
import type { Changeset } from "../../state/changeset.ts";
import type { GroupTable } from "../tables.ts";

/** All that is unpacked when the page opens. The rest is unpacked when a trial is opened, or a search reads it. */
export interface Page {
  readonly version: string;
  readonly runs: readonly PageRun[];
  readonly frontier?: Frontier;
}

export interface PageRun {
  /** Short, and unlike that of any other run on the page. */
  readonly name: string;
  readonly createdAt?: string;
  readonly summary: Summary;
  readonly words: Words;
  readonly requirements: readonly RequirementResult[];
  readonly change?: Change;
  /** The condition that the headline figures are about. */
  readonly scored: string;
  readonly rows: readonly Row[];
  /** The ways in which failures part from passes, the commonest first. */
  readonly partings: readonly { readonly what: string; readonly failures: number; readonly tasks: number }[];
  /** The run that this one is set against, with its place if it is on the page. */
  readonly earlier?: { readonly name: string; readonly place?: number };
  /** Conversations that the size limit kept out. */
  readonly leftOut: number;
}

/** A comparison with an earlier run, or why there can be none. */
export type Change =
  | { readonly comparison: Comparison; readonly against: string; readonly notes: readonly string[] }
  | { readonly problem: string };

export interface Words {
  readonly title: string;
  readonly agent: string;
  readonly whoRan: string;
  readonly incomplete?: string;
  readonly caveats: readonly string[];
  readonly headlines: readonly { label: string; name: Headline; meaning: string; score: string }[];
  readonly notes: readonly string[];
  readonly failuresLead: string;
  readonly failureShares?: string;
  readonly classTitles: Readonly<Record<string, string>>;
  readonly further: readonly (readonly [name: string, text: string])[];
  readonly costNotes: readonly string[];
  /** Tables of scores by world and by each kind of tag. */
  readonly groups: readonly GroupTable[];
  readonly profile: readonly ProfileDimension[];
}

export interface ProfileDimension {
  readonly name: string;
  readonly value: number | null;
  readonly interval: Range | null;
  readonly parts: readonly { readonly name: string; readonly value: number | null }[];
}

/** The trials of one task under one condition. */
export interface Row {
  /** The task's place in `summary.byTask`. */
  readonly task: number;
  readonly condition: string;
  /** How the customer began. */
  asked?: string;
  /** A pass of the earlier run is packed. */
  passedEarlier?: true;
  /** By number, from 1. A trial with no verdict is absent. */
  readonly cells: Record<number, Cell>;
}

export interface Cell {
  readonly status: Status;
  /** Places in `summary.signatures`. */
  readonly signatures?: readonly number[];
  /** Places in `partings`. */
  partings?: number[];
  readonly falseClaim?: true;
  readonly faulted?: true;
  readonly ruled?: true;
}

/** What is packed away, by kind. */
export interface Packed {
  readonly task: Pick<TaskRecord, "expected" | "reply">;
  readonly verdict: Pick<
    VerdictRecord,
    "error" | "equivalent" | "unchecked" | "attempt" | "ruling" | "notes" | "log"
  > & {
    readonly findings: readonly (Finding & { readonly grader: string })[];
    readonly unlisted: number;
    /** What the checker had said of a trial that a person ruled on. */
    readonly checked?: Status;
    readonly ms: number;
  };
  /** An update's rows hold only the fields that changed. The changes of each call are `Listed` too. */
  readonly transcript: Pick<TranscriptRecord, "entries" | "ending" | "reason"> & Listed;
  /** A pass of the earlier run, under this run's row and its own number. */
  readonly earlier: Packed["transcript"];
  /** Of a failure, from the nearest pass of this run and of the earlier one. */
  readonly parting: FoundParting;
}

/** The first changes of a list, and how many more it has. */
export interface Listed {
  readonly changes: Changeset;
  readonly unlisted: number;
}

/** The name under which a row's trial is packed. A task's record is under its place alone. */
export function packedId(run: number, ...place: readonly number[]): string {
  return [run, ...place].join(".");
}
