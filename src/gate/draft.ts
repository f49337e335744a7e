import { randomUUID } from "node:crypto";
import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { canonicalJson } from "../base/json.ts";
import { redactedJson } from "../base/secrets.ts";
import { oneAtATime } from "../base/semaphore.ts";
import type { Finding } from "../grade/finding.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Said } from "../task/transcript.ts";
import type { ToolReply } from "../world/call.ts";
import { listTools, type ToolListing, type Tools } from "../world/tool.ts";
import { callOn, type DraftLease, overtaken, requireCurrent } from "./call.ts";
import { checked } from "./checked.ts";
import { loaded, underLock, withLog } from "./commit.ts";
import { GATE_TOOLS } from "./gate-tools.ts";
import { latestReceipt, lockedDraft } from "./ledger/chain.ts";
import { claimKey, type DraftRecord, draftById, draftOfWorld, statusOf, updateDraft } from "./ledger/drafts.ts";
import { appendToLog, logOf, requireRoom, stateOf, workIn } from "./ledger/log.ts";
import { withOutbox } from "./ledger/outbox.ts";
import { awaitsDecision, offeredTools } from "./machine.ts";
import { progressOf, type Receipt, type Request } from "./receipt.ts";
import { record } from "./record.ts";
import { checkedReply } from "./reply.ts";
import { refuseAmbiguousRequest } from "./request.ts";
import { type Context, secondsFromNow } from "./settings.ts";
import { catchUp, expire, settleLater, settleNow } from "./settle.ts";

/** All that an agent is given. It can draft, and it can ask for a review; it cannot commit or approve. */
export interface DraftTools {
  readonly tools: readonly ToolListing[];
  /** Calls run one at a time. A refusal comes back as a reply; a tool's bug or a dead database is thrown. */
  call(tool: string, args?: unknown): Promise<ToolReply>;
}

/** The host's side of one request. */
export interface Draft {
  readonly id: string;
  readonly key: string;
  readonly agent: DraftTools;
  /** Set if the request was already final, or waiting for a person, when this was opened. No agent need run. */
  readonly receipt?: Receipt;
  /** What the agent has staged since it last started over. */
  changes(): Promise<Changeset>;
  /** Logs what the customer said, for reviewers and for the claim check. */
  heard(text: string): Promise<void>;
  /** Checks the draft and, if all is well, commits it. Repeating it does no harm. */
  submit(): Promise<Receipt>;
  /** Logs the agent's reply, and finds what it claims that is not verified. Send it only if there are no findings. */
  checkReply(text: string): Promise<Finding[]>;
  /** Ends a request that is open or waiting. If it is already final, that receipt comes back. */
  cancel(reason?: string): Promise<Receipt>;
}

/** A repeat starts an open draft over, because the agent will too. Keeping its calls would make them twice. */
export async function startDraft(context: Context, request: Request, own?: Tools): Promise<Draft> {
  const { storage, settings, versions } = context;
  await refuseAmbiguousRequest(request, storage);
  const fresh = { id: randomUUID(), request, world: storage.world.name, agent: versions.agent };
  for (;;) {
    const due = secondsFromNow(settings.draftSeconds);
    const draft = await claimKey(storage.sql, { ...fresh, due });
    if (!draft) continue;
    // An erased request has lost its actor, and all else that a repeat could be compared with.
    const differs = draft.request.actor !== "" && canonicalJson(draft.request) !== canonicalJson(request);
    if (draft.world !== fresh.world || differs) {
      throw new EndstateError("conflict", `The key "${request.key}" was already used for another request.`, {
        hint: "Give each request its own key. A repeat must have the same request, actor, facts, expect and allow.",
      });
    }
    if (draft.id === fresh.id || statusOf(draft) !== "open") return handleOn(context, draft, own);
    const { entries, decisions, lease } = draft;
    const restarted = { dropped: entries, lease: lease + 1, agent: versions.agent, due };
    if (await updateDraft(storage.sql, draft.id, restarted, { entries, decisions, lease })) {
      return handleOn(context, { ...draft, ...restarted }, own);
    }
  }
}

