import { plural } from "../../../src/base/words.ts";
import type { Status } from "../../../src/grade/finding.ts";
import { percent } from "../../../src/metrics/display.ts";
import { uncheckedText } from "../../../src/metrics/unchecked.ts";
import type { Packed } from "../../../src/report/html/page.ts";
import { STATUS } from "../grid/cells.tsx";
import { Marked } from "../marked.tsx";
import { Notes } from "../parts.tsx";
import { Evidence, type Finding, kindOf, withEvidence } from "./evidence.tsx";

export function Verdict(props: { verdict: Packed["verdict"]; status: Status; hasCalls: boolean }) {
  const { findings, unlisted, error, equivalent, unchecked = [], attempt, ruling, checked, notes, ms } = props.verdict;
  const remarks = [
    findings.length === 0 && props.status === "pass" && !ruling && "The checker found nothing wrong.",
    unlisted > 0 && `And ${plural(unlisted, "more finding")}, which the run folder holds.`,
    equivalent && "The state differs only in generated ids or in order, which the official rules count as a failure.",
    ...unchecked.map(uncheckedText),
    attempt > 1 && `${plural(attempt - 1, "earlier attempt")} discarded.`,
    typeof notes?.confidence === "number" && `The agent put its chance of success at ${percent(notes.confidence, 0)}.`,
    typeof notes?.recorded === "string" &&
      notes.recorded !== props.status &&
      `The imported file says: ${notes.recorded}.`,
    props.verdict.log !== undefined && `The app's log is ${props.verdict.log} in the run folder.`,
    ms >= 1000 && `It took ${(ms / 1000).toFixed(1)} s.`,
  ];
  return (
    <section aria-label="Findings">
      {error !== undefined && (
        <p class="notice">
          <strong>Not the agent's fault, and not scored.</strong> <Marked text={error} />
        </p>
      )}
      {ruling && (
        <p class="notice">
          <strong>
            Ruled {STATUS[props.status].word} by {ruling.by}
          </strong>{" "}
          on {ruling.at.slice(0, 10)}: “{ruling.reason}” {checked && `The checker's verdict was ${checked}.`}
        </p>
      )}
      {withEvidence(findings).map(({ finding, wrong }, at) => (
        <div key={at} class="finding">
          <span class={`badge ${finding.advisory ? "warn" : "bad"}`}>
            <Marked text={kindOf(finding)} />
          </span>
          <Evidence finding={finding} wrong={wrong} />
          <span class="source quiet">
            {finding.grader}
            {finding.advisory && ", not scored"} {props.hasCalls && <Jump finding={finding} />}
          </span>
        </div>
      ))}
      <Notes notes={remarks.filter((remark) => typeof remark === "string")} />
    </section>
  );
}

/** Brings the start of a step to the top, since on a phone a step can be taller than the screen. */
export function reveal(target: Element | null): void {
  target?.scrollIntoView({ block: "start" });
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

function Jump({ finding: { call, quote } }: { finding: Finding }) {
  if (call === undefined && !quote) return null;
  const jump = () => {
    const marks = [...document.querySelectorAll(".trial mark.quote")];
    reveal(marks.find((mark) => quote && mark.textContent?.includes(quote)) ?? document.getElementById(`call-${call}`));
  };
  return (
    <button type="button" class="link" onClick={jump}>
      {quote ? "see the words" : `see call ${call}`}
    </button>
  );
}
