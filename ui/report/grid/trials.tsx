import { useState } from "preact/hooks";
import { plural } from "../../../src/base/words.ts";
import { count } from "../../../src/metrics/display.ts";
import type { Cell, PageRun } from "../../../src/report/html/page.ts";
import type { Line } from "../filter.ts";
import { Marked } from "../marked.tsx";
import type { View } from "../view.ts";
import { Cells, MOST_CELLS, moveFocus, STATUS } from "./cells.tsx";
import { Filters } from "./filters.tsx";

interface TrialsProps {
  readonly run: PageRun;
  readonly view: View;
  readonly all: readonly Line[];
  readonly lines: readonly Line[];
  readonly searching: boolean;
}

const FIRST_LINES = 60;
const FIRST_CELLS = 1200;

/** Official ids begin with the file that holds the task. */
const withoutFile = (id: string) => id.replace(/^[^:]*\.\w+:/, "");

export function Trials({ run, view, all, lines, searching }: TrialsProps) {
  const firstLines = Math.min(FIRST_LINES, Math.ceil(FIRST_CELLS / Math.min(run.summary.k, MOST_CELLS)));
  const moreLines = firstLines * 10;
  const [most, setMost] = useState(firstLines);
  const trials = lines.reduce((total, { matching }) => total + matching.length, 0);
  const tasks = new Set(lines.map(({ task }) => task)).size;
  const first = lines.find(({ matching }) => matching.length > 0);
  const ids = run.summary.byTask.map(({ id }) => id);
  const shortId = new Set(ids.map(withoutFile)).size === ids.length ? withoutFile : (id: string) => id;
  const longestId = ids.reduce((longest, id) => Math.max(longest, shortId(id).length), 0);
  return (
    <section class="card" id="trials" tabIndex={-1} aria-label="Every trial">
      <div class="card-head">
        <h2>Every trial</h2>
        <p class="quiet" role="status">
          {searching ? "Searching the conversations…" : `${plural(trials, "trial")} in ${plural(tasks, "task")}`}
        </p>
        <Legend all={all} k={run.summary.k} />
      </div>
      <Filters run={run} view={view} all={all} />
      <ul
        class={`grid${longestId <= 6 ? " short-ids" : ""}${run.summary.k > 8 ? " wide" : ""}`}
        style={{ "--longest-id": longestId }}
        onKeyDown={moveFocus}
      >
        {lines.slice(0, most).map((line) => (
          <li key={line.place}>
            <span class="task">
              <span class="id" title={line.task.id}>
                <bdi>
                  <Marked text={shortId(line.task.id)} />
                </bdi>
              </span>
              <span class="asked clipped" title={line.row.asked}>
                {line.row.condition !== run.scored && <span class="badge">{line.row.condition}</span>}{" "}
                <Marked text={line.row.asked ?? ""} />
              </span>
            </span>
            <Cells run={run} line={line} view={view} tabStop={line === first ? line.matching[0] : undefined} />
            <span class="tally">
              {line.passed}/{line.passed + line.failed}
            </span>
          </li>
        ))}
      </ul>
      {lines.length === 0 && !searching && <p class="empty">No trial matches.</p>}
      {lines.length > most && (
        <p class="actions">
          <button type="button" class="button" onClick={() => setMost(most + moreLines)}>
            Show {count(Math.min(moreLines, lines.length - most))} more
          </button>
        </p>
      )}
      {run.leftOut > 0 && (
        <p class="note">
          To keep this file small enough to open, it leaves out {plural(run.leftOut, "conversation")}, which a search
          does not reach. Every verdict and finding is here.
        </p>
      )}
    </section>
  );
}

function Legend({ all, k }: { all: readonly Line[]; k: number }) {
  const has = (holds: (cell: Cell) => unknown) => all.some(({ row }) => Object.values(row.cells).some(holds));
  const entries = [
    { style: "pass", ...STATUS.pass },
    { style: "fail", ...STATUS.fail },
    has(({ status }) => status === "error") && { style: "error", ...STATUS.error },
    all.some(({ matching }) => matching.length < k) && { style: "none", ...STATUS.none },
    has(({ falseClaim }) => falseClaim) && { style: "plain claim", sign: "", word: "false claim" },
    has(({ ruled }) => ruled) && { style: "plain ruled", sign: "", word: "ruled on" },
  ];
  return (
    <p class="legend" aria-hidden="true">
      {entries.map(
        (entry) =>
          entry && (
            <span key={entry.word}>
              <span class={`cell ${entry.style}`}>{entry.sign}</span> {entry.word}
            </span>
          ),
      )}
    </p>
  );
}
