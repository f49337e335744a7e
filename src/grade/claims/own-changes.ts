import type { Json } from "../../base/json.ts";
import { type Changeset, changesBeyond } from "../../state/changeset.ts";
import { type Called, callsOf, type Entry, type Transcript } from "../../task/transcript.ts";

/** Stands for a tool in the calls that are added here. */
export const OWN_CODE = "the agent's own code";

const asCall = (tool: string, changes: Changeset, result: Json = null): Called[] =>
  changes.length > 0 || result ? [{ kind: "call", number: 0, tool, args: {}, outcome: "ok", result, changes }] : [];

/** The entries, with what was changed outside any call as one more call at the end of each turn. */
export function withOwnChanges(
  { entries, ownChanges }: Pick<Transcript, "entries" | "ownChanges">,
  changes?: Changeset,
  readable?: Json,
): { entries: readonly Entry[]; isOpaque: boolean } {
  const lookup = asCall("a lookup", [], readable);
  if (!ownChanges) {
    // No record says when these were made, so they count from the start.
    const unplaced = changes?.filter(({ call }) => call === undefined) ?? [];
    return { entries: [...lookup, ...asCall(OWN_CODE, unplaced), ...entries], isOpaque: unplaced.length > 0 };
  }
  let turn = -1;
  const placed = entries.flatMap((entry) =>
    entry.kind === "user" ? [...asCall(OWN_CODE, ownChanges[turn++] ?? []), entry] : entry,
  );
  const earlier = callsOf({ entries: placed }).flatMap((call) => call.changes);
  return {
    entries: [...lookup, ...placed, ...asCall(OWN_CODE, changes ? changesBeyond(earlier, changes) : [])],
    isOpaque: true,
  };
}