export async function resumeDraft(context: Context, key: string): Promise<Draft> {
  const { sql, world } = context.storage;
  const hint = "Start one first, with gate.draft, POST /sessions or `endstate gate open`.";
  return handleOn(context, await draftOfWorld(sql, world.name, key, hint));
}

async function handleOn(context: Context, draft: DraftRecord, own?: Tools): Promise<Draft> {
  const { sql, world } = context.storage;
  const { settings } = context;
  const { id, request } = draft;
  // An observed agent gets the tools that it always had.
  const tools = own
    ? { ...own, ...GATE_TOOLS }
    : settings.observeOnly
      ? world.tools
      : offeredTools(world, request.actor);
  const inOrder = oneAtATime();
  const textOf = (text: unknown, what: string) => checked(z.string(), text, `draft.${what}`, "Pass text.");
  return {
    id,
    key: request.key,
    receipt: statusOf(draft) === "open" ? undefined : await submit(context, draft, "report"),
    agent: Object.freeze({
      tools: listTools(tools),
      call: (tool: string, args?: unknown) => inOrder(() => callOn(context, draft, tools, String(tool), args)),
    }),
    changes: () =>
      inOrder(async () => {
        const current = await draftById(sql, id);
        return workIn((await logOf(sql, current)).slice(current.dropped)).changes;
      }),
    heard: (text) => inOrder(async () => void (await say(context, id, { kind: "user", text: textOf(text, "heard") }))),
    submit: () => inOrder(() => submit(context, draft, "decide")),
    checkReply: (text) => inOrder(async () => checkReply(context, id, textOf(text, "checkReply"))),
    cancel: (reason) => inOrder(async () => cancel(context, draft, reason && textOf(reason, "cancel"))),
  };
}

async function submit(context: Context, attempt: DraftLease, aim: "decide" | "report"): Promise<Receipt> {
  const { isNew, ...recorded } = await underLock(context, attempt.id, async (sql, draft, commit, log) => {
    const repeat = () => ({ draft, receipt: draft.latest(), isNew: false });
    if (statusOf(draft) !== draft.status) return { ...(await expire(context, sql, draft)), isNew: true };
    if (draft.status !== "open" || aim === "report") return repeat();
    requireCurrent(draft, attempt);
    const submitted = loaded(draft, log);
    if (!awaitsDecision(stateOf(draft, submitted.log))) return repeat();
    return { ...(await commit(submitted)), isNew: true };
  });
  if (isNew) return settleNow(context, recorded);
  return recorded.draft.status === "committed" ? settleLater(context, recorded.draft) : recorded.receipt;
}

function say({ storage }: Context, id: string, entry: Said): Promise<DraftRecord> {
  return storage.atomically(async (sql) => {
    const draft = await lockedDraft(sql, id);
    requireRoom(draft);
    await appendToLog(sql, draft, [entry]);
    return draft;
  });
}

async function checkReply(context: Context, id: string, text: string): Promise<Finding[]> {
  const { sql, world } = context.storage;
  const draft = await say(context, id, { kind: "agent", text });
  const log = (await logOf(sql, draft)).map(({ entry }) => entry);
  const receipt = draft.receipt === null ? undefined : await latestReceipt(sql, draft);
  // The outbox may be ahead of the receipt.
  const current =
    receipt?.outcome === "committed" &&
    !receipt.erased &&
    progressOf("committed", await withOutbox(sql, id, receipt.effects), receipt.revertedBy);
  const { findings, unread } = checkedReply(world, draft.request, log, receipt && { ...receipt, ...current }, text);
  if (receipt) await catchUp(context, id, { reply: JSON.parse(redactedJson({ text, findings, unread })) });
  return findings;
}

function cancel(context: Context, attempt: DraftLease, reason: string | undefined): Promise<Receipt> {
  return underLock(context, attempt.id, async (sql, draft) => {
    if (draft.status !== "open" && draft.status !== "review") return draft.latest();
    // A host that cancels on any error would otherwise end the repeat that overtook it.
    if (draft.lease !== attempt.lease) throw overtaken(draft);
    const dropped = await withLog(sql, draft);
    const message = "This request was cancelled, and nothing was done.";
    const conclusion = { outcome: "cancelled", findings: [], message, reason, changes: dropped.work.changes } as const;
    return (await record(context, sql, dropped, conclusion)).receipt;
  });
}
