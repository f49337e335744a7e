import { useState } from "preact/hooks";
import { messageOf } from "../../src/base/errors.ts";
import type { Receipt } from "../../src/gate/receipt.ts";
import { Card, Notes } from "../report/parts.tsx";
import { downloadTask, sendRuling } from "./api.ts";

export function RulingForm({ receipt, onRuled }: { receipt: Receipt; onRuled(receipt: Receipt): void }) {
  const [reason, setReason] = useState("");
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  const rule = (verb: "approve" | "reject") => {
    if (verb === "reject" && reason.trim() === "") return setProblem("Give a reason to reject it.");
    setBusy(true);
    sendRuling(verb, receipt, reason)
      .then(onRuled, (error) => setProblem(messageOf(error)))
      .finally(() => setBusy(false));
  };
  return (
    <Card title="Your ruling">
      <textarea
        aria-label="Reason"
        placeholder="Your reason, for the receipt. A rejection needs one."
        rows={2}
        maxLength={10_000}
        onInput={(event) => setReason(event.currentTarget.value)}
      />
      <Problem text={problem} />
      <div class="choices">
        <button type="button" class="button approve" disabled={busy} onClick={() => rule("approve")}>
          Approve and commit
        </button>
        <button type="button" class="button reject" disabled={busy} onClick={() => rule("reject")}>
          Reject
        </button>
        <span class="note">
          Holds for changeset <code>{receipt.changeset.slice(0, 12)}</code> alone
        </span>
      </div>
    </Card>
  );
}

const MEANINGS: Partial<Record<Receipt["outcome"], string>> = {
  committed: "The changes are made.",
  declined: "Nothing was done.",
  conflict: "Not committed: the data has changed since the agent read it.",
  rejected: "Not committed: it no longer passes the rules.",
  review: "Not committed: there is more to it now than you were shown, so it is back in the queue.",
};

export function Outcome({ receipt }: { receipt: Receipt }) {
  const { outcome, sequence, ruling, findings, unconfirmed } = receipt;
  const [problem, setProblem] = useState("");
  const save = () => downloadTask(receipt).catch((error) => setProblem(messageOf(error)));
  const isRuled = outcome === "committed" || outcome === "declined";
  return (
    <Card title="Outcome">
      <p role="status">
        <span class={`badge large ${outcome === "committed" ? "good" : "bad"}`}>{outcome}</span>{" "}
        {MEANINGS[outcome] ?? receipt.message} Receipt {sequence}
        {ruling && ` names ${ruling.reviewer}`}.
      </p>
      <Notes notes={isRuled ? unconfirmed : findings.map(({ message }) => message)} />
      <Problem text={problem} />
      {(outcome === "declined" || outcome === "rejected") && (
        <div class="choices">
          <button type="button" class="button" onClick={save}>
            Save as a regression task
          </button>
          <span class="note">It holds live data, so read it before you share it.</span>
        </div>
      )}
    </Card>
  );
}

function Problem({ text }: { text: string }) {
  if (text === "") return null;
  return (
    <p class="notice" role="alert">
      {text}
    </p>
  );
}
