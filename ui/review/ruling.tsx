import { useState } from "preact/hooks";
import type { Receipt } from "../../src/gate/receipt.ts";
import { Card } from "../report/parts.tsx";
import { sendRuling } from "./api.ts";
import { type Acting, Problem, Reason, useReason } from "./parts.tsx";

export function RulingForm({ receipt, busy, act }: { receipt: Receipt } & Acting) {
  const [reason, setReason] = useReason(receipt.draft);
  const [problem, setProblem] = useState("");
  // A refresh must not put other changes under a button that is about to be pressed.
  const [read, setRead] = useState(receipt.changeset);
  const rule = async (verb: "approve" | "reject") => {
    if (verb === "reject" && reason.trim() === "") return setProblem("Give a reason to reject it.");
    setProblem("");
    const ruled = await act(() => sendRuling(verb, receipt, reason));
    if (ruled && ruled.outcome !== "review") setReason("");
  };
  if (read !== receipt.changeset) {
    return (
      <Card title="Your ruling">
        <p class="notice" role="alert">
          Nothing is committed. This draft has changed since you opened it, and what stands above is the new version.
        </p>
        <button type="button" class="link" onClick={() => setRead(receipt.changeset)}>
          I have read it again
        </button>
      </Card>
    );
  }
  return (
    <Card title="Your ruling">
      <Reason value={reason} onChange={setReason} placeholder="Your reason, for the receipt. A rejection needs one." />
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
