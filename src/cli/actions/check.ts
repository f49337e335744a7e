import { auditTasks } from "../../audit/index.ts";
import type { Mutation } from "../../audit/mutate/index.ts";
import type { Untouched } from "../../audit/mutate/untouched.ts";
import { advice, PROBLEM_KINDS, type Problem } from "../../audit/problem.ts";
import { groupBy } from "../../base/maps.ts";
import { plural } from "../../base/words.ts";
import { count } from "../../metrics/display.ts";
import { paint, paragraphs, printable, type Screen, wrap } from "../../report/text.ts";
import { type SuiteRequest, withSuite } from "../../suites/load.ts";
import type { Io } from "../io.ts";
import { readCheckRequirement } from "./check-requirements.ts";

export interface CheckOptions extends SuiteRequest {
  readonly json?: boolean;
  readonly all?: boolean;
  readonly mutate?: boolean;
  readonly require?: readonly string[];
}

/** How many different messages of a kind are shown without --all. */
const MOST_SHOWN = { defect: 10, advice: 2 };

export function check(options: CheckOptions, io: Io): Promise<number> {
  const requirements = (options.require ?? []).map(readCheckRequirement);
  const mutate = options.mutate || requirements.some(({ needsMutation }) => needsMutation);
  return withSuite(options, async ({ name, chosen, ungradable }) => {
    const leftOut = options.task || options.tag ? [] : ungradable;
    const { problems: found, mutation } = await auditTasks(chosen, { mutate });
    const problems = [
      ...found,
      ...leftOut.map((task) => advice(task, "ungradable", `It cannot be graded: ${task.reason}.`)),
    ];
    const defects = problems.filter(({ severity }) => severity === "defect");
    const counts = `${plural(defects.length, "defect")}, ${plural(problems.length - defects.length, "piece")} of advice`;
    const outcome = paint(
      io.screen,
      defects.length > 0 ? "red" : "green",
      problems.length > 0 ? counts : "no problems",
    );
    const summary = `${paint(io.screen, "bold", printable(name))}: ${plural(chosen.length, "task")} checked, ${outcome}.`;
    if (options.json) io.printJson({ tasks: chosen.length, problems, mutation });
    else {
      const groups = groupsOf(problems).map((group) => renderGroup(group, options, io.screen));
      const untouched = mutation?.untouched.map((world) => renderUntouched(world, options, io.screen)) ?? [];
      io.print(paragraphs([...groups, ...untouched, [summary, ...(mutation ? [scoreLine(mutation)] : [])]]));
    }

    const unmet = requirements.flatMap(({ text, whyUnmet }) => {
      const why = whyUnmet({ problems, mutation });
      return why === undefined ? [] : `--require ${text} is not met. ${why}`.trim();
    });
    for (const line of unmet) io.note(line);
    return unmet.length > 0 ? 1 : 0;
  });
}

/** The problems of each kind, defects first. */
function groupsOf(problems: readonly Problem[]): Problem[][] {
  return ["defect", "advice"].flatMap((severity) =>
    Object.keys(PROBLEM_KINDS).map((kind) => problems.filter((one) => one.severity === severity && one.kind === kind)),
  );
}

function renderGroup(problems: readonly Problem[], { all }: CheckOptions, screen: Screen): string[] {
  if (!problems[0]) return [];
  const { kind, severity } = problems[0];
  const { title, fix } = PROBLEM_KINDS[kind];
  const idsOf = (some: readonly Problem[]) => [...new Set(some.map(({ task }) => printable(task)))];
  const alike = [...groupBy(problems, ({ task, message }) => (kind === "weak" ? task : message))];
  const shown = all ? alike : alike.slice(0, MOST_SHOWN[severity]);
  const hidden = alike.slice(shown.length).flatMap(([, some]) => some).length;
  const label = severity === "defect" ? paint(screen, "red", "✗ defect") : paint(screen, "yellow", "! advice");
  return [
    ...wrap(`${paint(screen, "bold", title)}: ${plural(idsOf(problems).length, "task")}`, screen.width, `${label}  `),
    ...shown.flatMap(([, some]) => [
      ...wrap(paint(screen, "cyan", idsOf(some).join(", ")), screen.width, "  "),
      ...[...new Set(some.map(({ message }) => message))].flatMap((text) =>
        wrap(printable(text, 400), screen.width, "    "),
      ),
      ...renderEdits(some, screen),
    ]),
    ...(hidden > 0 ? [paint(screen, "dim", `  and ${hidden} more: add --all to see them`)] : []),
    ...wrap(paint(screen, "dim", fix), screen.width, paint(screen, "dim", "  fix: ")),
  ];
}

/** The lines are not wrapped or cut, so that they can be pasted. */
function renderEdits(problems: readonly Problem[], screen: Screen): string[] {
  const edits = new Map(problems.flatMap(({ fix = [] }) => fix).map((edit) => [JSON.stringify(edit), edit]));
  const shown = (text: string) => printable(text, Infinity);
  return [...edits.values()].flatMap(({ at, list, remove, add }) => [
    paint(screen, "dim", `    in \`${list}\`, ${shown(at)}`),
    ...(remove === undefined ? [] : [paint(screen, "red", `      - ${shown(remove)}`)]),
    ...add.map((line) => paint(screen, "green", `      + ${shown(line)}`)),
  ]);
}

const MOST_NAMED = 12;

function renderUntouched({ world, ...kinds }: Untouched, { all }: CheckOptions, screen: Screen): string[] {
  const lines = Object.entries(kinds).flatMap(([kind, names]) => {
    const shown = all ? names : names.slice(0, MOST_NAMED);
    const more = names.length > shown.length ? `, and ${names.length - shown.length} more` : "";
    return names.length > 0 ? wrap(printable(shown.join(", "), Infinity) + more, screen.width, `  ${kind}: `) : [];
  });
  return lines.length > 0
    ? [paint(screen, "bold", `What no task changes or calls in ${printable(world)}`), ...lines]
    : [];
}

function scoreLine({ score, mutants, caught, skipped }: Mutation): string {
  const left = skipped > 0 ? ` ${plural(skipped, "task")} could not be tried.` : "";
  if (score === null) return `No mutation score: there was no outcome to spoil.${left}`;
  // Rounded down, so that only a suite with no hole shows 100%.
  const share = Math.floor((1000 * caught) / mutants) / 10;
  return `Mutation score ${share}%: the tasks fail ${count(caught)} of ${plural(mutants, "wrong outcome")}.${left}`;
}
