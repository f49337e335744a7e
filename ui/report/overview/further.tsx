import { useState } from "preact/hooks";
import { plural } from "../../../src/base/words.ts";
import { count, outOfOne } from "../../../src/metrics/display.ts";
import type { PageRun, ProfileDimension } from "../../../src/report/html/page.ts";
import type { GroupTable } from "../../../src/report/tables.ts";
import { ALL_CONDITIONS } from "../filter.ts";
import { Answer, Card, Figures, Meter } from "../parts.tsx";
import { showInGrid } from "../view.ts";

function intervalText({ value, interval }: ProfileDimension): string {
  return value !== null && interval ? `${outOfOne(interval.low)} to ${outOfOne(interval.high)}` : "";
}

export function ProfileCard({ run: { words, summary } }: { run: PageRun }) {
  const [overall, ...dimensions] = words.profile;
  const unsure = summary.profile?.withoutConfidence ?? 0;
  if (!overall) return null;
  return (
    <Card title="Reliability profile">
      {overall.value !== null && (
        <Answer figure={outOfOne(overall.value)}>
          overall{intervalText(overall) && ` (${intervalText(overall)})`}: the mean of consistency, robustness and
          predictability
        </Answer>
      )}
      <div class="dimensions">
        {dimensions.map((dimension) => (
          <div key={dimension.name}>
            <p class="dimension">
              <span>{dimension.name}</span>
              <span class="quiet">{intervalText(dimension)}</span>
              <strong>{outOfOne(dimension.value)}</strong>
            </p>
            <Meter value={dimension.value} interval={dimension.value === null ? null : dimension.interval} />
            {dimension.parts.map(({ name, value }) => (
              <p key={name} class="part">
                <span>{name}</span>
                <Meter value={value} tone="passAt1" />
                <span>{outOfOne(value)}</span>
              </p>
            ))}
          </div>
        ))}
      </div>
      <p class="note">
        The twelve metrics of Rabanser et al., from 0 to 1, with 95% intervals. Higher is better.
        {overall.value === null && " There is no overall score while a dimension is missing."}
        {unsure > 0 && ` ${plural(unsure, "trial")} gave no confidence.`}
      </p>
    </Card>
  );
}

export function FurtherCards({ run: { words, summary } }: { run: PageRun }) {
  const under = summary.byCondition.length > 1 ? ALL_CONDITIONS : "";
  return (
    <>
      {words.further.length > 0 && (
        <Card title="Beyond the pass rate">
          <dl class="further">
            {words.further.map(([name, text]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{text}</dd>
              </div>
            ))}
          </dl>
          {summary.agreement && (
            <p class="actions">
              <button type="button" class="link" onClick={() => showInGrid({ only: "ruled", under })}>
                The {plural(summary.agreement.rulings, "trial")} that a person ruled on
              </button>
            </p>
          )}
        </Card>
      )}
      {words.groups.length > 0 && (
        <div class="pair">
          {words.groups.map((table, at) => (
            <GroupCard key={at} {...table} />
          ))}
        </div>
      )}
    </>
  );
}

function GroupCard({ rows, rest }: GroupTable) {
  const [expanded, setExpanded] = useState(false);
  const shown = rows.length - 1;
  return (
    <Card title={`By ${rows[0]?.[0]}`}>
      <Figures rows={expanded ? [...rows, ...rest] : rows} />
      {rest.length > 0 && (
        <p class="actions">
          <button type="button" class="link" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            {expanded ? `Only the weakest ${shown}` : `These are the weakest. Show all ${count(shown + rest.length)}`}
          </button>
        </p>
      )}
    </Card>
  );
}
