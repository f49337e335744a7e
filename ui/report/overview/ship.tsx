import { plural, shorten } from "../../../src/base/words.ts";
import { count, percentRange } from "../../../src/metrics/display.ts";
import type { PageRun, Words } from "../../../src/report/html/page.ts";
import { Answer, Card, Meter, Notes } from "../parts.tsx";
import { Curve } from "./curve.tsx";

export function ShipCard({ run }: { run: PageRun }) {
  const { summary, words, requirements } = run;
  const caption = ({ name, meaning }: Words["headlines"][number]) => {
    const interval = name === "passAllK" && summary.intervals[name];
    if (summary[name] === null) return "";
    return interval ? `${meaning}, 95% interval ${percentRange(interval)}` : meaning;
  };
  return (
    <Card title="Can I ship this agent?">
      {requirements.length === 0 ? <Judgement summary={summary} /> : <Decision run={run} />}
      {requirements.map(({ requirement, met, found }) => (
        <p key={requirement} class="requirement">
          <span class={`badge ${met ? "good" : "bad"}`}>{met ? "✓ met" : "✕ missed"}</span> <code>{requirement}</code>{" "}
          <span class="quiet">{found}</span>
        </p>
      ))}
      {words.caveats.map((caveat) => (
        <p key={caveat} class="notice">
          {caveat}
        </p>
      ))}
      <Curve summary={summary} />
      <dl class="headlines">
        {words.headlines.map((row) => (
          <div key={row.name}>
            <dt>{row.label}</dt>
            <dd>
              <strong>{row.score}</strong>
              <Meter value={summary[row.name]} atMost={summary.bounds[row.name]?.high} tone={row.name} />
              <span class="quiet">{caption(row)}</span>
            </dd>
          </div>
        ))}
      </dl>
      <Notes notes={words.notes} />
    </Card>
  );
}

/** With no bar to hold it to, the bar is that every task passes every time. */
function Judgement({ summary }: { summary: PageRun["summary"] }) {
  const { byTask, tasks, k, complete, skipped, unchecked } = summary;
  const failing = byTask.filter(({ failed }) => failed > 0).length;
  const atLeast = complete && !summary.stoppedEarly ? "" : "at least ";
  const answer = (figure: string, tone: string, why: string) => (
    <Answer figure={figure} tone={tone}>
      {why} Set your own bar with <code>--require</code>.
    </Answer>
  );
  if (failing > 0) {
    const when = k > 1 ? ` in one or more of ${count(k)} trials` : "";
    return answer("Not reliable", "bad", `It failed ${atLeast}${count(failing)} of ${plural(tasks, "task")}${when}.`);
  }
  if (!complete || skipped > 0) return answer("Not known yet", "", "No trial has failed, but not all were graded.");
  if (unchecked.some(({ off }) => !off))
    return answer("Not known yet", "", "No trial failed, but a check did not run.");
  if (summary.byCondition.some(({ failed }) => failed > 0)) {
    return answer("Not reliable", "bad", "It passed every usual trial, but failed under other conditions.");
  }
  if (k === 1) return answer("Not known yet", "", "Every task passed, but was tried only once.");
  return answer("Yes, on these tasks", "good", `Every task passed all ${count(k)} times.`);
}

function Decision({ run: { summary, requirements } }: { run: PageRun }) {
  if (!summary.complete) return <Answer figure="Not yet">an incomplete run meets no requirement</Answer>;
  const met = requirements.every(({ met }) => met);
  return (
    <Answer figure={met ? "Yes" : "No"} tone={met ? "good" : "bad"}>
      it {met ? "meets" : "misses"} the bar that you set
    </Answer>
  );
}

const MOST_CAUSES = 5;

export function IncompleteNotice({ run: { summary, words } }: { run: PageRun }) {
  if (!words.incomplete) return null;
  return (
    <section class="notice" aria-label="Incomplete run">
      <p>
        <strong>{words.incomplete}</strong> {summary.errorCauses.length > 0 && "Errors are not the agent's fault. "}To
        finish, run the same command with <code>--resume</code>.
      </p>
      {summary.errorCauses.slice(0, MOST_CAUSES).map(({ cause, trials }) => (
        <p key={cause} title={cause}>
          {count(trials)} × {shorten(cause, 240)}
        </p>
      ))}
    </section>
  );
}
