// What a committed draft sends out, and what a person can do where that fails.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../../src/base/words.ts";
import type { Unsent } from "../../src/gate/ledger/ledger.ts";
import {
  describeEffect,
  type EffectRuling,
  hasArrived,
  isHeld,
  type Receipt,
  type ReceiptEffect,
} from "../../src/gate/receipt.ts";
import { Card } from "../report/parts.tsx";
import { RowFields } from "../report/trial/values.tsx";
import { revert, ruleOnEffect } from "./api.ts";
import { type Acting, Reason, useReason } from "./parts.tsx";
import { go } from "./route.ts";
import { localTime, STATUSES } from "./words.ts";

type Action = EffectRuling["action"];

const LABELS: Readonly<Record<Action, string>> = { retry: "Retry", confirm: "It did arrive", abandon: "Abandon" };
const RULED: Readonly<Record<Action, string>> = { retry: "Retried", confirm: "Confirmed", abandon: "Abandoned" };

function consequenceOf(action: Action, { status }: ReceiptEffect): string {
  if (action === "confirm") return "This records it as done, and sends what waits behind it.";
  if (action === "abandon") return "It will never be sent, nor will what waits behind it. The rows stay as they are.";
  const doubt = status === "unknown" ? " If it did arrive, that may do it twice, so look at the receiver first." : "";
  return `This sends it again, and then what waits behind it.${doubt}`;
}

export function Delivery({
  receipt,
  outbox,
  children,
  ...acting
}: { receipt: Receipt; outbox: readonly Unsent[]; children: ComponentChildren } & Acting) {
  // One more failure of the same kind gets no receipt, so the outbox has the later count.
  const outgoing = receipt.effects
    .filter(({ id }) => id !== undefined)
    .map((effect) => ({
      ...effect,
      tries: Math.max(effect.tries ?? 0, outbox.find(({ id }) => id === effect.id)?.tries ?? 0),
    }));
  const next = outgoing.find(({ stage, status }) => !hasArrived(stage) && status !== "abandoned");
  if (outgoing.length === 0) return null;
  return (
    <Card title="What it sends">
      {outgoing.map((effect) => {
        const {
          id = "",
          change,
          stage,
          status = hasArrived(stage) ? "sent" : "waiting",
          tries = 0,
          note,
          result,
          ruling,
        } = effect;
        const failed =
          isHeld(status) || status === "retrying" || outbox.some((unsent) => unsent.id === id && unsent.stuck);
        const tone = failed ? "bad" : status === "sent" ? "good" : status === "abandoned" ? "" : "warn";
        const isBehind = effect !== next && status === "waiting";
        const actions: Action[] = hasArrived(stage) ? ["confirm"] : ["retry", "confirm", "abandon"];
        return (
          <div key={id} class={`outgoing ${failed ? "failed" : ""}`}>
            <p>
              <span class={`badge ${tone}`}>
                {status === "sent" && stage === "verified" ? "verified" : STATUSES[status]}
              </span>{" "}
              <strong>
                <bdi>{describeEffect(change)}</bdi>
              </strong>{" "}
              <span class="note">
                {isBehind ? "waits for the one above" : tries > 1 && plural(tries, "try", "tries")}
              </span>
            </p>
            {note && <p class={failed ? "" : "note"}>{note}</p>}
            {ruling && (
              <p class="note">
                {RULED[ruling.action]} by <bdi>{ruling.reviewer ?? "the host"}</bdi>, {localTime(ruling.at)}
                {ruling.reason && <bdi>: {ruling.reason}</bdi>}
              </p>
            )}
            {result !== undefined && <RowFields row={{ answer: result }} />}
            <code class="quiet">{id}</code>
            {(failed || status === "abandoned") && !receipt.revertedBy && (
              <Choices
                key={`${status} ${tries}`}
                name={id}
                {...acting}
                choices={(status === "abandoned" ? (["retry"] as const) : actions).map((action) => ({
                  label: LABELS[action],
                  consequence: consequenceOf(action, effect),
                  send: (reason) => ruleOnEffect(action, effect, reason),
                }))}
              />
            )}
          </div>
        );
      })}
      {children}
    </Card>
  );
}

export function RevertChoice({ receipt, ...acting }: { receipt: Receipt } & Acting) {
  const sent = receipt.effects.filter(({ id, stage }) => id && stage !== "intended");
  const stays = sent.filter(({ status }) => status !== "refused").map(({ change }) => describeEffect(change));
  const warning = stays.length > 0 ? ` It cannot take back the ${stays.join(", or the ")}.` : "";
  const send = async (reason: string) => {
    const reverted = await revert(receipt, reason);
    // Its own receipt says which rule stopped it, or that it waits for a ruling.
    if (reverted.outcome !== "committed")
      go({ view: reverted.outcome === "review" ? "queue" : "history", draft: reverted.draft });
    return reverted;
  };
  const consequence = `A new draft puts these rows back, if the rules allow it, and nothing more is sent.${warning}`;
  return <Choices name={`revert ${receipt.draft}`} choices={[{ label: "Revert", consequence, send }]} {...acting} />;
}

interface Choice {
  readonly label: string;
  readonly consequence: string;
  send(reason: string): Promise<Receipt>;
}

/** None can be undone, so each says what it will do before it does. */
function Choices({ name, choices, busy, act }: { name: string; choices: readonly Choice[] } & Acting) {
  const [label, setLabel] = useState<string>();
  const [reason, setReason] = useReason(name);
  const chosen = choices.find((choice) => choice.label === label);
  if (!chosen) {
    return (
      <div class="choices">
        {choices.map((choice) => (
          <button
            key={choice.label}
            type="button"
            class="button"
            disabled={busy}
            onClick={() => setLabel(choice.label)}
          >
            {choice.label}
          </button>
        ))}
      </div>
    );
  }
  const send = async () => {
    if (await act(() => chosen.send(reason))) setReason("");
    setLabel(undefined);
  };
  return (
    <>
      <p>{chosen.consequence}</p>
      <Reason value={reason} onChange={setReason} placeholder="Your reason, for the receipt" />
      <div class="choices">
        <button type="button" class="button primary" disabled={busy} onClick={send}>
          Yes, {chosen.label.toLowerCase()}
        </button>
        <button type="button" class="button" disabled={busy} onClick={() => setLabel(undefined)}>
          Cancel
        </button>
      </div>
    </>
  );
}
