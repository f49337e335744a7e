// The three lists from which a draft is picked.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../src/base/errors.ts";
import { plural } from "../../src/base/words.ts";
import { describeEffect, type Receipt } from "../../src/gate/receipt.ts";
import type { History, Queue } from "../../src/serve/gate/review.ts";
import { Card } from "../report/parts.tsx";
import { fetchHistory } from "./api.ts";
import { Problem, Standing } from "./parts.tsx";
import { go, type Route } from "./route.ts";
import { localTime, requestText, titleOf, unsentWord } from "./words.ts";

interface ListProps {
  readonly queue: Queue;
  readonly route: Route;
}

function Item(props: { route: Route; draft: string; title: string; text: string; children: ComponentChildren }) {
  const { route, draft } = props;
  return (
    <li>
      <button type="button" aria-current={draft === route.draft} onClick={() => go({ view: route.view, draft })}>
        <strong class="clipped">{props.title}</strong>
        <span class="clipped">{props.text.slice(0, 200)}</span>
        <span class="clipped note">{props.children}</span>
      </button>
    </li>
  );
}

function DraftItem({ receipt, ...rest }: { route: Route; receipt: Receipt; children: ComponentChildren }) {
  return <Item draft={receipt.draft} title={titleOf(receipt)} text={requestText(receipt)} {...rest} />;
}

export function Waiting({ queue: { reviews, more }, route }: ListProps) {
  const count = `${more ? "Over " : ""}${plural(reviews.length, "draft waits", "drafts wait")}`;
  return (
    <Card title={reviews.length === 0 ? "No draft waits" : count} class="waiting">
      <ul>
        {reviews.map(({ receipt }) => (
          <DraftItem key={receipt.draft} route={route} receipt={receipt}>
            {receipt.findings.map(({ rule }) => rule).join(", ") || "the agent asks"}
          </DraftItem>
        ))}
      </ul>
    </Card>
  );
}

export function Outbox({ queue: { outbox, moreUnsent }, route }: ListProps) {
  const count = `${moreUnsent ? "Over " : ""}${plural(outbox.length, "effect is", "effects are")} not through`;
  return (
    <Card title={outbox.length === 0 ? "Nothing waits in the outbox" : count} class="waiting">
      <ul>
        {outbox.map(({ id, draft, key, change, status, stuck }) => (
          <Item key={id} route={route} draft={draft} title={key} text={describeEffect(change)}>
            <span class={`badge ${stuck || status === "retrying" ? "bad" : "warn"}`}>{unsentWord(status)}</span>
          </Item>
        ))}
      </ul>
    </Card>
  );
}

export function Past({ queue, route }: ListProps) {
  const [query, setQuery] = useState<Record<string, string>>({});
  const [history, setHistory] = useState<History>();
  const [problem, setProblem] = useState("");
  useEffect(() => {
    let isWanted = true;
    fetchHistory(query).then(
      (found) => isWanted && [setHistory(found), setProblem("")],
      (error) => setProblem(messageOf(error)),
    );
    return () => {
      isWanted = false;
    };
  }, [queue, query]);
  const { receipts = [], more } = history ?? {};
  return (
    <Card title="Newest first" class="waiting">
      <input
        type="search"
        aria-label="Find by key"
        placeholder="A request's whole key"
        onInput={(event) => setQuery({ key: event.currentTarget.value })}
      />
      <Problem text={problem} />
      {history && receipts.length === 0 && (
        <p class="quiet">{query.key ? "No request has that key." : "Nothing has been decided yet."}</p>
      )}
      <ul>
        {receipts.map((receipt) => (
          <DraftItem key={receipt.draft} route={route} receipt={receipt}>
            <Standing receipt={receipt} /> {localTime(receipt.at)}
          </DraftItem>
        ))}
      </ul>
      {(more || query.before) && (
        <div class="choices">
          <button type="button" class="button" disabled={!query.before} onClick={() => setQuery({})}>
            Newest
          </button>
          <button
            type="button"
            class="button"
            disabled={!more}
            onClick={() => setQuery({ before: String(receipts.at(-1)?.sequence) })}
          >
            Earlier
          </button>
        </div>
      )}
    </Card>
  );
}
