import { Fragment } from "preact";
import { plural } from "../../../src/base/words.ts";
import type { Packed } from "../../../src/report/html/page.ts";
import type { Changeset } from "../../../src/state/changeset.ts";
import type { Effect } from "../../../src/task/effect.ts";
import { Notes } from "../parts.tsx";
import { ChangeBox, RowBox, RowFields } from "./values.tsx";

/** All that the task expects, beside all that the trial changed. */
export function EndState({ task: { expected, reply }, changes }: { task: Packed["task"]; changes?: Changeset }) {
  const quoted = (words: string | readonly string[]) => `“${[words].flat().join("” or “")}”`;
  const replyChecks = [
    ...reply.mentions.map((words) => `The reply must mention ${quoted(words)}.`),
    ...reply.never.map((words) => `The reply must never say ${quoted(words)}.`),
    ...reply.rubrics.map((question) => `Rubric: ${question}`),
  ];
  return (
    <details class="end-state">
      <summary>
        <strong>The whole end state, expected against actual</strong>{" "}
        {changes && <span class="quiet">{plural(changes.length, "row")} changed</span>}
      </summary>
      <div class="sides">
        <section aria-label="Expected">
          <h3>Expected</h3>
          {expected.anyOf.length === 0 && <p class="quiet">No outcome is listed: other checks decide.</p>}
          {expected.anyOf.map((effects, at) => (
            <Fragment key={at}>
              {at > 0 && <h3>Or else</h3>}
              <Effects effects={effects} />
            </Fragment>
          ))}
          {expected.allow.length > 0 && (
            <>
              <h3>Also allowed</h3>
              <Effects effects={expected.allow} />
            </>
          )}
          <Notes notes={replyChecks} />
        </section>
        <section aria-label="Actual">
          <h3>Actual</h3>
          {changes?.map((change, at) => (
            <ChangeBox key={at} change={change} />
          ))}
          {!changes?.length && <p class="quiet">{changes ? "No change." : "Not in this report."}</p>}
        </section>
      </div>
    </details>
  );
}

function Effects({ effects }: { effects: readonly Effect[] }) {
  if (effects.length === 0) return <p class="quiet">No change.</p>;
  return effects.map(({ op, table, key, where, with: values = {} }, at) => (
    <RowBox key={at} op={op} table={table} name={key ?? (where && `where ${JSON.stringify(where)}`)}>
      <RowFields row={values} pattern />
    </RowBox>
  ));
}
