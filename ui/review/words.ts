// What a receipt comes to, in a word and in a sentence.
import { isJsonObject } from "../../src/base/json.ts";
import { type EffectStatus, hasArrived, isHeld, type Receipt, revertedDraft } from "../../src/gate/receipt.ts";

export const localTime = (time: string) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function requestText({ request, key, erased }: Receipt): string {
  if (erased) return "(erased)";
  if (!revertedDraft(key) || !isJsonObject(request))
    return typeof request === "string" ? request : JSON.stringify(request);
  const { revert, reviewer, by = "host", reason } = request;
  return `Revert ${revert}, as ${reviewer ?? `the ${by}`} asked${reason ? `: ${reason}` : "."}`;
}

export const titleOf = ({ key, request }: Receipt) =>
  revertedDraft(key) && isJsonObject(request) ? `Revert of ${request.revert}` : key;

export const STATUSES: Readonly<Record<EffectStatus, string>> = {
  waiting: "not sent yet",
  sending: "being sent",
  retrying: "failing",
  unknown: "outcome unknown",
  refused: "refused",
  stopped: "stopped",
  abandoned: "abandoned",
  storing: "result not stored",
  sent: "sent",
};

/** What has been sent is in the outbox only if its receiver does not show it. */
export const unsentWord = (status: EffectStatus) => (status === "sent" ? "not verified" : STATUSES[status]);

interface Standing {
  readonly word: string;
  readonly tone: "good" | "warn" | "bad" | "";
  readonly meaning: string;
}

const NOT_COMMITTED: Readonly<Record<Exclude<Receipt["outcome"], "committed">, Standing>> = {
  review: { word: "waiting", tone: "warn", meaning: "It waits for a ruling." },
  declined: { word: "declined", tone: "bad", meaning: "Nothing was done." },
  conflict: { word: "conflict", tone: "bad", meaning: "Not committed: the data has changed since the agent read it." },
  rejected: { word: "rejected", tone: "bad", meaning: "Not committed: it does not pass the rules." },
  cancelled: { word: "cancelled", tone: "", meaning: "Nothing was done." },
  expired: { word: "expired", tone: "bad", meaning: "Its time ran out, and nothing was done." },
};

/** A commit is green only once all that it sends has arrived. */
export function standingOf({ outcome, effects, revertedBy, erased, done }: Receipt): Standing {
  if (outcome !== "committed") return NOT_COMMITTED[outcome];
  if (revertedBy) return { word: "reverted", tone: "", meaning: "It was committed, and its rows were then put back." };
  if (erased && !done)
    return { word: "committed", tone: "", meaning: "It was committed, but not all of it was verified." };
  const unsent = effects.filter(({ id, stage }) => id && !hasArrived(stage));
  const written = (word: string, tone: Standing["tone"], rest: string) => ({
    word,
    tone,
    meaning: `It is committed, ${rest}`,
  });
  const failed = unsent.find(({ status }) => isHeld(status) || status === "retrying");
  if (failed?.status === "unknown")
    return written("outcome unknown", "bad", "but nobody knows whether all of it went out.");
  if (failed) return written("not delivered", "bad", "but not all of it went out.");
  if (unsent.some(({ status }) => status !== "abandoned")) return written("sending", "warn", "and is still going out.");
  if (unsent.length > 0) return written("partly abandoned", "warn", "but some of it was given up.");
  return { word: "committed", tone: "good", meaning: "The changes are made." };
}
