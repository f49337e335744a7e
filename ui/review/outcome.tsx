import { type Receipt, revertedDraft } from "../../src/gate/receipt.ts";
import { Card } from "../report/parts.tsx";
import { downloadTask, fetchHistory } from "./api.ts";
import { Standing, TaskButton } from "./parts.tsx";
import { go, linkTo } from "./route.ts";
import { localTime, standingOf } from "./words.ts";

const rulingText = ({ ruling }: Receipt) =>
  ruling && `${ruling.approved ? "Approved" : "Rejected"} by ${ruling.reviewer}`;

export function Outcome({ receipts: [receipt, ...earlier] }: { receipts: readonly [Receipt, ...Receipt[]] }) {
  const { draft, key, outcome, ruling, findings, reason, erased, revertedBy, wouldHave, reply } = receipt;
  const { meaning, tone } = standingOf(receipt);
  const original = revertedDraft(key);
  const wasStopped = [receipt, ...earlier].some((each) => /^(rejected|declined)$/.test(each.wouldHave ?? each.outcome));
  const link = new URL(linkTo({ view: "history", draft }), location.href).href;
  const openRevert = async (key: string) =>
    go({ view: "history", draft: (await fetchHistory({ key })).receipts[0]?.draft });
  return (
    <Card title="Outcome" class={outcome === "committed" && tone === "bad" ? "failed" : ""}>
      <p role="status" class="standing">
        <Standing receipt={receipt} large />{" "}
        <span>
          {meaning} {ruling && <bdi>{`${rulingText(receipt)}${ruling.reason ? `: ${ruling.reason}` : "."}`}</bdi>}
        </span>
      </p>
      {erased && (
        <p class="quiet">
          The record of <code>{key}</code> has been erased. Only its key and its outcome are kept.
        </p>
      )}
      {wouldHave && <p>The gate only observed. In force, its outcome would have been: {wouldHave}.</p>}
      {outcome === "cancelled" && reason && <p dir="auto">{reason}</p>}
      {[...(outcome === "committed" && !wouldHave ? [] : findings), ...(reply?.findings ?? [])].map(
        ({ rule, kind, message }, at) => (
          <p key={at}>
            <span class="badge warn">{rule ?? kind}</span> <bdi>{message}</bdi>
          </p>
        ),
      )}
      {reply?.unread && <p>The agent's reply was not checked in full: {reply.unread}.</p>}
      <div class="choices">
        <TaskButton
          label="Copy link"
          done="Copied."
          onClick={async () => (navigator.clipboard ? navigator.clipboard.writeText(link) : Promise.reject(link))}
        />
        {wasStopped && !erased && !original && (
          <TaskButton
            label="Save as a regression task"
            done="Personal values were replaced: read it for others before you share it."
            onClick={() => downloadTask(receipt)}
          />
        )}
        {revertedBy && <TaskButton label="Open the revert" onClick={() => openRevert(revertedBy)} />}
        {original && <a href={linkTo({ view: "history", draft: original })}>Open what it reverts</a>}
      </div>
    </Card>
  );
}

export function Receipts({ receipts }: { receipts: readonly Receipt[] }) {
  return (
    <Card title="Receipts">
      <ol class="receipts">
        {receipts.map((receipt) => (
          <li key={receipt.sequence}>
            <strong>{receipt.sequence}</strong>
            <span>{localTime(receipt.at)}</span>
            <Standing receipt={receipt} />
            <bdi>{rulingText(receipt)}</bdi>
            <code class="quiet" title={receipt.hash}>
              {receipt.hash.slice(0, 12)}
            </code>
          </li>
        ))}
      </ol>
    </Card>
  );
}
