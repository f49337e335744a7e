import type { Json, JsonObject } from "../base/json.ts";
import { pause } from "../base/pause.ts";
import type { Change, Changeset } from "../state/changeset.ts";
import type { Row } from "../state/rows.ts";
import type { Called } from "./call.ts";
import type { ReadonlyDb } from "./db.ts";
import type { Tables } from "./table.ts";

export type RuleKind = "states" | "permissions" | "limit" | "invariant";

/** What a rule looks at. */
export interface RuleContext<Of extends Tables = Tables> {
  /** The state with the changes applied. At the gate, this is the live data inside the committing transaction. */
  readonly db: ReadonlyDb<Of>;
  readonly changes: Changeset;
  /** The calls that took effect. */
  readonly calls: readonly Called[];
  readonly actor: string;
  /** What the host knows of this request, such as who is signed in. Empty in a test. */
  readonly facts: JsonObject;
  readonly now: Date;
}

export interface RowContext<Of extends Tables, Stored> extends RuleContext<Of> {
  /** The row as it was. Absent for a new row. */
  readonly before: Stored | undefined;
}

/** True when all is well. Otherwise false, or a sentence that tells the agent what to fix. */
export type Answer = boolean | string | Promise<boolean | string>;

export interface RuleOptions {
  /** Names the rule in findings and receipts. */
  readonly name: string;
  /** What the gate does when the rule is broken. The default is `reject`. A `review` rule never fails a test. */
  readonly action?: "reject" | "review";
  /** Added to each finding: what the agent should do instead. */
  readonly hint?: string;
}

/** One way in which a rule was broken. */
export interface Breach {
  readonly message: string;
  readonly change?: Change;
  readonly field?: string;
  /** The call at fault, where no change names it. */
  readonly call?: number;
  /** It is a breach only if these are slips. */
  readonly slips?: readonly Slip[];
}

/** A name in a rule that the changes do not have, and one of theirs that is spelt nearly so. */
export interface Slip {
  readonly name: string;
  readonly near: string;
  /** Where the name is looked for, if it is a value. */
  readonly column?: { readonly table: string; readonly field: string };
}

/** Something that must hold for every changeset in a world. `rulesFor` makes them. */
export interface Rule extends RuleOptions {
  readonly kind: RuleKind;
  /** What it was made from, so that a receipt can name the version of the rules. */
  readonly options: object;
  /** The fields, by table, and the tools that it names. A misspelt name would silently switch the rule off. */
  readonly names: {
    readonly fields?: Readonly<Record<string, readonly string[]>>;
    /** Fields that it looks for in every table. */
    readonly anyFields?: readonly string[];
    readonly tools?: readonly string[];
    /** The arguments of those tools. */
    readonly args?: readonly string[];
    /** The values that it looks for. A state is written as text, so "1" may stand for either of two values. */
    readonly values?: readonly {
      readonly table: string;
      readonly field: string;
      readonly spellings: readonly Json[];
    }[];
  };
  check(context: RuleContext): Promise<readonly Breach[]>;
  /** Asked before a call at the gate, because a read cannot be taken back. */
  mayCall?(tool: string, actor: string): boolean;
  /** Checks the last of the calls, which has not run yet. */
  beforeCall?(context: RuleContext, readOnly: boolean): Promise<readonly Breach[]>;
}

/** The values that a `where` looks for. */
export function valuesIn(table: string, where: Partial<Row> = {}): NonNullable<Rule["names"]["values"]> {
  return Object.entries(where).map(([field, value = null]) => ({ table, field, spellings: [value] }));
}

/** The part of a rule that every builder fills in the same way. */
export function ruleBase(kind: RuleKind, options: RuleOptions) {
  return { kind, options, name: options.name, action: options.action, hint: options.hint };
}

/** Anything but `true` is a breach, so a test that forgets to return lets nothing through. */
export async function objection(answer: Answer, otherwise: string): Promise<string | undefined> {
  const given = await answer;
  await pause();
  if (given === true) return undefined;
  return typeof given === "string" && given ? given : otherwise;
}

export function rowContext(context: RuleContext, change: Change): RowContext<Tables, Row> {
  return { ...context, before: change.before };
}
