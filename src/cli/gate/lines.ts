// The gate's records as lines for a terminal. Nothing that a reviewer approves is shortened.
import { type Json, own } from "../../base/json.ts";
import { plural } from "../../base/words.ts";
import type { Review, Unsent } from "../../gate/ledger/ledger.ts";
import {
  type DraftOutcome,
  describeEffect,
  hasArrived,
  isHeld,
  type Receipt,
  type ReceiptEffect,
} from "../../gate/receipt.ts";
import type { Finding } from "../../grade/finding.ts";
import { pad, paint, printable, type Screen, type Style, wrap } from "../../report/text.ts";
import { isEffectTable, rowOf } from "../../state/changeset.ts";
import { changedFields } from "../../state/rows.ts";
import type { Entry } from "../../task/transcript.ts";
import { replyText } from "../../world/call.ts";

const OUTCOMES: Readonly<Record<DraftOutcome, Style>> = {
  committed: "green",
  review: "yellow",
  rejected: "red",
  conflict: "red",
  declined: "red",
  cancelled: "dim",
  expired: "dim",
};
const MARKS = { insert: ["+", "green"], update: ["~", "yellow"], delete: ["-", "red"] } as const;
const LONGEST_RESULT = 400;

const whole = (text: string) => printable(text, Number.POSITIVE_INFINITY);
const asText = (value: Json) => (typeof value === "string" ? value : JSON.stringify(value));
const asValue = (value: Json | undefined) => JSON.stringify(value) ?? "(absent)";
const minute = (time: string) => printable(`${time.slice(0, 16).replace("T", " ")} UTC`);
const outcomeOf = ({ outcome }: Receipt, screen: Screen) =>
  paint(screen, own(OUTCOMES, outcome) ?? "red", printable(outcome));

/** Text always stands to the right of its label, so it cannot pass for a line of ours. */
function labelled(label: string, text: string | undefined, screen: Screen): string[] {
  return text === undefined ? [] : wrap(whole(text), screen.width, `  ${paint(screen, "dim", pad(label, 10))}`);
}

function section(title: string, lines: readonly string[], screen: Screen): string[] {
  return lines.length === 0 ? [] : [paint(screen, "bold", title), ...lines];
}

const findingText = ({ rule, kind, message }: Finding) => `${rule ?? kind.replace("_", " ")}: ${message}`;

export function queueLines({ receipt, expires }: Review, screen: Screen): string[] {
  const { draft, key, request, findings, reason, effects } = receipt;
  return [
    `${paint(screen, "bold", printable(draft))}  ${printable(key, 60)}`,
    ...labelled("Request", printable(asText(request), 160), screen),
    ...findings.flatMap((finding) => labelled("Rule", printable(findingText(finding), 240), screen)),
    ...labelled("Agent", reason && printable(reason, 240), screen),
    ...labelled("Holds", `${plural(effects.length, "change")}, until ${minute(expires)}`, screen),
  ];
}

export function receiptParagraphs(receipt: Receipt, screen: Screen): string[][] {
  const { sequence, at, actor, versions, facts, expect, allow, ruling, reply, wouldHave, erased } = receipt;
  const field = (label: string, text: string | undefined) => labelled(label, text, screen);
  const verdict = ruling && `${ruling.approved ? "approved" : "rejected"} by ${ruling.reviewer}`;
  const effects = receipt.effects.flatMap((effect) => effectLines(effect, receipt.outcome === "committed", screen));
  const listed = (title: string, texts: readonly string[]) =>
    section(
      title,
      texts.flatMap((text) => wrap(whole(text), screen.width, "  · ")),
      screen,
    );
  return [
    [
      `${paint(screen, "bold", `Receipt ${Number(sequence)}:`)} ${outcomeOf(receipt, screen)}, ${minute(at)}`,
      ...field("Draft", receipt.draft),
      ...field("Key", receipt.key),
      ...field("Actor", erased ? undefined : `${actor} (version ${versions.agent}), in the world ${receipt.world}`),
      ...field("Request", erased ? undefined : asText(receipt.request)),
      ...field("Facts", Object.keys(facts).length > 0 ? asValue(facts) : undefined),
      ...field("Expect", expect && JSON.stringify(expect)),
      ...field("Allow", allow && JSON.stringify(allow)),
      ...field(receipt.outcome === "cancelled" ? "Reason" : "Agent", receipt.reason),
      ...field("Ruling", ruling?.reason ? `${verdict}: ${ruling.reason}` : verdict),
      ...field("Observed", wouldHave && `With the gate in force, the outcome would have been: ${wouldHave}.`),
      ...field("Reverted", receipt.revertedBy && `by ${receipt.revertedBy}`),
      ...field("Message", receipt.outcome === "conflict" || erased ? receipt.message : undefined),
    ],
    listed("Rules", receipt.findings.map(findingText)),
    section(receipt.outcome === "committed" ? "Changes" : "Changes (not made)", effects, screen),
    listed("Unconfirmed", receipt.unconfirmed),
    listed("Claims in the reply that do not hold", reply?.findings.map(findingText) ?? []),
    listed("The reply was not checked in full", reply?.unread ? [reply.unread] : []),
  ];
}

