import type { ActorInfo } from "../actors/agent.ts";
import type { JsonObject } from "../base/json.ts";
import type { Period } from "../state/period.ts";
import type { Expectation } from "../task/effect.ts";
import type { Limits, ReplyChecks } from "../task/task.ts";
import type { TableShapes } from "../world/table.ts";
import type { ToolListing } from "../world/tool.ts";

/**
 * Raise this, and add a migration, whenever an older reader would misread a folder. Format 2 adds packed lines, markers
 * for credentials and the checks that did not run.
 */
export const RUN_FORMAT = 2;

export const FILES = {
  manifest: "manifest.json",
  suite: "suite.json",
  transcripts: "transcripts.jsonl",
  verdicts: "verdicts.jsonl",
  usage: "usage.jsonl",
  sources: "sources.json",
} as const;

/** All that can affect a verdict. None of it may change on a resume. */
export interface RunSettings {
  readonly agent: ActorInfo;
  readonly user: ActorInfo;
  readonly judge: ActorInfo | null;
  readonly seed: number;
  /** Those given on the command line, which win over a task's own. */
  readonly limits: Partial<Limits>;
  /** Options that change how trials go, such as faults or the gate, by name. */
  readonly options: JsonObject;
}

export type Words = { readonly [Part in "agent" | "tools" | "user" | "judge"]?: "benchmark" | "endstate" };

export interface Manifest extends RunSettings {
  readonly format: number;
  /** In a folder that began as format 1, how many lines of verdicts.jsonl are of that format. */
  readonly format1Verdicts?: number;
  readonly versions: { readonly endstate: string; readonly node: string };
  readonly createdAt: string;
  readonly suite: {
    /** As it was given on the command line. */
    readonly source: string;
    readonly name: string;
    /** Covers the chosen tasks and their worlds. */
    readonly digest: string;
    /** The flags that are needed to open it again as it was. */
    readonly draw?: {
      readonly tasks?: number;
      readonly generator?: number;
      readonly world?: readonly string[];
      readonly harness?: string;
    };
  };
  /** Trials of each task. A resume may raise it. */
  readonly k: number;
  /** The conditions that every task is tried under. */
  readonly conditions: readonly string[];
  /** Tasks were left at their first failure, so figures other than "passed k of k" would be biased. */
  readonly failFast?: boolean;
  /** --stop-early left trials out, so every score would be biased. A resume clears it. */
  readonly stoppedEarly?: { readonly margin: number };
  /** The files that had changed when it was resumed with --allow-changes. Its trials may be of different agents. */
  readonly changedFiles?: readonly string[];
  /** How often it was regraded. before-regrade-N.json holds the manifest and suite that each replaced. */
  readonly regrades?: number;
  /** The checks that the user turned off by name, as `--judge none` does `rubrics`. */
  readonly checksOff?: readonly string[];
  /** On a benchmark, whose words each model was given. */
  readonly words?: Words;
  /** Sentences that every report of the run shows. */
  readonly notices?: readonly string[];
}

export interface WorldRecord {
  readonly name: string;
  readonly instructions: readonly string[];
  readonly tools: readonly ToolListing[];
  readonly tables: TableShapes;
  /** The benchmark whose official rules give the verdicts. */
  readonly benchmark?: string;
}

export interface TaskRecord {
  readonly id: string;
  readonly world: string;
  readonly tags: readonly string[];
  /** Equal in two runs when the task's content is. */
  readonly digest: string;
  /** The same, less its world's policy and knowledge. Runs are compared on the tasks for which this is equal. */
  readonly ownDigest: string;
  /** A digest of the rows and clock that it starts from. Stored changes can be regraded only while this is the same. */
  readonly start: string;
  /** A digest of all else that the agent and the simulated user were told. */
  readonly briefing: string;
  readonly instructions?: string;
  readonly expected: Expectation;
  /** When a solution wrote the dates in `expected` on a backend, and a digest of what it was given. */
  readonly solved?: { readonly period: Period; readonly digest: string };
  readonly reply: ReplyChecks;
}

/** suite.json: prompts, tool lists and expectations, stored once and not with every trial. */
export interface SuiteRecord {
  readonly worlds: readonly WorldRecord[];
  readonly tasks: readonly TaskRecord[];
}
