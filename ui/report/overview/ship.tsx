import { shorten } from "../../../src/base/words.ts";
import { count, percentRange } from "../../../src/metrics/display.ts";
import type { PageRun, Words } from "../../../src/report/html/page.ts";
import { Answer, Card, Meter, Notes } from "../parts.tsx";
import { Curve } from "./curve.tsx";

export function ShipCard({ run }: { run: PageRun }) {
  const { summary, words, requirements } = run;
  // With no bar to hold it to, the answer is the strictest figure.
  const strictest = requirements.length === 0 ? words.headlines.at(-1) : undefined;
  const caption = ({ name, meaning }: Words["headlines"][number]) => {
    const interval = summary.intervals[name];
    if (summary[name] === null) return "";
    return name === strictest?.name && interval ? `95% interval ${percentRange(interval)}` : meaning;
  };
  return (
    <Card title="Can I ship this agent?">
      {strictest ? (
        <Answer figure={strictest.score}>{summary[strictest.name] !== null && strictest.meaning}</Answer>
      ) : (
        <Decision run={run} />
      )}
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
