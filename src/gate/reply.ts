// The claim check, held to what is verified and not to what the agent was told while drafting.

import { type ClaimCheck, readClaims } from "../grade/claims/index.ts";
import { bindingFindings, type Finding } from "../grade/finding.ts";
import { withoutReasoning } from "../model/reasoning.ts";
import { CALLS, rowId } from "../state/changeset.ts";
import type { Called, Entry } from "../task/transcript.ts";
import type { World } from "../world/world.ts";
import { hasArrived, type Receipt, type ReceiptEffect, type Request } from "./receipt.ts";

export function checkedReply(
  world: World,
  request: Request,
  log: readonly Entry[],
  receipt: Receipt | undefined,
  written: string,
): { findings: Finding[]; unread?: string } {
  const text = withoutReasoning(written);
  const committed = receipt?.outcome === "committed" ? receipt : undefined;
  const instructions = [request.request, request.facts, receipt?.message ?? ""].map((known) =>
    typeof known === "string" ? known : JSON.stringify(known, null, 1),
  );
  const read = (entries: readonly Entry[]) => readReply({ world, instructions }, entries, text);
  const entries = log.map((entry) => (entry.kind === "call" ? withAnswer(entry, committed) : entry));
  const { findings: asDrafted, unread } = read(entries);
  // An id or an amount from work that came to nothing may still be quoted, so only deeds are asked about again.
  const beyond = (stands: (effect: ReceiptEffect) => boolean) =>
    read(onlyWhatStands(entries, committed, stands))
      .findings.filter(({ rule }) => rule !== "amount" && rule !== "id")
      .filter((finding) => !isAmong(asDrafted, finding));
  const failed = failedEffects(committed);
  const isVerified = (effect: ReceiptEffect) => !failed.has(effect) && effect.stage === "verified";
  const mayYetBe = (effect: ReceiptEffect) => isVerified(effect) || (effect.id !== undefined && !failed.has(effect));
  // Without claims nothing says which deed a sentence is about, so one effect that has not arrived counts against all.
  const allArrived = failed.size === 0 && (committed?.effects ?? []).every(({ id, stage }) => !id || hasArrived(stage));
  const hasClaims = world.claims.length > 0;
  const unverified = beyond(hasClaims ? isVerified : () => allArrived);
  const untrue = unverified.length > 0 ? beyond(hasClaims ? mayYetBe : () => failed.size === 0) : [];
  const why = committed ? committed.unconfirmed.join(" ") || "That work was dropped." : "Nothing has been committed.";
  const findings = [...asDrafted, ...unverified.map((finding) => objection(finding, !isAmong(untrue, finding), why))];
  const stands = allArrived && Boolean(committed?.effects.length);
  const misled = !stands && log.some((entry) => entry.kind === "call" && entry.changes.length > 0);
  return { findings: misled ? orUnread(findings, unread, why) : findings, unread };
}

/** The false claims in one reply that we are sure of, and why some of it could not be read. */
export function readReply(check: Omit<ClaimCheck, "transcript">, entries: readonly Entry[], text: string) {
  const heard = entries.filter(({ kind }) => kind !== "agent");
  const { findings, unchecked } = readClaims({
    ...check,
    transcript: { entries: [...heard, { kind: "agent", text }] },
  });
  const unread = unchecked.map((why) => why.replace(/, and no judge.*/, "")).join("; ");
  return { findings: bindingFindings(findings), unread: unread || undefined };
}

/** An agent that was told of work which does not stand will announce it, in words that we can read or not. */
export function orUnread(findings: Finding[], unread: string | undefined, why: string): Finding[] {
  if (findings.length > 0 || !unread) return findings;
  const message = `The reply could not be checked (${unread}), and may announce work that is not done. ${why}`;
  return [{ kind: "unread_reply", by: "claims", message }];
}

const isAmong = (findings: readonly Finding[], { rule, quote }: Finding) =>
  findings.some((found) => found.rule === rule && found.quote === quote);

function objection(finding: Finding, isPending: boolean, why: string): Finding {
  const message = `The agent said "${finding.quote}", but that is not confirmed${isPending ? " yet" : ""}. ${why}`;
  return { ...finding, kind: isPending ? "pending_effect" : "false_claim", message };
}

/** Those that will not arrive unless a person steps in: the refused, the abandoned, and all that wait behind them. */
function failedEffects(committed: Receipt | undefined): Set<ReceiptEffect> {
  const { effects = [], revertedBy } = committed ?? {};
  if (revertedBy) return new Set(effects);
  const first = effects.findIndex(({ status }) => status === "refused" || status === "stopped");
  const isStopped = (effect: ReceiptEffect, at: number) => first >= 0 && at >= first && !hasArrived(effect.stage);
  return new Set(effects.filter((effect, at) => effect.status === "abandoned" || isStopped(effect, at)));
}

/** A held call, with what the tool answered when it ran. */
function withAnswer(call: Called, committed: Receipt | undefined): Called {
  const held = committed?.effects.find(({ change }) => change.table === CALLS && change.call === call.number);
  return held?.result === undefined ? call : { ...call, result: held.result };
}

/** A call stands only if all that it did does: a refund's row is worth little while its payment hangs. */
function onlyWhatStands(
  log: readonly Entry[],
  committed: Receipt | undefined,
  stands: (effect: ReceiptEffect) => boolean,
): Entry[] {
  const unverified = new Set(committed?.effects.flatMap((effect) => (stands(effect) ? [] : rowId(effect.change))));
  // After a write that does not stand, the agent's reads may have shown it rows that never existed.
  let misled = false;
  return log.map((entry, at) => {
    if (entry.kind !== "call" || at >= (committed?.log.entries ?? log.length)) return entry;
    const inCommit = committed !== undefined && at >= committed.log.from;
    if (entry.changes.length === 0)
      return misled && !(inCommit && unverified.size === 0) ? { ...entry, result: null } : entry;
    if (inCommit && !entry.changes.some((change) => unverified.has(rowId(change)))) return entry;
    misled = true;
    return { ...entry, outcome: "refused", result: null, changes: [] };
  });
}
