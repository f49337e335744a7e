import { auditTasks } from "../../audit/index.ts";
import { advice, PROBLEM_KINDS, type Problem } from "../../audit/problem.ts";
import { plural } from "../../base/words.ts";
import { groupBy } from "../../metrics/arithmetic.ts";
import { paint, paragraphs, printable, type Screen, wrap } from "../../report/text.ts";
import { type SuiteRequest, withSuite } from "../../suites/load.ts";
import type { Io } from "../io.ts";

export interface CheckOptions extends SuiteRequest {
  readonly json?: boolean;
  readonly all?: boolean;
  readonly require?: "no-defects" | "no-problems";
}

/** How many different messages of a kind are shown without --all. */
const MOST_SHOWN = { defect: 10, advice: 2 };

export function check(options: CheckOptions, io: Io): Promise<number> {
  return withSuite(options, async ({ name, chosen, ungradable }) => {
    const leftOut = options.task || options.tag ? [] : ungradable;
    const problems = [
      ...(await auditTasks(chosen)),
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
    if (options.json) io.printJson({ tasks: chosen.length, problems });
    else
      io.print(paragraphs([...groupsOf(problems).map((group) => renderGroup(group, options, io.screen)), [summary]]));

    const forbidden = options.require === "no-problems" ? problems : options.require ? defects : [];
    if (forbidden.length > 0) io.note(`--require ${options.require} is not met.`);
    return forbidden.length > 0 ? 1 : 0;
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
  const alike = [...groupBy(problems, ({ message }) => [message])];
  const shown = all ? alike : alike.slice(0, MOST_SHOWN[severity]);
  const hidden = alike.slice(shown.length).flatMap(([, some]) => some).length;
  const label = severity === "defect" ? paint(screen, "red", "✗ defect") : paint(screen, "yellow", "! advice");
  return [
    ...wrap(`${paint(screen, "bold", title)}: ${plural(idsOf(problems).length, "task")}`, screen.width, `${label}  `),
    ...shown.flatMap(([message, some]) => [
      ...wrap(paint(screen, "cyan", idsOf(some).join(", ")), screen.width, "  "),
      ...wrap(printable(message, 400), screen.width, "    "),
    ]),
    ...(hidden > 0 ? [paint(screen, "dim", `  and ${hidden} more: add --all to see them`)] : []),
    ...wrap(paint(screen, "dim", fix), screen.width, paint(screen, "dim", "  fix: ")),
  ];
}
