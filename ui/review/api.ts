import type { EffectRuling, Receipt, ReceiptEffect } from "../../src/gate/receipt.ts";
import type { DraftRecords, History, Queue } from "../../src/serve/gate/review.ts";
import { cameByLink, storedKey } from "./session.ts";

export class SignedOut extends Error {}
/** What was asked may or may not have been done. */
export class NoAnswer extends Error {}

const LONGEST_WAIT_MS = 60_000;
const EXPIRED_LINK =
  "This sign-in link has expired: a link works only until the command that printed it ends. Ask for a new one.";

async function ask<Answer>(path: string, body?: object): Promise<Answer> {
  const lost = () => Promise.reject(new NoAnswer("The gate did not answer."));
  const response = await fetch(`api/${path}`, {
    headers: { authorization: `Bearer ${storedKey()}`, "content-type": "application/json" },
    signal: AbortSignal.timeout(LONGEST_WAIT_MS),
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(lost);
  // What is not JSON comes from a proxy in front of the gate.
  const answer = await response.json().catch(lost);
  if (response.ok) return answer;
  const detail = typeof answer.detail === "string" ? answer.detail : `The gate answered with ${response.status}.`;
  // The gate's own database may have failed on either side of a commit.
  if (body && response.status >= 500) throw new NoAnswer(detail);
  throw response.status === 401 ? new SignedOut(cameByLink() ? EXPIRED_LINK : detail) : new Error(detail);
}

const draftPath = (draft: string) => `drafts/${encodeURIComponent(draft)}`;
const given = (reason: string) => reason.trim() || undefined;

export const fetchQueue = () => ask<Queue>("queue");
export const fetchDraft = (draft: string) => ask<DraftRecords>(draftPath(draft));
export const fetchHistory = (query: Record<string, string>) => ask<History>(`history?${new URLSearchParams(query)}`);

/** Quotes the changeset of the receipt that is on the screen. */
export function sendRuling(verb: "approve" | "reject", { draft, changeset }: Receipt, reason: string) {
  return ask<Receipt>(`${draftPath(draft)}/${verb}`, { changeset, reason: given(reason) });
}

/** Quotes the tries that are on the screen, so two people cannot each send it once more. */
export function ruleOnEffect(action: EffectRuling["action"], { id = "", tries = 0 }: ReceiptEffect, reason: string) {
  return ask<Receipt>(`effects/${encodeURIComponent(id)}/${action}`, { tries, reason: given(reason) });
}

export const revert = ({ draft }: Receipt, reason: string) =>
  ask<Receipt>(`${draftPath(draft)}/revert`, { reason: given(reason) });

export async function downloadTask({ draft }: Receipt): Promise<void> {
  const { yaml } = await ask<{ yaml: string }>(`${draftPath(draft)}/task`);
  const href = URL.createObjectURL(new Blob([yaml], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: `gate-${draft.slice(0, 8)}.yaml` }).click();
  URL.revokeObjectURL(href);
}
