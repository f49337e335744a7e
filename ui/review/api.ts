import type { Receipt } from "../../src/gate/receipt.ts";
import type { Queue } from "../../src/serve/gate/review.ts";

// Kept for this tab and this port alone.
const STORED = "endstate-reviewer-key";

export class SignedOut extends Error {}

export const hasKey = () => sessionStorage.getItem(STORED) !== null;
export const keepKey = (key: string) => sessionStorage.setItem(STORED, encodeURIComponent(key.trim()));
export const forgetKey = () => sessionStorage.removeItem(STORED);

/** Moves a sign-in link's key out of the address bar. Says whether there was one. */
export function takeKeyFromLink(): boolean {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key === null) return false;
  keepKey(key);
  history.replaceState(null, "", location.pathname);
  return true;
}

async function ask<Answer>(path: string, body?: object): Promise<Answer> {
  const response = await fetch(`api/${path}`, {
    headers: { authorization: `Bearer ${sessionStorage.getItem(STORED)}`, "content-type": "application/json" },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(() => {
    throw new Error(`The gate did not answer.${body ? " Your ruling may have arrived: refresh to see." : ""}`);
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const detail = typeof answer.detail === "string" ? answer.detail : `The gate answered with ${response.status}.`;
  throw response.status === 401 ? new SignedOut(detail) : new Error(detail);
}

export const fetchQueue = () => ask<Queue>("queue");

/** Quotes the changeset of the receipt that is on the screen. */
export function sendRuling(verb: "approve" | "reject", { draft, changeset }: Receipt, reason: string) {
  return ask<Receipt>(`drafts/${draft}/${verb}`, { changeset, reason: reason.trim() || undefined });
}

export async function downloadTask({ draft }: Receipt): Promise<void> {
  const { yaml } = await ask<{ yaml: string }>(`drafts/${draft}/task`);
  const href = URL.createObjectURL(new Blob([yaml], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: `gate-${draft.slice(0, 8)}.yaml` }).click();
  URL.revokeObjectURL(href);
}