function effectLines({ change, stage, status, ruling }: ReceiptEffect, committed: boolean, screen: Screen): string[] {
  const [mark, style] = MARKS[change.op];
  const name = isEffectTable(change.table) ? describeEffect(change) : `${change.table} ${change.key}`;
  const fields =
    change.op === "update"
      ? changedFields(change.before, change.after).map(
          (field) => `${field}: ${asValue(own(change.before, field))} → ${asValue(own(change.after, field))}`,
        )
      : Object.entries(rowOf(change))
          .filter(([field]) => field !== "id" || !isEffectTable(change.table))
          .map(([field, value]) => `${field}: ${asValue(value)}`);
  const state = [
    status && !hasArrived(stage) ? status : stage,
    ruling && `${ruling.action} by ${ruling.reviewer ?? "the host"}`,
  ];
  const progress = committed
    ? paint(screen, isHeld(status) ? "red" : "dim", ` (${printable(state.filter(Boolean).join(", "))})`)
    : "";
  return [
    ...wrap(paint(screen, style, whole(name)) + progress, screen.width, `  ${paint(screen, style, mark)} `),
    ...fields.flatMap((text) => wrap(whole(text), screen.width, "      ")),
  ];
}

export function conversationLines(entries: readonly Entry[], { log }: Receipt, screen: Screen): string[] {
  const lines = entries.flatMap((entry, at) => [
    ...(at > 0 && at === log.from ? [paint(screen, "dim", "  The work above was dropped.")] : []),
    ...(entry.kind === "call"
      ? [
          ...labelled(`Call ${Number(entry.number)}`, `${entry.tool} ${asValue(entry.args)}`, screen),
          ...labelled(
            entry.outcome === "ok" ? "  gave" : "  failed",
            printable(replyText(entry), LONGEST_RESULT),
            screen,
          ),
        ]
      : labelled(entry.kind === "user" ? "Customer" : "Agent", entry.text, screen)),
  ]);
  return section("Conversation", lines, screen);
}

export function receiptLine(receipt: Receipt, screen: Screen): string {
  const { sequence, at, key, ruling, outcome, done, wouldHave } = receipt;
  const notes = [
    outcome === "committed" && (receipt.revertedBy ? "reverted" : done ? "verified" : "unconfirmed"),
    receipt.effects.find(({ status }) => isHeld(status))?.status,
    receipt.erased && "erased",
    ruling && `${ruling.approved ? "approved" : "rejected"} by ${ruling.reviewer}`,
    wouldHave && `would have been: ${wouldHave}`,
  ];
  const cells = [
    pad(`${Number(sequence)}`, 6, "right"),
    minute(at),
    pad(outcomeOf(receipt, screen), 9),
    printable(key, 60),
  ];
  return [...cells, paint(screen, "dim", printable(notes.filter(Boolean).join(", "), 120))].join("  ").trimEnd();
}

export function unsentLines({ id, key, change, status, stuck, tries, note }: Unsent, screen: Screen): string[] {
  return [
    paint(screen, "bold", printable(id)) + (stuck ? paint(screen, "red", "  needs a person") : ""),
    ...labelled("Key", key, screen),
    ...labelled("Effect", describeEffect(change), screen),
    ...labelled("Status", `${status}, after ${plural(tries, "try", "tries")}`, screen),
    ...labelled("Note", note, screen),
  ];
}
