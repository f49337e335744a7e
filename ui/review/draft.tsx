import { useState } from "preact/hooks";
import type { Review } from "../../src/gate/ledger/ledger.ts";
import type { Receipt } from "../../src/gate/receipt.ts";
import { Card } from "../report/parts.tsx";
import { Conversation } from "../report/trial/conversation.tsx";
import { ChangeBox, RowFields, Unabridged } from "../report/trial/values.tsx";
import { Outcome, RulingForm } from "./ruling.tsx";

export const requestText = ({ request }: Receipt) => (typeof request === "string" ? request : JSON.stringify(request));

const localTime = (time: string) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function DraftView({ review, onRuled }: { review: Review; onRuled(): void }) {
  const { receipt, conversation, expires } = review;
  const { key, actor, world, versions, facts, expect, allow, findings, reason, effects, log } = receipt;
  const [ruled, setRuled] = useState<Receipt>();
  const decided = (next: Receipt) => {
    setRuled(next);
    onRuled();
  };
  return (
    <article>
      <Unabridged.Provider value={true}>
        <Card title="Request">
          <p class="said request" dir="auto">
            {requestText(receipt)}
          </p>
          <RowFields
            row={{
              ...(Object.keys(facts).length > 0 && { facts }),
              ...(expect && { expect }),
              ...(allow && { allow }),
            }}
          />
          <p class="note">
            <code>{key}</code> · by <bdi>{actor}</bdi> (version <bdi>{versions.agent}</bdi>) in {world} · submitted{" "}
            {localTime(receipt.at)} · expires {localTime(expires)}
          </p>
        </Card>
        <Card title="Why it waits">
          {reason !== undefined && (
            <p>
              <span class="badge">the agent asks</span> <bdi>{reason}</bdi>
            </p>
          )}
          {findings.map(({ rule, message }, at) => (
            <p key={at}>
              <span class="badge warn">{rule}</span> <bdi>{message}</bdi>
            </p>
          ))}
        </Card>
        <Card title="What an approval commits">
          {effects.length === 0 && <p class="quiet">Nothing: the agent made no change.</p>}
          {effects.map(({ change }, at) => (
            <ChangeBox key={at} change={change} />
          ))}
        </Card>
      </Unabridged.Provider>
      {ruled ? <Outcome receipt={ruled} /> : <RulingForm receipt={receipt} onRuled={decided} />}
      <Card title="How it came about">
        {log.from > 0 && (
          <details>
            <summary>The start of the conversation, whose changes were dropped</summary>
            <Conversation transcript={{ entries: conversation.slice(0, log.from) }} findings={[]} />
          </details>
        )}
        <Conversation transcript={{ entries: conversation.slice(log.from) }} findings={[]} />
      </Card>
    </article>
  );
}
