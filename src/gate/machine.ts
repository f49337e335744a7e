// The life of a draft, which is its list of calls. The gate keeps one in its tables, and `run --gate` in memory.

import { isTooDeep, type Json, type JsonObject, TOO_DEEP } from "../base/json.ts";
import { shorten } from "../base/words.ts";
import type { Finding } from "../grade/finding.ts";
import { type Change, type Changeset, netChanges, rowId } from "../state/changeset.ts";
import type { Called, Entry } from "../task/transcript.ts";
import { type CallResult, failedReply, type ToolReply, unknownTool } from "../world/call.ts";
import type { RowReader } from "../world/db.ts";
import type { Tools } from "../world/tool.ts";
import type { World } from "../world/world.ts";
import { objectionsTo } from "./decide.ts";
import { DISCARD, GATE_TOOLS, isGateTool, runGateTool } from "./gate-tools.ts";
import type { DraftOutcome } from "./receipt.ts";

export type DraftStatus = "open" | Exclude<DraftOutcome, "rejected" | "conflict">;

export interface DraftState {
  readonly status: DraftStatus;
  /** All that was said and called. */
  readonly log: readonly Entry[];
  /** How many entries came before it last started over. */
  readonly dropped: number;
  readonly decisions: number;
}

export const NEW_DRAFT: DraftState = { status: "open", log: [], dropped: 0, decisions: 0 };

/** Each call is run after all that the draft has written, and a commit locks every row that it changes. */
const MOST_ROWS = 1000;
const MOST_WRITING_CALLS = 200;

export interface DraftTerms {
  readonly world: World;
  /** Those that the actor is offered. */
  readonly tools: Tools;
  readonly actor?: string;
  readonly facts?: JsonObject;
  readonly observeOnly?: boolean;
}

type RequestedCall = Pick<Called, "tool" | "args" | "number">;

/** The rows as the draft's calls have left them. */
export interface Workspace {
  rows(): Promise<RowReader>;
  run(call: RequestedCall): Promise<CallResult>;
  /** Takes back the last call. */
  undo(): Promise<void>;
}

/** Permissions are asked before a call, because what a tool has shown the agent cannot be taken back. */
export function offeredTools({ tools, rules }: World, actor: string): Tools {
  const mayCall = (tool: string) =>
    rules.every((rule) => rule.action === "review" || (rule.mayCall?.(tool, actor) ?? true));
  return { ...Object.fromEntries(Object.entries(tools).filter(([name]) => mayCall(name))), ...GATE_TOOLS };
}

/** The calls that would commit. */
export function stagedCalls({ log, dropped }: DraftState): Called[] {
  return log.slice(dropped).filter((entry) => entry.kind === "call");
}

/** Two calls may add the same row to a table without a key. Both count. */
export function changesBy(calls: readonly Called[]): Changeset {
  const inserted = new Set<string>();
  const distinct = (change: Change): Change => {
    if (change.op === "delete") inserted.delete(rowId(change));
    if (change.op !== "insert") return change;
    if (inserted.has(rowId(change))) return { ...change, key: `${change.key} of call ${change.call}` };
    inserted.add(rowId(change));
    return change;
  };
  return netChanges(calls.flatMap(({ changes }) => changes).map(distinct));
}

/** `findings` are those of the rules that refused the call. */
export async function takeCall(
  terms: DraftTerms,
  draft: DraftState,
  workspace: Workspace,
  { tool, args: given, number }: { tool: string; args: unknown; number: number },
): Promise<{ call: Called; findings?: readonly Finding[] }> {
  const { world, tools } = terms;
  const tooDeep = isTooDeep(given);
  const args: Json = tooDeep ? null : JSON.parse(JSON.stringify(given ?? {}));
  const requested = { tool: shorten(tool, 100), args, number };
  const answered = (reply: ToolReply) => ({ call: { kind: "call", ...requested, changes: [], ...reply } as const });
  const refused = (why: string) => answered(failedReply("refused", tool, why));
  if (tooDeep) return answered(failedReply("invalid_arguments", requested.tool, `The arguments are ${TOO_DEEP}.`));
  if (!Object.hasOwn(tools, tool)) return answered(unknownTool(tool, Object.keys(tools)));

  const { status } = draft;
  const closed = `This request is ${status === "review" ? "waiting for a person" : `already ${status}`}, so it takes no more changes.`;
  if (isGateTool(tool)) return status === "open" ? answered(await runGateTool(world, tool, args)) : refused(closed);

  const staged = stagedCalls(draft);
  const asked = answered({ outcome: "ok", result: null }).call;
  const findings = terms.observeOnly ? [] : await objectionsTo(asked, staged, terms, workspace.rows);
  if (findings.length > 0) return { ...refused(findings.map(({ message }) => message).join(" ")), findings };

  const made = answered(await workspace.run(requested));
  const writers = [...staged, made.call].filter(({ changes }) => changes.length > 0);
  const fits = writers.length <= MOST_WRITING_CALLS && writers.flatMap(({ changes }) => changes).length <= MOST_ROWS;
  // Once a draft is decided, the agent may still look things up for its reply.
  if (made.call.changes.length === 0 || (status === "open" && fits)) return made;
  await workspace.undo();
  return refused(
    status === "open"
      ? `One request may make ${MOST_ROWS} changes in ${MOST_WRITING_CALLS} calls, and this call would go over that.`
      : closed,
  );
}

export const startsOver = (entry: Entry) => entry.kind === "call" && entry.tool === DISCARD && entry.outcome === "ok";

export function afterEntry(draft: DraftState, entry: Entry): DraftState {
  const log = [...draft.log, entry];
  return { ...draft, log, dropped: startsOver(entry) ? log.length : draft.dropped };
}

/** Otherwise the last decision stands. If a rejection was lost on its way, a repeat must not commit what it left. */
export function awaitsDecision(draft: DraftState): boolean {
  return draft.status === "open" && (draft.decisions === 0 || stagedCalls(draft).length > 0);
}

export function afterDecision({ log, dropped, decisions }: DraftState, outcome: DraftOutcome): Omit<DraftState, "log"> {
  const again = outcome === "rejected" || outcome === "conflict";
  return { status: again ? "open" : outcome, dropped: again ? log.length : dropped, decisions: decisions + 1 };
}
