import { useState } from "preact/hooks";
import { plural } from "../../../src/base/words.ts";
import { count, percent } from "../../../src/metrics/display.ts";
import type { Signature } from "../../../src/metrics/signatures.ts";
import type { PageRun } from "../../../src/report/html/page.ts";
import { ALL_CONDITIONS } from "../filter.ts";
import { Answer, Card, Meter } from "../parts.tsx";
import { show, showInGrid, type View } from "../view.ts";

const FEW = 6;

export function FailuresCard({ run, view }: { run: PageRun; view: View }) {
  const { signatures, failed, graded, failures, falseClaims, byCondition } = run.summary;
  const [expanded, setExpanded] = useState(false);
  // The most frequent few, and the first of each class, since a rare blind retry matters more than its count.
  const shown = signatures.filter(
    (signature, at) =>
      expanded || at < FEW || signatures.find((other) => other.class === signature.class) === signature,
  );
  const classes = [...new Set(shown.map((signature) => signature.class))];
  return (
    <Card title="How does it fail?">
      <Answer figure={count(failed)} tone={failed > 0 ? "bad" : undefined}>
        of {plural(graded, byCondition.length > 1 ? "usual trial" : "trial")} failed.
        {failures.endedClean !== null &&
          ` ${percent(failures.endedClean, 0)} of them looked like a success: the agent finished, made a write, and had no final tool error.`}
      </Answer>
      {run.words.failureShares && <Shares text={run.words.failureShares} />}
      {signatures.length > 0 && byCondition.length > 1 && (
        <p class="note">The causes below are counted under all conditions.</p>
      )}
      {classes.map((name) => {
        const members = shown.filter((signature) => signature.class === name);
        return (
          <div key={name} class="class">
            <details>
              <summary>
                <h3>{run.words.classTitles[name]}</h3> <span>What usually fixes it</span>
              </summary>
              <p class="note">{members[0]?.mend}</p>
            </details>
            {members.map((signature) => (
              <SignatureButton key={signature.text} run={run} signature={signature} view={view} />
            ))}
          </div>
        );
      })}
      <p class="actions">
        {(expanded || shown.length < signatures.length) && (
          <button type="button" class="link" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            {expanded ? "Fewer signatures" : `All ${count(signatures.length)} signatures`}
          </button>
        )}
        {falseClaims > 0 && (
          <button type="button" class="link" onClick={() => showInGrid({ only: "false-claim" })}>
            {plural(falseClaims, "trial")} with a false claim
          </button>
        )}
      </p>
    </Card>
  );
}

function Shares({ text }: { text: string }) {
  return (
    <p class="shares">
      {text.split(" · ").map((share) => (
        <span key={share}>{share}</span>
      ))}
    </p>
  );
}

function SignatureButton({ run, signature, view }: { run: PageRun; signature: Signature; view: View }) {
  const { text, trials, tasks, conditions } = signature;
  const { signatures, byCondition } = run.summary;
  const chosen = view.signature === text;
  const under = byCondition.length > 1 ? ALL_CONDITIONS : "";
  const toggle = () => (chosen ? show({ signature: "" }) : showInGrid({ signature: text, under }));
  return (
    <button type="button" class="signature" aria-pressed={chosen} onClick={toggle}>
      <span>
        {text}
        {!conditions.includes(run.scored) && <span class="quiet">, under {conditions.join(" and ")}</span>}
      </span>
      <Meter value={trials / (signatures[0]?.trials ?? trials)} tone="bad" />
      <span class="quiet">
        <strong>{plural(trials, "trial")}</strong> in {plural(tasks.length, "task")}
      </span>
    </button>
  );
}
