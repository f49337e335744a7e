// Whether a statement is false, and whether we are sure.
import { REQUESTS } from "../../state/changeset.ts";
import type { Called } from "../../task/transcript.ts";
import type { Claim } from "../../world/claims.ts";
import { amountOfDeed } from "./amounts.ts";
import { isPlainWrite, isTraceable } from "./basic.ts";
import { basicAmountFault } from "./basic-amounts.ts";
import type { Context, Fault } from "./context.ts";
import { attemptsAt, deedsOf, isDone, lackOfEvidence, lacksAmountField } from "./deeds.ts";
import { isContentWord, singular } from "./english.ts";
import { OWN_CODE } from "./own-changes.ts";
import type { Statement } from "./statements.ts";
import { misreadUnit } from "./units.ts";

const DESCRIBES = "It may describe what was already so.";

export function faultOf(statement: Statement, context: Context): Fault | "unchecked" | undefined {
  const { world, calls, invented, known, upTo } = context;
  const { claims } = statement;
  if (world.claims.length === 0) return basicFault(statement, context);
  // "It" may be a deed of a kind that the world has no words for.
  const isUnknownDeed = (call: Called) =>
    call.changes.length > 0 && world.claims.every((claim) => attemptsAt(claim, [call]).length === 0);
  if (statement.vague && calls.some(isUnknownDeed)) return undefined;

  const lacks = claims.map((claim) => lackOfEvidence(statement, claim, calls, context.message));
  const [claim, lack] = [claims[0], lacks[0]];
  if (!claim) return undefined;
  if (!lack || lacks.includes(undefined)) {
    // An old record is no excuse for one that is announced under a new id.
    const isAnnounced = invented && /^(?:confirmed|booked|created)$/.test(statement.verb) && !context.proposing;
    const isUndone = isAnnounced && claims.every((one) => deedsOf(one, calls).length === 0);
    if (isUndone) return { rule: claim.name, lack: `no call had done that, and ${invented.lack}` };
    const borne = claims[lacks.indexOf(undefined)] ?? claim;
    const fault = amountFault(statement, borne, context);
    return fault && { ...fault, rule: borne.name };
  }
  if (known.wasTold(statement, upTo)) return undefined;
  return { rule: claim.name, lack, doubt: doubtAbout(statement, claim, context) };
}

function amountFault(statement: Statement, claim: Claim, context: Context) {
  const amount = claim.amount && amountOfDeed(statement.clause);
  if (!amount) return undefined;
  if (!lacksAmountField(claim, context.calls)) return misreadUnit(amount, context);
  const fault = basicAmountFault(statement, context);
  return fault === "unchecked" ? undefined : fault;
}

function doubtAbout({ force, verb, clause, claims, headline }: Statement, claim: Claim, context: Context) {
  const { calls, known, upTo, proposing, invented, isOpaque } = context;
  const byOwnCode = calls.some(({ tool, changes }) => tool === OWN_CODE || changes[0]?.table === REQUESTS);
  const namesNoTable = claim.needs.length > 0 && claim.needs.every(({ table }) => table === undefined);
  if (byOwnCode && namesNoTable && deedsOf(claim, calls).length === 0)
    return "Its own code may have: give the claim's `needs` a `table`.";
  if (force === "act") return undefined;
  if (proposing && (force === "state" || headline)) return "It may be part of a proposal.";
  if (invented || claims.some((one) => attemptsAt(one, calls).length > 0)) return undefined;
  if (claim.already ? isOpaque && namesNoTable : known.showsValue(verb, upTo)) return DESCRIBES;
  if (force !== "state" || /^(?:complete|completed|done|successful)$/.test(verb)) return undefined;
  // With `already`, the world has said how a record would show it, and none did.
  const words = clause.map(({ word }) => word);
  const subject = words[0] === "you" ? words : words.slice(0, words.indexOf(verb));
  const isOfRecord = subject.some((word) => isContentWord(word) && known.mentions(singular(word), upTo));
  return (claim.background || !claim.already) && (isOfRecord || isOpaque) ? DESCRIBES : undefined;
}

/** With no claims to go by, any change at all may be the deed. */
function basicFault(statement: Statement, context: Context) {
  const { world, calls, known, upTo, isOpaque, proposing } = context;
  const { force, verb, headline } = statement;
  if (calls.some(({ changes }) => changes.some(isDone)))
    return (
      basicAmountFault(statement, context) ??
      (force === "state" || isTraceable(statement, calls) ? undefined : "unchecked")
    );
  const fault = { rule: "change", lack: "nothing had changed" };
  if (force !== "act") {
    if (known.wasTold(statement, upTo) || known.showsValue(verb, upTo)) return undefined;
    const writeFailed = calls.some(({ tool, outcome }) => outcome !== "ok" && !world.tools[tool]?.readOnly);
    const mayHaveRead = isOpaque || calls.length > 0;
    if (force === "state" && !writeFailed) return undefined;
    if (force === "state" || (headline && proposing) || (mayHaveRead && !writeFailed))
      return { ...fault, doubt: DESCRIBES };
  }
  return isPlainWrite(statement) ? fault : { ...fault, doubt: "It may mean no write." };
}
