import { useState } from "preact/hooks";
import { plural } from "../../../src/base/words.ts";
import { count } from "../../../src/metrics/display.ts";
import type { PageRun } from "../../../src/report/html/page.ts";
import { groupText } from "../../../src/report/parting-words.ts";
import { Card, Meter, WithNames } from "../parts.tsx";
import { show, showInGrid, type View } from "../view.ts";

const FEW = 6;

export function PartingsCard({ run: { partings, earlier }, view }: { run: PageRun; view: View }) {
  const [expanded, setExpanded] = useState(false);
  const [commonest] = partings;
  if (!commonest) return null;
  return (
    <Card title="Why did one trial fail, when another passed?">
      <p class="note">
        Each failure is set against the passes of its own task
        {earlier && `, or with none, against those of ${earlier.name}`}. Choose a line, and then a square, to see two
        side by side.
      </p>
      <div>
        {partings.slice(0, expanded ? undefined : FEW).map(({ what, failures, tasks }) => {
          const chosen = view.parting === what;
          const choose = () => {
            if (!chosen) showInGrid({ parting: what });
            show(chosen ? { parting: "" } : { beside: "pass" });
          };
          return (
            <button key={what} type="button" class="signature" aria-pressed={chosen} onClick={choose}>
              <span>
                <WithNames text={groupText(what, failures)} />
              </span>
              <Meter value={failures / commonest.failures} tone="bad" />
              <span class="quiet">in {plural(tasks, "task")}</span>
            </button>
          );
        })}
      </div>
      {partings.length > FEW && (
        <p class="actions">
          <button type="button" class="link" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            {expanded ? "Only the commonest" : `All ${count(partings.length)} ways`}
          </button>
        </p>
      )}
    </Card>
  );
}
