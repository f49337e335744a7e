import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Packed, type PageRun, packedId } from "../../../src/report/html/page.ts";
import type { Line } from "../filter.ts";
import { Cells, moveFocus, STATUS, trialView } from "../grid/cells.tsx";
import { CopyLink } from "../parts.tsx";
import { unpack } from "../unpack.ts";
import { NO_TRIAL, show, type View } from "../view.ts";
import { Beside } from "./beside.tsx";
import { Conversation } from "./conversation.tsx";
import { EndState } from "./end-state.tsx";
import { Verdict } from "./verdict.tsx";

interface DialogProps {
  readonly run: PageRun;
  readonly runPlace: number;
  readonly view: View;
  readonly all: readonly Line[];
  /** Those that the filters leave, which Previous and Next go through. */
  readonly lines: readonly Line[];
}

export function TrialDialog({ run, runPlace, view, all, lines }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const line = all.find(({ task, row }) => task.id === view.task && row.condition === (view.condition || run.scored));
  // A link to a task alone opens its first failure.
  const firstFailure = line?.matching.find((number) => line.row.cells[number]?.status === "fail");
  const trial = Number(view.trial) || (firstFailure ?? line?.matching[0] ?? 1);
  const cell = line?.row.cells[trial];

  const order = lines.flatMap((other) => other.matching.map((number) => ({ other, number })));
  const at = order.findIndex(({ other, number }) => other.place === line?.place && number === trial);
  const step = (by: number) => {
    const next = order[at + by];
    if (next) show(trialView(run, next.other, next.number));
  };
  const onKeyDown = ({ key, altKey, ctrlKey, metaKey, shiftKey, defaultPrevented }: KeyboardEvent) => {
    if (altKey || ctrlKey || metaKey || shiftKey || defaultPrevented) return;
    if (key === "ArrowLeft" || key === "k") step(-1);
    if (key === "ArrowRight" || key === "j") step(1);
  };
  // The focus may be on a part of the trial that the next one replaces, so the window listens for the keys.
  useLayoutEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });

  return (
    <dialog ref={dialog} class="trial" aria-labelledby="trial-title" closedby="any" onClose={() => show(NO_TRIAL)}>
      <header>
        {cell && (
          <span class={`badge large ${cell.status}`}>
            {STATUS[cell.status].sign} {STATUS[cell.status].word}
          </span>
        )}
        <div class="title">
          <h2 id="trial-title">
            Task {view.task}, trial {trial}
          </h2>
          <p class="quiet">{[run.words.agent, line?.task.world, view.condition].filter(Boolean).join(" · ")}</p>
        </div>
        {line && (
          <nav aria-label="Trials of this task" onKeyDown={moveFocus}>
            <Cells run={run} line={line} view={view} current={trial} tabStop={trial} />
          </nav>
        )}
        <span class="steps">
          <button type="button" class="button" aria-disabled={at <= 0} onClick={() => step(-1)}>
            ← Previous
          </button>
          <button type="button" class="button" aria-disabled={at + 1 >= order.length} onClick={() => step(1)}>
            Next →
          </button>
          <CopyLink />
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </span>
      </header>
      <div class="body" tabIndex={-1} autofocus>
        {line && cell ? (
          <Trial key={`${line.place}.${trial}`} run={run} runPlace={runPlace} line={line} trial={trial} view={view} />
        ) : (
          <p class="empty">This report has no such trial.</p>
        )}
      </div>
    </dialog>
  );
}

function Trial({
  run,
  runPlace,
  line,
  trial,
  view,
}: Pick<DialogProps, "run" | "runPlace" | "view"> & { line: Line; trial: number }) {
  const [unpacked, setUnpacked] = useState<Partial<Packed> | Error>();
  useEffect(() => {
    const id = packedId(runPlace, line.place, trial);
    const body = document.querySelector<HTMLElement>(".trial .body");
    body?.scrollTo(0, 0);
    // If the focus was in the trial that this one replaced, the keys would scroll nothing.
    if (!document.activeElement?.closest(".trial > header")) body?.focus();
    Promise.all([
      unpack("task", packedId(runPlace, line.row.task)),
      unpack("verdict", id),
      unpack("transcript", id),
      unpack("parting", id),
    ]).then(
      ([task, verdict, transcript, parting]) => setUnpacked({ task, verdict, transcript, parting }),
      (error) => setUnpacked(new Error(String(error))),
    );
  }, [runPlace, line, trial]);

  if (!unpacked) return null;
  if (unpacked instanceof Error) return <p class="empty">This part of the file is damaged. Write the report again.</p>;
  const { task, verdict, transcript, parting } = unpacked;
  const findings = verdict?.findings ?? [];
  const status = line.row.cells[trial]?.status;
  return (
    <>
      {verdict && status && <Verdict verdict={verdict} status={status} hasCalls={transcript !== undefined} />}
      {task && <EndState task={task} actual={transcript} />}
      {transcript && parting ? (
        <Beside {...{ run, view, trial, transcript, findings }} place={[runPlace, line.place]} partings={parting} />
      ) : transcript ? (
        <Conversation transcript={transcript} findings={findings} />
      ) : (
        <p class="empty">
          This conversation is not in the report{run.leftOut > 0 && ", which had reached its size limit"}. Look for it
          in transcripts.jsonl, in <code>{run.summary.folder}</code>.
        </p>
      )}
    </>
  );
}
