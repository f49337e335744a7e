// The claim check, held to what is verified and not to what the agent was told while drafting.
import { checkClaims } from "../grade/claims/index.ts";
import type { Finding } from "../grade/finding.ts";
import { withoutReasoning } from "../model/reasoning.ts";
import { CALLS } from "../state/changeset.ts";
import type { Called, Entry } from "../task/transcript.ts";
import type { World } from "../world/world.ts";
import { type Receipt, type Request, rowId } from "./receipt.ts";

export function falseClaims(
  world: World,
  request: Request,
  log: readonly Entry[],
  receipt: Receipt | undefined,
  written: string,
): Finding[] {
  const text = withoutReasoning(written);
  const committed = receipt?.outcome === "committed" ? receipt : undefined;
  const instructions = [request.request, request.facts, receipt?.message ?? ""].map((known) =>
    typeof known === "string" ? known : JSON.stringify(known, null, 1),
  );
  const check = (entries: readonly Entry[]) => {
    const heard = entries.filter(({ kind }) => kind !== "agent");
    return checkClaims({ world, transcript: { entries: [...heard, { kind: "agent", text }] }, instructions });
  };
  const entries = log.map((entry) => (entry.kind === "call" ? withAnswer(entry, committed) : entry));
  const asDrafted = check(entries);
  // An id or an amount from work that came to nothing may still be quoted, so only deeds are asked about again.
  const unverified = check(verifiedOnly(entries, committed))
    .filter(({ rule }) => world.claims.some(({ name }) => name === rule))
    .filter(({ rule, quote }) => !asDrafted.some((found) => found.rule === rule && found.quote === quote));
  const why = committed ? committed.unconfirmed.join(" ") || "That work was dropped." : "Nothing has been committed.";
  return [
    ...asDrafted,
    ...unverified.map((finding) => ({
      ...finding,
      message: `The agent said "${finding.quote}", but that is not confirmed. ${why}`,
    })),
  ];
}

/** A held call, with what the tool answered when it ran. */
function withAnswer(call: Called, committed: Receipt | undefined): Called {
  const held = committed?.effects.find(({ change }) => change.table === CALLS && change.call === call.number);
  return held?.result === undefined ? call : { ...call, result: held.result };
}

/** A call stands only if all that it did is verified: a refund's row is worth little while its payment hangs. */
function verifiedOnly(log: readonly Entry[], committed: Receipt | undefined): Entry[] {
  const unverified = new Set(
    committed?.effects.flatMap(({ change, stage }) => (stage === "verified" ? [] : rowId(change))),
  );
  // After a write that does not stand, the agent's reads may have shown it rows that never existed.
  let misled = false;
  return log.map((entry, at) => {
    if (entry.kind !== "call" || at >= (committed?.log.entries ?? log.length)) return entry;
    const inCommit = committed !== undefined && at >= committed.log.from;
    if (entry.changes.length === 0) return misled && !(inCommit && committed.done) ? { ...entry, result: null } : entry;
    if (inCommit && !entry.changes.some((change) => unverified.has(rowId(change)))) return entry;
    misled = true;
    return { ...entry, outcome: "refused", result: null, changes: [] };
  });
}
