import { count } from "../../../src/metrics/display.ts";
import type { PageRun } from "../../../src/report/html/page.ts";
import { Answer, Card, Meter, Notes } from "../parts.tsx";
import { Curve } from "./curve.tsx";

export function ShipCard({ run: { summary, words, requirements } }: { run: PageRun }) {
  const strictest = words.headlines.at(-1);
  const missed = requirements.some(({ met }) => !met);
  return (
    <Card title="Can I ship this agent?">
      {requirements.length === 0 ? (
        strictest && <Answer figure={strictest.score}>{strictest.meaning}</Answer>
      ) : (
        <Answer figure={missed ? "No" : "Yes"} tone={missed ? "bad" : "good"}>
          {missed ? "it misses the bar that you set" : "it meets the bar that you set"}
        </Answer>
      )}
      {requirements.map(({ requirement, met, found }) => (
        <p key={requirement} class="requirement">
          <span class={`badge ${met ? "good" : "bad"}`}>{met ? "✓ met" : "✕ missed"}</span> <code>{requirement}</code>{" "}
          <span class="quiet">{found}</span>
        </p>
      ))}
      <Curve summary={summary} />
      <dl class="headlines">
        {words.headlines.map(({ name, label, score, meaning }) => (
          <div key={name}>
            <dt>{label}</dt>
            <dd>
              <strong>{score}</strong>
              <Meter value={summary[name]} atMost={summary.bounds[name]?.high} tone={name} />
              {summary[name] !== null && <span class="quiet">{meaning}</span>}
            </dd>
          </div>
        ))}
      </dl>
      <Notes notes={words.notes} />
    </Card>
  );
}

const MOST_CAUSES = 5;

export function IncompleteNotice({ run: { summary, words } }: { run: PageRun }) {
  if (!words.incomplete) return null;
  return (
    <section class="notice" aria-label="Incomplete run">
      <p>
        <strong>{words.incomplete}</strong> Errors are not the agent's fault. To finish, run the same command with{" "}
        <code>--resume</code>.
      </p>
      {summary.errorCauses.slice(0, MOST_CAUSES).map(({ cause, trials }) => (
        <p key={cause} class="clipped" title={cause}>
          {count(trials)} × {cause}
        </p>
      ))}
    </section>
  );
}
