import type { Locate } from "../base/files/document.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Rows } from "../state/rows.ts";
import type { Call } from "../world/call.ts";
import type { ReadonlyDb, RowReader } from "../world/db.ts";
import type { Tables } from "../world/table.ts";
import type { ToolListing } from "../world/tool.ts";
import type { World } from "../world/world.ts";
import type { Effect } from "./effect.ts";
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

/** The rules of a published benchmark, whose tasks keep their official verdict. */
export interface Benchmark {
  readonly name: string;
  /** A system message that goes before the policy. */
  readonly instructions?: string;
  /** An agent's message that ends with this ends the conversation. */
  readonly doneMarker?: string;
  /** Offered before the world's tools, and never run: a call to one ends the conversation, and its batch is dropped. */
  readonly endingTools: readonly ToolListing[];
  /** Whether the simulated user may end the conversation. */
  readonly userMayStop: boolean;
  /** Whether a trial that ran into a limit can still pass on its state. */
  readonly gradesUnfinished: boolean;
  /** The official state check is that this is equal after the trial and after the solution. */
  hash(rows: RowReader): Promise<string>;
  /** The name that the benchmark's own files give a table. */
  tableName(table: string): string;
  /** How the benchmark writes a row's key, if not as we do. */
  keyName?(table: string, key: string): string;
  /** What the official rules find wrong with the conversation, a sentence each. */
  checkTranscript?(transcript: Transcript, task: Task): readonly string[];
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
  readonly allow: readonly Effect[];
  readonly solution?: Script;
  /** Known wrong ways through the task. Each must fail. */
  readonly pitfalls: readonly Script[];
  readonly reply: ReplyChecks;
  readonly check?: Check;
  readonly limits: Partial<Limits>;
  readonly benchmark?: Benchmark;
}

/** Tasks, and the means to let go of the backends behind them. */
export interface Suite {
  readonly name: string;
  readonly tasks: readonly Task[];
  /** The worlds that a config declares, whether or not a task is set in them. */
  readonly worlds?: readonly World[];
  /** Tasks that were found but cannot be run. They are named to the user, and never counted as passed. */
  readonly ungradable: readonly { readonly id: string; readonly reason: string }[];
  close(): Promise<void>;
}
