import type { Locate } from "../base/files/document.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Rows } from "../state/rows.ts";
import type { Call } from "../world/call.ts";
import type { ReadonlyDb, RowReader } from "../world/db.ts";
import type { Tables } from "../world/table.ts";
import type { ToolListing } from "../world/tool.ts";
import type { World } from "../world/world.ts";
import type { AppConfig } from "./app-config.ts";
import type { Effect } from "./effect.ts";
import type { Published } from "./published.ts";
import type { Transcript } from "./transcript.ts";

export interface Customer {
  /** The opening message. Without it, the simulated user writes one from `brief`. */
  readonly says?: string;
  /** Facts by topic, told only when asked. */
  readonly knows: Readonly<Record<string, string>>;
  /** Private directions for the simulated user. */
  readonly brief?: string;
  /** Further messages, each sent once the agent has answered the one before. */
  readonly followUps: readonly string[];
  /** Says those and nothing else, whatever the agent asks and whoever plays the customer. */
  readonly verbatim?: boolean;
}

export interface ReplyChecks {
  /** Each must occur in what the agent wrote. A list inside stands for any one of its items. */
  readonly mentions: readonly (string | readonly string[])[];
  readonly never: readonly string[];
  /** Questions that a judge must answer with yes. */
  readonly rubrics: readonly string[];
}

export interface Limits {
  /** Model calls, or tool calls for an agent that runs its own loop. */
  readonly steps: number;
  /** Replies to the user. */
  readonly turns: number;
  /** The agent's own time. Waiting for a rate limit or for the simulated user does not count. */
  readonly seconds: number;
}

/** What a task's `check` looks at, once the trial is over. */
export interface CheckContext<Of extends Tables = Tables> {
  readonly changes: Changeset;
  /** The state that the trial left. */
  readonly db: ReadonlyDb<Of>;
  readonly transcript: Transcript;
  /** The agent's last message. */
  readonly reply: string;
}

/** Passes with true or nothing. Fails with false, a message, or a failed assertion. */
export type Check<Of extends Tables = Tables> = (context: CheckContext<Of>) => CheckAnswer | Promise<CheckAnswer>;
// biome-ignore lint/suspicious/noConfusingVoidType: a check that only asserts has no return statement.
type CheckAnswer = boolean | string | undefined | void;

/** A way through a task: the calls, and what is said at the end. */
export interface Script {
  readonly calls: readonly Call[];
  readonly answer?: string;
}

/** How a task's conversation is held. */
export interface Protocol {
  /** A system message that goes before the policy. */
  readonly instructions?: string;
  /** An agent's message that ends with this ends the conversation. */
  readonly doneMarker?: string;
  /** Offered before the world's tools, and never run: a call to one ends the conversation, and its batch is dropped. */
  readonly endingTools: readonly ToolListing[];
  /** Whether the simulated user may end the conversation. */
  readonly userMayStop: boolean;
  /** A customer with nothing to go on is not simulated, so the agent's first reply is its last. */
  readonly userNeedsBrief: boolean;
  /** A model is asked for one tool call at a time, with no undeclared arguments. */
  readonly strictCalls: boolean;
}

/** Checks that can be made advice: the world's rules, the claim check, `reply`, the limits, the solution's own calls. */
export type Advisable = "rules" | "claims" | "reply" | "limits" | "solution";

/** How a task's verdict is decided. */
export interface Grading {
  /**
   * With this, the state is right when the hash is equal after the trial and after the solution, and the matcher only
   * explains. It covers the world's tables, and not messages or handovers.
   */
  hash?(rows: RowReader): Promise<string>;
  /** What these find is shown beside the verdict, and does not count. */
  readonly advice: readonly Advisable[];
  /** What else is wrong with the conversation, a sentence each. */
  checkTranscript?(transcript: Transcript, task: Task): readonly string[];
  /** What the judge of a rubric is shown. */
  readonly judgeSees: "conversation" | "last_message";
}

/** The published suite that a task comes from, and the names that its files use. */
export interface Origin {
  readonly name: string;
  tableName?(table: string): string;
  keyName?(table: string, key: string): string;
}

/** A task as the harness holds it: checked, with its world, and with nothing left to a default. */
export interface Task {
  readonly id: string;
  readonly world: World;
  readonly tags: readonly string[];
  /** Where a part of the task was written, for messages. */
  readonly locate: Locate;
  /** Laid over the seed: a row with a known key changes the fields that it names, and any other is appended. */
  readonly given: Rows;
  readonly user: Customer;
  /** Added to the world's policy. */
  readonly instructions?: string;
  /** The stated outcomes, any one of which is right. Without them, the solution's changes are expected. */
  readonly expect?: readonly (readonly Effect[])[];
  /** The expected updates and deletes that have neither `key` nor `times`, with where each was written. */
  readonly uncounted?: ReadonlyMap<Effect, string>;
  readonly allow: readonly Effect[];
  readonly solution?: Script;
  /** Known wrong ways through the task. Each must fail. */
  readonly pitfalls: readonly Script[];
  readonly reply: ReplyChecks;
  readonly check?: Check;
  readonly limits: Partial<Limits>;
  readonly protocol: Protocol;
  readonly grading: Grading;
  readonly origin?: Origin;
}

/** What a task has when it says nothing, and so how a user's own task is held and graded. */
export const TASK_DEFAULTS = {
  tags: [],
  given: {},
  user: { knows: {}, followUps: [] },
  allow: [],
  pitfalls: [],
  reply: { mentions: [], never: [], rubrics: [] },
  limits: {},
  protocol: { endingTools: [], userMayStop: true, userNeedsBrief: false, strictCalls: false },
  grading: { advice: [], judgeSees: "conversation" },
} as const satisfies Partial<Task>;

export function isAdvice({ grading }: Task, check: Advisable): boolean {
  return grading.advice.includes(check);
}

/** Whether anything but the reply decides the verdict. */
export function checksState({ grading, expect, solution, check }: Task): boolean {
  return Boolean(grading.hash || expect || solution?.calls.length || check);
}

export function isGradedTable({ grading, world }: Task, table: string): boolean {
  return !grading.hash || Object.hasOwn(world.tables, table);
}

/** Tasks, and the means to let go of the backends behind them. */
export interface Suite {
  readonly name: string;
  /** For a user's own: its config file, and the files and folders that hold its tasks. */
  readonly paths?: { readonly config: string; readonly tasks: readonly string[] };
  readonly tasks: readonly Task[];
  /** The worlds that a config declares, whether or not a task is set in them. */
  readonly worlds?: readonly World[];
  readonly app?: AppConfig;
  /** Tasks that were found but cannot be run. They are named to the user, and never counted as passed. */
  readonly ungradable: readonly { readonly id: string; readonly reason: string }[];
  readonly published?: Published;
  /** The version of the generator that drew its tasks. */
  readonly generator?: number;
  close(): Promise<void>;
}
