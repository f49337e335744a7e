import { useEffect, useMemo, useState } from "preact/hooks";
import type { TaskSummary } from "../../src/metrics/summary.ts";
import { type Cell, type PageRun, packedId, type Row } from "../../src/report/html/page.ts";
import { readSearch, trialsHolding } from "./search.ts";
import type { View } from "./view.ts";

/** A row of the grid, with the numbers of its trials that the filters let through. */
export interface Line {
  readonly place: number;
  readonly row: Row;
  readonly task: TaskSummary;
  readonly passed: number;
  readonly failed: number;
  readonly matching: readonly number[];
}

interface Choice {
  readonly name: string;
  readonly label: string;
  readonly holds: (cell: Cell, line: Line) => boolean;
}

export const CHOICES: readonly Choice[] = [
  { name: "failed", label: "Failed", holds: ({ status }) => status === "fail" },
  { name: "passed", label: "Passed", holds: ({ status }) => status === "pass" },
  { name: "unsteady", label: "Unsteady tasks", holds: (_, { passed, failed }) => passed > 0 && failed > 0 },
  { name: "false-claim", label: "False claim", holds: ({ falseClaim }) => falseClaim === true },
  { name: "error", label: "Error", holds: ({ status }) => status === "error" },
  { name: "fault", label: "Fault injected", holds: ({ faulted }) => faulted === true },
  { name: "ruled", label: "Ruled on", holds: ({ ruled }) => ruled === true },
];

export const ALL_CONDITIONS = "all";

export function linesOf({ rows, summary }: PageRun): Line[] {
  return rows.flatMap((row, place) => {
    const task = summary.byTask[row.task];
    const having = (wanted: Cell["status"]) =>
      Object.values(row.cells).filter(({ status }) => status === wanted).length;
    const matching = Object.keys(row.cells).map(Number);
    return task ? { place, row, task, passed: having("pass"), failed: having("fail"), matching } : [];
  });
}

export const groupsOf = ({ world, tags }: TaskSummary) => [`world:${world}`, ...tags.map((tag) => `tag:${tag}`)];

/** Words such as "fault injected" find the squares that they describe. Those of the outcome are too common for that. */
function choiceCalled(text: string): Choice | undefined {
  return CHOICES.find(({ label }) => label.includes(" ") && label.toLowerCase() === text.trim().toLowerCase());
}

/** Unless the reader chose one, the scored condition, or all of them if only others have what was asked for. */
export function conditionShown({ scored }: PageRun, all: readonly Line[], { under, only, search }: View): string {
  const choice = CHOICES.find(({ name }) => name === only) ?? choiceCalled(search);
  if (under || !choice) return under || scored;
  const having = all.filter((line) => Object.values(line.row.cells).some((cell) => choice.holds(cell, line)));
  return having.length === 0 || having.some(({ row }) => row.condition === scored) ? scored : ALL_CONDITIONS;
}

/** The lines that the view's filters leave, in its order. `searching` holds while conversations are being read. */
export function useFiltered(run: PageRun, runPlace: number, all: readonly Line[], view: View) {
  const { only, signature, parting, group, order } = view;
  const ids = useMemo(() => run.summary.byTask.map(({ id }) => id), [run]);
  const { task: onlyTask, text: search } = readSearch(view.search, ids);
  const under = conditionShown(run, all, view);
  const { found, searching } = useSearch(runPlace, search);

  const lines = useMemo(() => {
    const { signatures } = run.summary;
    const choice = CHOICES.find(({ name }) => name === only);
    const labelled = choiceCalled(search);
    const named = (text: string) => text.toLowerCase().includes(search);
    const narrow = (line: Line): Line[] => {
      const { row, task, place } = line;
      if (under !== ALL_CONDITIONS && row.condition !== under) return [];
      if (onlyTask !== undefined && task.id !== onlyTask) return [];
      if (group && !groupsOf(task).includes(group)) return [];
      const taskFound = [task.id, task.world, ...task.tags].some(named);
      const matching = line.matching.filter((trial) => {
        const cell = row.cells[trial];
        const causes = cell?.signatures?.map((at) => signatures[at]?.text ?? "") ?? [];
        if (!cell || (choice && !choice.holds(cell, line)) || (signature && !causes.includes(signature))) return false;
        if (parting && !cell.partings?.some((at) => run.partings[at]?.what === parting)) return false;
        return (
          taskFound || labelled?.holds(cell, line) || causes.some(named) || found.has(packedId(runPlace, place, trial))
        );
      });
      return matching.length > 0 || (taskFound && !choice && !signature && !parting) ? [{ ...line, matching }] : [];
    };
    const left = all.flatMap(narrow);
    return order === "suite" ? left : left.sort((a, b) => b.failed - a.failed || a.passed - b.passed);
  }, [run, runPlace, all, only, signature, parting, group, under, order, onlyTask, search, found]);

  return { lines, searching, searched: search };
}

const NONE: ReadonlySet<string> = new Set();
const PAUSE_IN_TYPING = 200;

function useSearch(run: number, text: string) {
  const [result, setResult] = useState({ run, text: "", found: NONE });
  useEffect(() => {
    if (text === "") return;
    let wanted = true;
    const timer = setTimeout(async () => {
      const found = new Set<string>();
      for await (const ids of trialsHolding(run, text)) {
        if (!wanted) return;
        for (const id of ids) found.add(id);
      }
      if (wanted) setResult({ run, text, found });
    }, PAUSE_IN_TYPING);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [run, text]);
  const fresh = result.run === run && result.text === text;
  return { found: fresh ? result.found : NONE, searching: text !== "" && !fresh };
}
