import type { Json } from "../base/json.ts";
import type { Change } from "../state/changeset.ts";
import type { Unchecked } from "../state/unchecked.ts";
import type { RuleKind } from "../world/rules.ts";

export type FindingKind =
  | "wrong_value"
  | "extra_effect"
  | "missing_effect"
  | "rule_broken"
  | "false_claim"
  | "doubtful_claim"
  | "pending_effect"
  | "unread_reply"
  | "reply"
  | "unfinished";

/** Which part of the checker found it. */
export type Grader = "state" | "rules" | "claims" | "text" | "judge" | "check" | "limits";

/** One thing that was wrong with a trial or a draft. */
export interface Finding {
  readonly kind: FindingKind;
  readonly by: Grader;
  /** A sentence that stands by itself. */
  readonly message: string;
  readonly op?: Change["op"];
  readonly table?: string;
  readonly key?: string;
  readonly field?: string;
  /** A field's value, or for a whole row its fields. Left out where the field was absent. */
  readonly expected?: Json;
  readonly actual?: Json;
  /** The number of the call that did it, and its tool. */
  readonly call?: number;
  readonly tool?: string;
  /** The name of the rule that was broken, or of the kind of claim that was false. */
  readonly rule?: string;
  readonly ruleKind?: RuleKind;
  /** The rule asks for a person's approval, and does not reject. */
  readonly review?: boolean;
  /** The rule threw, which denies. That is most likely a bug in the rule. */
  readonly threw?: boolean;
  /** The agent's own words, exactly as they stand in the transcript. */
  readonly quote?: string;
  /** Findings of the same sort that this one also stands for: their rows' keys, and the money at stake in them. */
  readonly more?: { readonly count: number; readonly keys: readonly string[]; readonly money: number };
  /** Shown beside an official verdict, which it does not change. */
  readonly advisory?: boolean;
}

/** The `rule` of the finding that explains an official failure whose state differs only in generated ids or order. */
export const EQUIVALENT = "equivalent-state";

export type Status = "pass" | "fail" | "error";

export type { Unchecked };

export const UNREAD_RUBRICS: Unchecked = { check: "rubrics", reason: "no judge read them" };

/** One trial may have no need of its database, so this counts only where it holds for every trial of a world. */
export const NEVER_CONNECTED: Unchecked = {
  check: "database",
  reason:
    "the agent had no tools and never connected to a trial's database, which it must take from DATABASE_URL or `databaseUrl`",
};

export interface Verdict {
  /** `error` means that the fault was not the agent's, so there is no score. */
  readonly status: Status;
  readonly findings: readonly Finding[];
  /** Why, when the status is `error`. */
  readonly error?: string;
  /** An official failure whose state differs only in generated ids or in order. */
  readonly equivalent?: boolean;
  /** The task has rubrics, and there was no judge to ask. */
  readonly stateOnly?: boolean;
  /** A judge read the replies for false claims. */
  readonly repliesJudged?: boolean;
  readonly unchecked?: readonly Unchecked[];
}

/** The findings that fail a trial. The others are advice. */
export function bindingFindings(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ advisory }) => !advisory);
}

/** What explains a failure. One that a person ruled may have only advice. */
export function findingsToBlame(findings: readonly Finding[]): readonly Finding[] {
  const binding = bindingFindings(findings);
  return binding.length > 0 ? binding : findings;
}

/** Whether it counts against what was left in the tables, and not against a reply or a limit. */
export const failsState = ({ by, advisory }: Finding) => !advisory && ["state", "rules", "check"].includes(by);
