import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../src/base/errors.ts";
import { plural } from "../../src/base/words.ts";
import type { Review } from "../../src/gate/ledger/ledger.ts";
import type { Queue } from "../../src/serve/gate/review.ts";
import { Brand, Card, ThemeButton } from "../report/parts.tsx";
import { fetchQueue, forgetKey, hasKey, keepKey, SignedOut } from "./api.ts";
import { DraftView, requestText } from "./draft.tsx";

const REFRESH_MS = 15_000;

export function App() {
  const [queue, setQueue] = useState<Queue>();
  // A copy, so that a refresh never changes what a reviewer is reading.
  const [shown, setShown] = useState<Review>();
  const [problem, setProblem] = useState("");

  const signOut = () => {
    forgetKey();
    setQueue(undefined);
    setShown(undefined);
  };
  const refresh = async () => {
    if (!hasKey()) return;
    try {
      const fresh = await fetchQueue();
      if (!hasKey()) return;
      setQueue(fresh);
      setShown((current) => current ?? fresh.reviews[0]);
      setProblem("");
    } catch (error) {
      if (error instanceof SignedOut) signOut();
      setProblem(messageOf(error));
    }
  };
  useEffect(() => {
    void refresh();
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);

  return (
    <div class="page">
      <header class="masthead">
        <div class="bar">
          <Brand />
          <ThemeButton />
          {queue && (
            <span class="quiet">
              Reviewing as <strong>{queue.reviewer}</strong> ·{" "}
              <button type="button" class="link" onClick={signOut}>
                Sign out
              </button>
            </span>
          )}
        </div>
        <h1>Review queue</h1>
      </header>
      <main>
        {problem && (
          <p class="notice" role="alert">
            {problem}
          </p>
        )}
        {queue && (
          <div class="desk">
            <Waiting queue={queue} shown={shown} onShow={setShown} onRefresh={refresh} />
            {shown && <DraftView key={shown.receipt.changeset} review={shown} onRuled={refresh} />}
          </div>
        )}
        {!hasKey() && <SignIn onKey={refresh} />}
      </main>
    </div>
  );
}

function Waiting(props: { queue: Queue; shown?: Review; onShow(review: Review): void; onRefresh(): void }) {
  const { reviews, more } = props.queue;
  const count = `${more ? "Over " : ""}${plural(reviews.length, "draft waits", "drafts wait")}`;
  return (
    <Card title={reviews.length === 0 ? "No draft waits" : count} class="waiting">
      <ul>
        {reviews.map((review) => {
          const { changeset, key, findings } = review.receipt;
          return (
            <li key={changeset}>
              <button
                type="button"
                aria-current={changeset === props.shown?.receipt.changeset}
                onClick={() => props.onShow(review)}
              >
                <strong class="clipped">{key}</strong>
                <span class="clipped">{requestText(review.receipt).slice(0, 200)}</span>
                <span class="clipped note">{findings.map(({ rule }) => rule).join(", ") || "the agent asks"}</span>
              </button>
            </li>
          );
        })}
      </ul>
      <button type="button" class="button" onClick={props.onRefresh}>
        Refresh
      </button>
    </Card>
  );
}

function SignIn({ onKey }: { onKey(): void }) {
  const [key, setKey] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    keepKey(key);
    onKey();
  };
  return (
    <Card title="Sign in" class="sign-in">
      <p class="quiet">
        Open the link that <code>endstate gate review</code> printed, or give your key.
      </p>
      <form class="choices" onSubmit={submit}>
        <input
          type="password"
          aria-label="Your key"
          autocomplete="current-password"
          required
          onInput={(event) => setKey(event.currentTarget.value)}
        />
        <button type="submit" class="button">
          Sign in
        </button>
      </form>
    </Card>
  );
}
