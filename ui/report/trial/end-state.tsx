import { Fragment } from "preact";
import { plural } from "../../../src/base/words.ts";
import type { Listed, Packed } from "../../../src/report/html/page.ts";
import { REQUESTS } from "../../../src/state/changeset.ts";
import type { Effect } from "../../../src/task/effect.ts";
import { Notes } from "../parts.tsx";
import { Changes, RequestFields, RowBox, RowFields } from "./values.tsx";

/** All that the task expects, beside all that the trial changed. */
export function EndState({ task: { expected, reply }, actual }: { task: Packed["task"]; actual?: Listed }) {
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
        {actual && <span class="quiet">{plural(actual.changes.length + actual.unlisted, "row")} changed</span>}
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
          {actual && <Changes {...actual} />}
          {!actual?.changes.length && <p class="quiet">{actual ? "No change." : "Not in this report."}</p>}
        </section>
      </div>
    </details>
  );
}

function Effects({ effects }: { effects: readonly Effect[] }) {
  if (effects.length === 0) return <p class="quiet">No change.</p>;
  return effects.map(({ op, table, key, where, with: values = {} }, at) => (
    <RowBox key={at} op={op} table={table} name={key ?? (where && `where ${JSON.stringify(where)}`)}>
      {table === REQUESTS ? <RequestFields row={values} pattern /> : <RowFields row={values} pattern />}
    </RowBox>
  ));
}
