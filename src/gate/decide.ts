// The gate's judgement of one changeset. It needs no storage, so a test run can ask for it too.

import { TimedOut, within } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import { own } from "../base/json.ts";
import type { Finding } from "../grade/finding.ts";
import { matchChanges } from "../grade/match.ts";
import { checkRules, type RuleCheck } from "../grade/rules.ts";
import { type Changeset, netChanges } from "../state/changeset.ts";
import type { Expectation } from "../task/effect.ts";
import type { Called, Entry } from "../task/transcript.ts";
import { type RowReader, readThrough } from "../world/db.ts";
import type { RuleContext } from "../world/rules.ts";
import { shapesOf } from "../world/world.ts";
import { isGateTool, reasonForReview } from "./gate-tools.ts";
import { REVERT } from "./revert-tool.ts";

// A commit holds its locks while the rules run.
const RULE_SECONDS = 20;
const MOST_SHOWN = 20;

export interface Submission extends Omit<RuleCheck, "withReviews"> {
  /** The outcome that the host asked for. */
  readonly expected?: Expectation;
  /** All that was said and called, dropped work included. */
  readonly log: readonly Entry[];
}

export interface Decision {
  readonly outcome: "committed" | "review" | "rejected";
  readonly findings: readonly Finding[];
  /** For the agent. */
  readonly message: string;
}

export const committedMessage = (changes: Changeset) =>
  changes.length > 0 ? "Your changes were committed." : "The request is closed. You changed nothing.";

export const IN_REVIEW =
  "Your changes wait for a person's approval. Nothing has happened yet, so do not say that it has.";

/** A draft that anything rejects is never put to a person. A failure to read `rows` is thrown. */
export async function decide(submission: Submission): Promise<Decision> {
  const findings = [...(await brokenRules(submission)), ...(await unexpected(submission))];
  if (findings.some(({ review }) => !review)) return rejection(findings);
  const waits = findings.length > 0 || reasonForReview(submission.log) !== undefined;
  return {
    outcome: waits ? "review" : "committed",
    findings,
    message: waits ? IN_REVIEW : committedMessage(submission.changes),
  };
}

export function rejection(findings: readonly Finding[]): Decision {
  const faults = listed(findings.filter(({ review }) => !review));
  const next = "Make the calls again with this fixed, including those that were right.";
  return {
    outcome: "rejected",
    findings,
    message: `Your changes were rejected, and all of them were dropped.\n${faults}\n${next}`,
  };
}

export function listed(findings: readonly Finding[]): string {
  const lines = findings.slice(0, MOST_SHOWN).map(({ message }) => `- ${message}`);
  return [...lines, ...(findings.length > MOST_SHOWN ? [`- And ${findings.length - MOST_SHOWN} more.`] : [])].join(
    "\n",
  );
}

/** A finding of the gate's own, which no rule of the world's stands behind. */
export function gateFinding(rule: string, message: string): Finding {
  return { kind: "rule_broken", by: "rules", rule, message };
}

/** Asks the `call` rules before a call runs, because what a tool has shown the agent cannot be taken back. */
export async function objectionsTo(
  call: Called,
  earlier: readonly Called[],
  terms: Pick<RuleCheck, "world" | "actor" | "facts">,
  rows: () => Promise<RowReader>,
): Promise<Finding[]> {
  const tool = own(terms.world.tools, call.tool);
  const rules = terms.world.rules.flatMap(({ beforeCall, ...rule }) =>
    beforeCall && rule.action !== "review" && rule.names.tools?.includes(call.tool)
      ? { ...rule, check: (context: RuleContext) => beforeCall(context, tool?.readOnly === true) }
      : [],
  );
  if (rules.length === 0 || !tool?.input.safeParse(call.args).success) return [];
  const changes = netChanges(earlier.flatMap((made) => made.changes));
  return brokenRules({ ...terms, rules, changes, calls: [...earlier, call], rows: await rows() });
}

async function brokenRules(submission: RuleCheck): Promise<Finding[]> {
  const calls = submission.calls.filter(({ tool }) => !isGateTool(tool) && tool !== REVERT);
  try {
    return await within(RULE_SECONDS, (signal) =>
      checkRules({ ...submission, calls, rows: until(signal, submission.rows), withReviews: true }),
    );
  } catch (error) {
    if (!(error instanceof TimedOut)) throw error;
    return [
      { ...gateFinding("rules-in-time", `The rules took more than ${RULE_SECONDS} s, so they deny.`), threw: true },
    ];
  }
}

/** A rule that wakes up late must not use a connection that has gone on to other work. */
function until(signal: AbortSignal, rows: RowReader): RowReader {
  return readThrough(rows, (read) => {
    signal.throwIfAborted();
    return read();
  });
}

async function unexpected({ world, changes, expected }: Submission): Promise<Finding[]> {
  try {
    return expected ? await matchChanges(changes, expected, shapesOf(world)) : [];
  } catch (error) {
    const message = `The expected outcome could not be checked, so it denies: ${messageOf(error)}`;
    return [{ ...gateFinding("expected-outcome", message), threw: true }];
  }
}
