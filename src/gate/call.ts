// One tool call on a draft: it runs after the draft's earlier writes, is rolled back, and is logged.
import { randomUUID } from "node:crypto";
import { EndstateError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { CALLS, type Change } from "../state/changeset.ts";
import type { ToolReply } from "../world/call.ts";
import type { Tools } from "../world/tool.ts";
import { isExistingTool, runNow } from "./existing-tool.ts";
import { lockedWithLog } from "./ledger/chain.ts";
import { type DraftRecord, statusOf } from "./ledger/drafts.ts";
import { appendToLog, type LoggedCall, requireRoom, stateOf, withoutSecrets } from "./ledger/log.ts";
import { tracedCalls } from "./ledger/traces.ts";
import { takeCall, type Workspace } from "./machine.ts";
import { Replay, type Vetoes } from "./replay.ts";
import type { Context } from "./settings.ts";
import type { WorldTransaction } from "./storage/storage.ts";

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
  lease: DraftLease,
  offered: Tools,
  name: string,
  args: unknown,
): Promise<ToolReply> {
  const { observeOnly } = context.settings;
  const vetoes: Vetoes = new Map();
  const wrapped = own(offered, name);
  const id = randomUUID();
  // A wrapped tool is run once, with no transaction open. The call is then taken again, with its answer at hand.
  let start: (() => Promise<unknown>) | undefined;
  let answer: Promise<unknown> | undefined;

  const attempt = async (on: WorldTransaction): Promise<ToolReply | undefined> => {
    const { draft, log } = await lockedWithLog(on.tx.sql, lease.id);
    requireCurrent(draft, lease);
    requireRoom(draft);
    const state = stateOf(draft, log);
    const open = state.status === "open";
    const runsNow = isExistingTool(wrapped) && (wrapped.readOnly || (observeOnly && open));
    const outside = (parsed: unknown) => {
      if (runsNow) start = async () => runNow(wrapped.outside, parsed, id);
      return answer;
    };
    const tools = runsNow ? { [name]: { ...wrapped, run: outside } } : offered;
    const replay = new Replay(context, on, draft.request, vetoes);
    const staged = open ? tracedCalls(log.slice(draft.dropped), on) : [];
    const number = state.log.filter(({ kind }) => kind === "call").length + 1;

    let entry: LoggedCall;
    do {
      let restored: Promise<void> | undefined;
      const restore = () => {
        restored ??= replay.restore(staged);
        return restored;
      };
      const workspace: Workspace = {
        rows: () => restore().then(() => on.rows),
        run: (call) => restore().then(() => replay.run(call, tools)),
        async undo() {},
      };
      const terms = { ...draft.request, world: on.world, tools: offered, observeOnly };
      entry = (await takeCall(terms, state, workspace, { tool: name, args, number })).call;
      on.tx.requireAlive();
      replay.undo();
      if (start && !answer) return undefined;
    } while (!(await replay.serials.claim()));

    const changes = runsNow ? entry.changes.map((change) => withRanAs(change, id)) : entry.changes;
    const logged = replay.forLog({ ...entry, changes });
    await appendToLog(on.tx.sql, draft, [open ? logged : { ...logged, trace: withoutSecrets(logged.trace) }]);
    return { outcome: entry.outcome, result: entry.result };
  };

  for (;;) {
    const reply = await context.storage.onWorld(attempt);
    if (reply) return reply;
    answer = start?.();
    await answer?.catch(() => {});
  }
}

function withRanAs(change: Change, ranAs: string): Change {
  return change.table === CALLS && change.op === "insert" ? { ...change, after: { ...change.after, ranAs } } : change;
}
