// One tool call on a draft.
import { randomUUID } from "node:crypto";
import { EndstateError } from "../base/errors.ts";
import { isTooDeep, type Json, own, TOO_DEEP } from "../base/json.ts";
import { seededRandom } from "../base/random.ts";
import { shorten } from "../base/words.ts";
import { CALLS, type Change, isEffectTable, netChanges } from "../state/changeset.ts";
import { failedReply, runTool, type ToolReply } from "../world/call.ts";
import type { Tools } from "../world/tool.ts";
import { clockOf } from "../world/world.ts";
import { mayCall } from "./decide.ts";
import { isExistingTool, runNow } from "./existing-tool.ts";
import { DISCARD, GATE_TOOLS, isGateTool } from "./gate-tools.ts";
import { type DraftRecord, draftById, statusOf } from "./ledger/drafts.ts";
import { appendToLog, type LoggedCall, logOf, requireRoom, workIn } from "./ledger/log.ts";
import { Overlay } from "./overlay.ts";
import { type Read, recordingReads } from "./reads.ts";
import type { Context } from "./settings.ts";

/** A draft, and which of its attempts this is. */
export type DraftLease = Pick<DraftRecord, "id" | "lease">;

/** An observed agent gets the tools that it always had. */
export function toolsFor({ storage: { world }, settings }: Context, actor: string): Tools {
  if (settings.observeOnly) return world.tools;
  const permitted = Object.entries(world.tools).filter(([name]) => mayCall(world, name, actor));
  return { ...Object.fromEntries(permitted), ...GATE_TOOLS };
}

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
  if (isTooDeep(given)) return failedReply("invalid_arguments", shorten(name, 100), `The arguments are ${TOO_DEEP}.`);
  const args: Json = JSON.parse(JSON.stringify(given ?? {}));
  const ranAs = context.settings.observeOnly ? randomUUID() : undefined;
  const world = { ...storage.world, tools: observed(offered, name, ranAs) };

  // Nothing is written until the log takes the call, so it can be run again if another handle got there first.
  for (;;) {
    const draft = await draftById(storage.sql, attempt.id);
    requireCurrent(draft, attempt);
    requireRoom(draft);
    const log = await logOf(storage.sql, draft);
    const status = statusOf(draft);
    const open = status === "open";
    const reads: Read[] = [];
    const pending = open ? workIn(log.slice(draft.dropped)).changes : [];
    const access = new Overlay({ ...storage, live: recordingReads(storage.live, reads) }, pending);
    const started = Date.now();
    const on = { access, now: clockOf(world), random: seededRandom(randomUUID()) };

    let reply = await runTool(open ? world : { ...world, tools: offered }, name, args, on);
    let steps = reply.outcome === "ok" ? storage.markStamps(netChanges(access.steps), started) : [];
    // Once a draft is decided, the agent may still look things up for its reply.
    if (!open && (steps.length > 0 || isGateTool(name))) {
      const state = status === "review" ? "waiting for a person" : `already ${status}`;
      [reply, steps] = [failedReply("refused", name, `This request is ${state}, so it takes no more changes.`), []];
    }
    const number = workIn(log).calls.length + 1;
    const changes = steps.map((step) => ({ ...marked(step, ranAs), call: number }));
    const folded = steps.length > 0 && steps.length < access.steps.length;
    const unfolded = folded && { steps: access.steps.filter((step) => !isEffectTable(step.table)) };
    const entry: LoggedCall = { kind: "call", number, tool: shorten(name, 100), args, ...reply, changes, ...unfolded };
    const startOver = name === DISCARD && reply.outcome === "ok";
    const line = { entry, reads: open ? reads : [] };
    if (await storage.atomically((sql) => appendToLog(sql, draft, line, startOver))) return reply;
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
