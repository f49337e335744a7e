import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/base/errors.ts";
import { plural } from "../../src/base/words.ts";
import { describeEffect } from "../../src/gate/receipt.ts";
import type { Queue } from "../../src/serve/gate/review.ts";
import { Brand, Card, ThemeButton } from "../report/parts.tsx";
import { fetchQueue, SignedOut } from "./api.ts";
import { DraftView } from "./draft.tsx";
import { Outbox, Past, Waiting } from "./lists.tsx";
import { Problem } from "./parts.tsx";
import { go, linkTo, type Route, useRoute, VIEWS } from "./route.ts";
import { forgetKey, keepKey, shareKey, signOutEverywhere, storedKey } from "./session.ts";
import { unsentWord } from "./words.ts";

const [REFRESH_MS, WATCHING_MS] = [15_000, 2000];
const LISTS = { queue: Waiting, outbox: Outbox, history: Past };
const MOST_FAILURES_NAMED = 3;

export function App() {
  const route = useRoute();
  const [queue, setQueue] = useState<Queue>();
  const [problem, setProblem] = useState("");
  const asked = useRef(0);

  const refresh = async () => {
    const turn = ++asked.current;
    if (!storedKey()) return setQueue(undefined);
    try {
      const fresh = await fetchQueue();
      if (turn !== asked.current) return;
      setQueue(fresh);
      setProblem("");
    } catch (error) {
      if (turn !== asked.current) return;
      if (error instanceof SignedOut) {
        forgetKey();
        setQueue(undefined);
      }
      setProblem(messageOf(error));
    }
  };
  useEffect(() => {
    shareKey(refresh);
    void refresh();
  }, []);
  const isWatching = problem !== "" || queue?.outbox.some(({ status }) => status === "sending");
  useEffect(() => {
    const timer = setInterval(refresh, isWatching ? WATCHING_MS : REFRESH_MS);
    return () => clearInterval(timer);
  }, [isWatching]);

  const failures = queue?.outbox.filter(({ stuck, status }) => stuck || status === "retrying") ?? [];
  useEffect(() => {
    document.title = `${failures.length > 0 ? `(${failures.length} failed) ` : ""}${VIEWS[route.view]} · endstate`;
  });
  const signOut = () => {
    signOutEverywhere();
    void refresh();
  };

  return (
    <div class="page">
      <header class="masthead">
        <div class="bar">
          <Brand />
          {queue && <Tabs queue={queue} route={route} />}
          <ThemeButton />
          {queue && (
            <span class="quiet">
              Reviewing as <strong>{queue.reviewer}</strong> ·{" "}
              <button type="button" class="link" onClick={refresh}>
                Refresh
              </button>{" "}
              ·{" "}
              <button type="button" class="link" onClick={signOut}>
                Sign out
              </button>
            </span>
          )}
        </div>
        <h1>{VIEWS[route.view]}</h1>
      </header>
      <main>
        <Problem text={problem} />
        <Failures failures={failures} />
        {queue && <ListAndDraft key={route.view} queue={queue} route={route} onActed={refresh} />}
        {!queue && (!storedKey() || problem) && <SignIn onKey={refresh} />}
      </main>
    </div>
  );
}

function Tabs({ queue, route }: { queue: Queue; route: Route }) {
  const counts = { queue: queue.reviews.length, outbox: queue.outbox.length, history: 0 };
  return (
    <nav>
      {(["queue", "outbox", "history"] as const).map((view) => (
        <a key={view} href={linkTo({ view })} aria-current={view === route.view ? "page" : undefined}>
          {VIEWS[view]}
          {counts[view] > 0 && ` ${counts[view]}`}
        </a>
      ))}
    </nav>
  );
}

/** Above every view, until someone has dealt with them. */
function Failures({ failures }: { failures: Queue["outbox"] }) {
  if (failures.length === 0) return null;
  return (
    <section class="failures" aria-label="Failures" aria-live="assertive">
      <strong>{plural(failures.length, "committed effect has", "committed effects have")} not gone through</strong>
      {failures.slice(0, MOST_FAILURES_NAMED).map(({ id, draft, key, change, status }) => (
        <a key={id} class="clipped" href={linkTo({ view: "outbox", draft })}>
          {unsentWord(status)}: <bdi>{describeEffect(change)}</bdi>, for <bdi>{key}</bdi>
        </a>
      ))}
      {failures.length > MOST_FAILURES_NAMED && <a href={linkTo({ view: "outbox" })}>See all of them</a>}
    </section>
  );
}

function ListAndDraft({
  queue,
  route: { view, draft: named },
  onActed,
}: {
  queue: Queue;
  route: Route;
  onActed(): Promise<void>;
}) {
  // The first in the list is shown unasked, and stays when the list moves on.
  const first = useRef<string | undefined>(undefined);
  const top = { queue: queue.reviews[0]?.receipt.draft, outbox: queue.outbox[0]?.draft, history: undefined }[view];
  first.current = named ? undefined : (first.current ?? top);
  const draft = named ?? first.current;
  const List = LISTS[view];
  return (
    <div class="desk">
      <List queue={queue} route={{ view, draft }} />
      {draft && (
        <DraftView key={draft} draft={draft} queue={queue} onAct={() => go({ view, draft })} onActed={onActed} />
      )}
    </div>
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
        Give your key, or the link that <code>endstate gate review</code> printed.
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
