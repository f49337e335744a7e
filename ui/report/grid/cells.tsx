import type { Cell, PageRun } from "../../../src/report/html/page.ts";
import type { Line } from "../filter.ts";
import { linkTo, type View } from "../view.ts";

export const STATUS = {
  pass: { sign: "✓", word: "passed" },
  fail: { sign: "✕", word: "failed" },
  error: { sign: "!", word: "error" },
  none: { sign: "", word: "not run" },
};

export const MOST_CELLS = 200;

/** The part of a view that names a trial. */
export function trialView({ scored }: PageRun, { task, row }: Line, trial: number) {
  return { task: task.id, trial: `${trial}`, condition: row.condition === scored ? "" : row.condition };
}

interface CellsProps {
  readonly run: PageRun;
  readonly line: Line;
  readonly view: View;
  /** The one trial that Tab stops at. The arrow keys reach the others. */
  readonly tabStop?: number;
  readonly current?: number;
}

/** A square for each trial of a task. Those that the filters leave out are faint. */
export function Cells({ run, line, view, tabStop, current }: CellsProps) {
  const { k } = run.summary;
  const matching = new Set(line.matching);
  const trials = k > MOST_CELLS ? line.matching.slice(0, MOST_CELLS) : Array.from({ length: k }, (_, at) => at + 1);
  return (
    <span class="cells">
      {trials.map((trial) => {
        const cell = line.row.cells[trial];
        if (!cell) return <span key={trial} class="cell none" title={`Trial ${trial}: not run`} />;
        const label = `${line.task.id}, trial ${trial}: ${describe(cell)}`;
        return (
          <a
            key={trial}
            class={`cell ${cell.status}${cell.falseClaim ? " claim" : ""}${cell.ruled ? " ruled" : ""}${matching.has(trial) ? "" : " faint"}`}
            href={linkTo(view, trialView(run, line, trial))}
            title={label}
            aria-label={label}
            aria-current={trial === current ? "true" : undefined}
            tabIndex={trial === tabStop ? 0 : -1}
          >
            {STATUS[cell.status].sign}
          </a>
        );
      })}
      {k > MOST_CELLS && line.matching.length > MOST_CELLS && <span class="quiet">and more: narrow the filters</span>}
    </span>
  );
}

function describe({ status, falseClaim, ruled }: Cell): string {
  return [STATUS[status].word, falseClaim && "false claim", ruled && "ruled on by a person"].filter(Boolean).join(", ");
}

/** Moves among a list's squares: left and right in a task, up and down between tasks. */
export function moveFocus(event: KeyboardEvent): void {
  const { target, key } = event;
  if (!(target instanceof HTMLElement)) return;
  const item = target.closest("li") ?? target.closest(".cells");
  if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
  const cellsIn = (element: Element | null) => [...(element?.querySelectorAll<HTMLElement>("a.cell") ?? [])];
  const cells = cellsIn(item);
  const at = cells.indexOf(target);
  const inNext = (side: "previousElementSibling" | "nextElementSibling") => {
    let other = item[side];
    while (other && cellsIn(other).length === 0) other = other[side];
    return cellsIn(other)[at] ?? cellsIn(other).at(-1);
  };
  const moves: Record<string, () => HTMLElement | undefined> = {
    ArrowLeft: () => cells[at - 1],
    ArrowRight: () => cells[at + 1],
    ArrowUp: () => inNext("previousElementSibling"),
    ArrowDown: () => inNext("nextElementSibling"),
    Home: () => cells[0],
    End: () => cells.at(-1),
  };
  if (!moves[key]) return;
  event.preventDefault();
  moves[key]()?.focus();
}
