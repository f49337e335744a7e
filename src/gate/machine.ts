// The life of a draft, which is its list of calls. The gate keeps one in its tables, and `run --gate` in memory.
import { isTooDeep, type Json, TOO_DEEP } from "../base/json.ts";
import { shorten } from "../base/words.ts";
import { type Changeset, netChanges } from "../state/changeset.ts";
import type { Called, Entry } from "../task/transcript.ts";
import { type CallResult, failedReply, unknownTool } from "../world/call.ts";
import type { Tools } from "../world/tool.ts";
import type { World } from "../world/world.ts";
import { DISCARD, GATE_TOOLS, isGateTool, runGateTool } from "./gate-tools.ts";
import type { DraftOutcome } from "./receipt.ts";

export type DraftStatus = "open" | Exclude<DraftOutcome, "rejected" | "conflict">;

export interface DraftState<Call extends Called = Called> {
  readonly status: DraftStatus;
  /** All that was said and called. */
  readonly log: readonly (Exclude<Entry, Called> | Call)[];
  /** How many entries came before it last started over. */
  readonly dropped: number;
  readonly decisions: number;
}

export const NEW_DRAFT: DraftState = { status: "open", log: [], dropped: 0, decisions: 0 };

/** Where a draft's calls run. */
export interface Workspace {
  /** Runs one of the world's tools on the rows as the draft's earlier calls left them. */
  run(tool: string, args: Json, number: number): Promise<CallResult>;
}

/** Permissions are asked before a call, because what a tool has shown the agent cannot be taken back. */
export function offeredTools({ tools, rules }: World, actor: string): Tools {
  const mayCall = (tool: string) =>
    rules.every((rule) => rule.action === "review" || (rule.mayCall?.(tool, actor) ?? true));
  return { ...Object.fromEntries(Object.entries(tools).filter(([name]) => mayCall(name))), ...GATE_TOOLS };
}

/** The calls that would commit. */
export function stagedCalls<Call extends Called>({ log, dropped }: Pick<DraftState<Call>, "log" | "dropped">): Call[] {
  return log.slice(dropped).filter((entry) => entry.kind === "call");
}

export const changesBy = (calls: readonly Called[]): Changeset => netChanges(calls.flatMap(({ changes }) => changes));

/** `world` holds the tools that are offered. */
export async function takeCall(
  world: World,
  { status }: DraftState,
  workspace: Workspace,
  { tool, args: given, number }: { tool: string; args: unknown; number: number },
): Promise<Called> {
  const tooDeep = isTooDeep(given);
  const args: Json = tooDeep ? null : JSON.parse(JSON.stringify(given ?? {}));
  const call = { kind: "call", number, tool: shorten(tool, 100), args, changes: [] } as const;
  if (tooDeep) return { ...call, ...failedReply("invalid_arguments", call.tool, `The arguments are ${TOO_DEEP}.`) };
  if (!Object.hasOwn(world.tools, tool)) return { ...call, ...unknownTool(tool, Object.keys(world.tools)) };

  const made = {
    ...call,
    ...(await (isGateTool(tool) ? runGateTool(world, tool, args) : workspace.run(tool, args, number))),
  };
  // Once a draft is decided, the agent may still look things up for its reply.
  if (status === "open" || (made.changes.length === 0 && !isGateTool(tool))) return made;
  const state = status === "review" ? "waiting for a person" : `already ${status}`;
  return { ...call, ...failedReply("refused", tool, `This request is ${state}, so it takes no more changes.`) };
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
