import { plural } from "../../../src/base/words.ts";
import type { Comparison } from "../../../src/metrics/compare.ts";
import type { Outcomes, TaskPair } from "../../../src/metrics/regression.ts";
import { comparisonRows } from "../../../src/report/comparison-rows.ts";
import type { PageRun } from "../../../src/report/html/page.ts";
import { Answer, Card, Figures, Notes } from "../parts.tsx";
import { linkTo, type View } from "../view.ts";

export function ChangeCard({ run, view, several }: { run: PageRun; view: View; several: boolean }) {
  const { change } = run;
  return (
    <Card title="Did my change help?">
      {change && "comparison" in change ? (
        <>
          <Compared comparison={change.comparison} against={change.against} view={view} run={run} />
          <Notes notes={change.notes} />
        </>
      ) : (
        <p class="quiet">
          {change?.problem ??
            (several ? (
              "This is the first run, which the others are set against."
            ) : (
              <>
                To find out, name an earlier run with <code>--baseline</code>.
              </>
            ))}
        </p>
      )}
    </Card>
  );
}

function Compared({
  comparison,
  against,
  view,
  run,
}: {
  comparison: Comparison;
  against: string;
  view: View;
  run: PageRun;
}) {
  const passedEarlier = new Set(
    run.rows.flatMap((row) => (row.passedEarlier && run.summary.byTask[row.task]?.id) || []),
  );
  const { passAt1, passAllK, regression, before } = comparison;
  const figures = passAt1 ? [passAt1, passAllK] : [passAllK];
  const better = figures.some(({ real, difference }) => real && difference > 0);
  const worse = figures.some(({ real, difference }) => real && difference < 0);

  const unsure = figures.every(({ difference }) => difference === 0) ? "No difference" : "Too close to tell";
  const gain = worse || regression.regressed ? ["In part", ""] : ["Yes", "good"];
  const [answer = "", tone] = better ? gain : worse ? ["No, it hurt", "bad"] : [unsure, ""];
  return (
    <>
      <Answer figure={answer} tone={tone}>
        against {against}
        {before.agent.kind === "script" && " (a script, not a model)"}
      </Answer>
      <p>
        {comparison.sentence}
        {regression.regressed &&
          !worse &&
          " On these very tasks, though, some results fell by more than a rerun explains."}
      </p>
      <Figures rows={comparisonRows(comparison).map(({ cells }) => cells)} />
      <Moved
        title="broke: passed every time before, and no longer"
        pairs={comparison.broke}
        passedEarlier={passedEarlier}
        view={view}
        open
      />
      <Moved title="fixed: now passed every time" pairs={comparison.mended} view={view} open />
      <Moved title="got worse" pairs={comparison.worse} passedEarlier={passedEarlier} view={view} />
      <Moved title="got better" pairs={comparison.better} view={view} />
    </>
  );
}

function Moved(props: {
  title: string;
  pairs: readonly TaskPair[];
  passedEarlier?: ReadonlySet<string>;
  view: View;
  open?: boolean;
}) {
  const { title, pairs, passedEarlier, view, open } = props;
  const record = ({ passed, failed }: Outcomes) => `${passed}/${passed + failed}`;
  if (pairs.length === 0) return null;
  return (
    <details class="moved" open={open}>
      <summary>
        <strong>{plural(pairs.length, "task")}</strong> {title}
      </summary>
      <ul>
        {pairs.map(({ id, before, after }) => (
          <li key={id}>
            <a class="clipped" href={linkTo(view, { task: id })}>
              {id}
            </a>
            <span class="quiet">
              {passedEarlier?.has(id) && (
                <>
                  <a href={linkTo(view, { task: id, beside: "earlier" })}>beside its earlier pass</a>
                  {" · "}
                </>
              )}
              {record(before)} → {record(after)}
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}
