import { useEffect, useMemo } from "preact/hooks";
import type { Page, PageRun } from "../../src/report/html/page.ts";
import { linesOf, useFiltered } from "./filter.ts";
import { Trials } from "./grid/trials.tsx";
import { Searched } from "./marked.tsx";
import { ChangeCard } from "./overview/change.tsx";
import { CostCard } from "./overview/cost.tsx";
import { FailuresCard } from "./overview/failures.tsx";
import { FurtherCards, ProfileCard } from "./overview/further.tsx";
import { PartingsCard } from "./overview/partings.tsx";
import { IncompleteNotice, ShipCard } from "./overview/ship.tsx";
import { Brand, CopyLink, ThemeButton } from "./parts.tsx";
import { TrialDialog } from "./trial/dialog.tsx";
import { linkTo, NO_FILTERS, NO_TRIAL, useView, type View, viewAt } from "./view.ts";

export function App({ page }: { page: Page }) {
  const view = useView();
  // The last run comes first, as the one whose change is in question.
  const run = (view.run && page.runs[Number(view.run) - 1]) || page.runs.at(-1);
  return run ? <Report key={page.runs.indexOf(run)} page={page} run={run} view={view} /> : null;
}

function Report({ page, run, view }: { page: Page; run: PageRun; view: View }) {
  const place = page.runs.indexOf(run);
  const all = useMemo(() => linesOf(run), [run]);
  const { lines, searching, searched } = useFiltered(run, place, all, view);
  // Thousands of squares are not drawn again for each trial that is opened.
  const gridLink = linkTo(view, NO_TRIAL);
  const trials = useMemo(
    () => <Trials run={run} view={viewAt(gridLink)} all={all} lines={lines} searching={searching} />,
    [run, gridLink, all, lines, searching],
  );
  useEffect(() => {
    document.title = `${run.words.agent} · ${run.words.title} · endstate`;
  }, [run]);

  return (
    <Searched.Provider value={searched}>
      <div class="page">
        <Header page={page} run={run} view={view} />
        <main>
          <IncompleteNotice run={run} />
          <div class="pair">
            <ShipCard run={run} />
            <FailuresCard run={run} view={view} />
            <CostCard page={page} run={run} />
            <ChangeCard run={run} view={view} several={page.runs.length > 1} />
          </div>
          <PartingsCard run={run} view={view} />
          <ProfileCard run={run} />
          {trials}
          <FurtherCards run={run} />
        </main>
        <footer>
          Written by endstate {page.version} from <code>{run.summary.folder}</code>
          {run.createdAt && `, a run folder of ${run.createdAt.slice(0, 10)}`}
        </footer>
        {view.task && <TrialDialog run={run} runPlace={place} view={view} all={all} lines={lines} />}
      </div>
    </Searched.Provider>
  );
}

function Header({ page, run, view }: { page: Page; run: PageRun; view: View }) {
  const { words, summary } = run;
  return (
    <header class="masthead">
      <div class="bar">
        <Brand />
        {page.runs.length > 1 && (
          <nav aria-label="Runs">
            {page.runs.map((other, at) => (
              <a
                key={at}
                href={linkTo(view, { ...NO_FILTERS, run: `${at + 1}` })}
                title={other.words.agent}
                aria-current={other === run ? "page" : undefined}
              >
                {other.name}
              </a>
            ))}
          </nav>
        )}
        <ThemeButton />
        <CopyLink />
      </div>
      <h1>
        {words.title}
        {summary.agent.kind === "script" && <span class="badge warn">A script, not a model</span>}
        {!summary.complete && <span class="badge warn">Incomplete</span>}
        {summary.stoppedEarly && <span class="badge warn">Stopped early</span>}
      </h1>
      <p class="quiet">{words.whoRan}</p>
    </header>
  );
}
