import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/base/errors.ts";
import { isHeld, type Receipt, revertedDraft } from "../../src/gate/receipt.ts";
import type { DraftRecords, Queue } from "../../src/serve/gate/review.ts";
import { Card } from "../report/parts.tsx";
import { Conversation } from "../report/trial/conversation.tsx";
import { ChangeBox, RowFields, Unabridged } from "../report/trial/values.tsx";
import { fetchDraft, NoAnswer } from "./api.ts";
import { Delivery, RevertChoice } from "./delivery.tsx";
import { Outcome, Receipts } from "./outcome.tsx";
import { type Acting, Problem } from "./parts.tsx";
import { RulingForm } from "./ruling.tsx";
import { localTime, requestText } from "./words.ts";

/** Why something that was sent did not plainly succeed, and the receipt that was on the screen then. */
interface Failure {
  readonly error: unknown;
  readonly shown: Receipt;
  /** Whether the draft has been read since. Until then nobody knows where it stands. */
  readonly checked: boolean;
}

function failureText({ error, shown, checked }: Failure, latest: Receipt): string {
  const [movedOn, waited] = [latest.sequence !== shown.sequence, shown.outcome === "review"];
  if (!(error instanceof NoAnswer)) {
    if (!checked) return "";
    // The form says so if the draft waits with other changes.
    if (waited && latest.outcome === "review" && latest.changeset !== shown.changeset) return "";
    const cameLate = waited && latest.outcome !== "review";
    return cameLate
      ? "Your ruling came too late, and changed nothing. This is what became of the draft."
      : messageOf(error);
  }
  if (!checked) return "What you sent may or may not have arrived. The page keeps asking.";
  return movedOn
    ? "The answer was lost. This is where the draft stands now."
    : `${error.message} The draft shows no change so far.`;
}

/** It is read again whenever `queue` is. */
export function DraftView(props: { draft: string; queue: Queue; onAct(): void; onActed(): Promise<void> }) {
  const { draft, queue } = props;
  const [records, setRecords] = useState<DraftRecords>();
  const [problem, setProblem] = useState("");
  const [failure, setFailure] = useState<Failure>();
  const [busy, setBusy] = useState(false);
  const [asked, top] = [useRef(0), useRef<HTMLElement>(null)];

  const load = async () => {
    const turn = ++asked.current;
    try {
      const fresh = await fetchDraft(draft);
      if (turn !== asked.current) return;
      setRecords(fresh);
      setProblem("");
      setFailure((known) => known && { ...known, checked: true });
    } catch (error) {
      setProblem(messageOf(error));
    }
  };
  useEffect(() => void load(), [queue]);
  if (!records) return <Problem text={problem} />;

  const { receipts, conversation } = records;
  const [receipt] = receipts;
  const acting: Acting = {
    busy: busy || failure?.checked === false,
    async act(send) {
      props.onAct();
      setBusy(true);
      setFailure(undefined);
      const answer = await send().catch((error: unknown) => {
        setFailure({ error, shown: receipt, checked: false });
        return undefined;
      });
      if (answer?.draft === draft)
        setRecords({
          conversation,
          receipts: [answer, ...receipts.filter(({ sequence }) => sequence < answer.sequence)],
        });
      await Promise.all([load(), props.onActed()]);
      setBusy(false);
      top.current?.firstElementChild?.scrollIntoView({ block: "nearest" });
      return answer;
    },
  };
  const { outcome, effects, log, erased, revertedBy } = receipt;
  const [waits, committed] = [outcome === "review", outcome === "committed"];
  const revertChoice = committed && !revertedBy && !revertedDraft(receipt.key) && effects.length > 0 && (
    <RevertChoice receipt={receipt} {...acting} />
  );
  const hasFailed = effects.some(({ status }) => isHeld(status));
  const expires = queue.reviews.find((review) => review.receipt.draft === draft)?.expires;
  return (
    <article ref={top}>
      {failure && <Problem text={failureText(failure, receipt)} />}
      {!waits && <Outcome receipts={receipts} />}
      <Unabridged.Provider value={true}>
        {committed && (
          <Delivery receipt={receipt} outbox={queue.outbox} {...acting}>
            {hasFailed && revertChoice}
          </Delivery>
        )}
        {!erased && <Request receipt={receipt} expires={expires} />}
        {waits && <WhyItWaits receipt={receipt} />}
        {!erased && (
          <Card title={waits ? "What an approval commits" : committed ? "What was committed" : "What was not done"}>
            {effects.length === 0 && <p class="quiet">Nothing: the agent made no change.</p>}
            {effects.map(({ change }, at) => (
              <ChangeBox key={at} change={change} />
            ))}
            {!hasFailed && revertChoice}
          </Card>
        )}
      </Unabridged.Provider>
      {waits && <RulingForm receipt={receipt} {...acting} />}
      {conversation.length > 0 && (
        <Card title="How it came about">
          {log.from > 0 && (
            <details>
              <summary>The start of the conversation, whose changes were dropped</summary>
              <Conversation transcript={{ entries: conversation.slice(0, log.from) }} findings={[]} />
            </details>
          )}
          <Conversation transcript={{ entries: conversation.slice(log.from) }} findings={[]} />
        </Card>
      )}
      <Receipts receipts={receipts} />
    </article>
  );
}

function Request({ receipt, expires }: { receipt: Receipt; expires?: string }) {
  const { key, actor, world, versions, facts, expect, allow } = receipt;
  return (
    <Card title="Request">
      <p class="said request" dir="auto">
        {requestText(receipt)}
      </p>
      <RowFields
        row={{ ...(Object.keys(facts).length > 0 && { facts }), ...(expect && { expect }), ...(allow && { allow }) }}
      />
      <p class="note">
        <code>{key}</code> · by <bdi>{actor}</bdi> (version <bdi>{versions.agent}</bdi>) in {world}
        {expires && ` · submitted ${localTime(receipt.at)} · expires ${localTime(expires)}`}
      </p>
    </Card>
  );
}

function WhyItWaits({ receipt: { reason, findings, ruling } }: { receipt: Receipt }) {
  return (
    <Card title="Why it waits">
      {ruling && (
        <p>
          <span class="badge bad">back in the queue</span> <bdi>{ruling.reviewer}</bdi> approved it, but it was no
          longer what they were shown.
        </p>
      )}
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
  );
}
