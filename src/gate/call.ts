// One tool call on a draft.
import { randomUUID } from "node:crypto";
import { EndstateError } from "../base/errors.ts";
import { type Json, own } from "../base/json.ts";
import { seededRandom } from "../base/random.ts";
import { CALLS, type Change, isEffectTable, netChanges } from "../state/changeset.ts";
import { runTool, type ToolReply } from "../world/call.ts";
import type { Tools } from "../world/tool.ts";
import { clockOf } from "../world/world.ts";
import { isExistingTool, runNow } from "./existing-tool.ts";
import { type DraftRecord, draftById, statusOf } from "./ledger/drafts.ts";
import { appendToLog, logOf, requireRoom, stateOf, workIn } from "./ledger/log.ts";
import { changesBy, stagedCalls, takeCall } from "./machine.ts";
import { Overlay } from "./overlay.ts";
import { type Read, recordingReads } from "./reads.ts";
import type { Context } from "./settings.ts";

/** A draft, and which of its attempts this is. */
export type DraftLease = Pick<DraftRecord, "id" | "lease">;

/** Two runs of an agent must not pour their calls into one draft. */
export function requireCurrent(draft: DraftRecord, { lease }: DraftLease): void {
  if (draft.lease !== lease && statusOf(draft) === "open") throw overtaken(draft);
}

export function overtaken({ request }: DraftRecord): EndstateError {
  return new EndstateError("conflict", `The request "${request.key}" was started again, and this attempt is over.`, {
    hint: "The later attempt carries on. gate.receipt(key) tells what became of it.",
  });
}

export async function callOn(
  context: Context,
  attempt: DraftLease,
  offered: Tools,
  name: string,
  given: unknown,
): Promise<ToolReply> {
  const { storage } = context;
  const ranAs = context.settings.observeOnly ? randomUUID() : undefined;
  const world = { ...storage.world, tools: offered };
  const observing = { ...world, tools: observed(offered, name, ranAs) };

  // Nothing is written until the log takes the call, so it can be run again if another handle got there first.
  for (;;) {
    const draft = await draftById(storage.sql, attempt.id);
    requireCurrent(draft, attempt);
    requireRoom(draft);
    const log = await logOf(storage.sql, draft);
    const state = stateOf(draft, log);
    const open = state.status === "open";
    const reads: Read[] = [];
    const run = async (tool: string, args: Json, call: number) => {
      const pending = open ? changesBy(stagedCalls(state)) : [];
      const access = new Overlay({ ...storage, live: recordingReads(storage.live, reads) }, pending);
      const on = { access, now: clockOf(world), random: seededRandom(randomUUID()) };
      const started = Date.now();
      const reply = await runTool(open ? observing : world, tool, args, on);
      const steps = reply.outcome === "ok" ? storage.markStamps(netChanges(access.steps), started) : [];
      const folded = steps.length > 0 && steps.length < access.steps.length;
      const unfolded = folded && { steps: access.steps.filter((step) => !isEffectTable(step.table)) };
      return { ...reply, changes: steps.map((step) => ({ ...marked(step, ranAs), call })), ...unfolded };
    };
    const number = workIn(log).calls.length + 1;
    const entry = await takeCall(world, state, { run }, { tool: name, args: given, number });
    const logged = await storage.atomically((sql) => appendToLog(sql, draft, { entry, reads: open ? reads : [] }));
    if (logged) return { outcome: entry.outcome, result: entry.result };
  }
}

/** Observing must not change what an agent gets back, so a wrapped tool runs at once, and only once. */
function observed(tools: Tools, name: string, ranAs: string | undefined): Tools {
  const tool = own(tools, name);
  if (ranAs === undefined || !isExistingTool(tool)) return tools;
  let answer: Promise<unknown> | undefined;
  const run = (args: unknown) => {
    answer ??= (async () => runNow(tool.outside, args, ranAs))();
    return answer;
  };
  return { ...tools, [name]: { ...tool, run } };
}

function marked(change: Change, ranAs: string | undefined): Change {
  const ran = ranAs !== undefined && change.table === CALLS && change.op === "insert";
  return ran ? { ...change, after: { ...change.after, ranAs } } : change;
}
