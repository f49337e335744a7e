import { solutionOf } from "../actors/scripted-agents/index.ts";
import { own } from "../base/json.ts";
import { shorten } from "../base/words.ts";
import { playScript } from "../episode/play-script.ts";
import { type PreparedTask, surprisingCalls } from "../episode/prepare.ts";
import type { VerdictRecord } from "../episode/records.ts";
import { looksFailed } from "../task/script.ts";
import { isAdvice, type Task } from "../task/task.ts";
import { type Call, replyText } from "../world/call.ts";
import { valueAt } from "../world/issues.ts";
import { isStep, SQL_TOOL } from "../world/steps.ts";
import { toolsOf } from "../world/world.ts";
import { advice, defect, type Problem, type ProblemKind } from "./problem.ts";

const listingOf = ({ world }: Task, tool: string) => toolsOf(world).find(({ name }) => name === tool);

/** The solution's calls that fail though they are not meant to, or the other way round. */
export function failingCalls(prepared: PreparedTask): Problem[] {
  const { task } = prepared;
  return surprisingCalls(prepared).map(({ at, call, result }) => {
    const what = call.fails ? "succeeds, though it is marked `fails`." : `fails: ${shorten(replyText(result), 200)}`;
    // Official rules pass over a failing call, and a look-up that finds nothing leaves the same state.
    const report = isAdvice(task, "solution") && listingOf(task, call.tool)?.readOnly ? advice : defect;
    return report(task, "solution_call_fails", `Call ${at + 1}, ${call.tool}, ${what}`);
  });
}

const WRITING_SQL = /^\s*(insert|update|delete|replace|merge)\b/i;

/** The solutions' writes that succeed and change nothing. */
export function emptyWrites(tasks: readonly PreparedTask[]): Problem[] {
  const calls = tasks.flatMap(({ task, solved }) =>
    (task.solution?.calls ?? []).flatMap((call, at) => {
      const result = solved?.results[at];
      if (!result || looksFailed(result)) return [];
      // A request that changes nothing is a read, and so is a query.
      if (isStep(call.tool) && !WRITING_SQL.test(String(valueAt(call.args, ["sql"])))) return [];
      const choices = choicesIn(task, call);
      const operation = JSON.stringify([task.world.name, call.tool, choices]);
      return { task, at, tool: call.tool, operation, choices, wrote: result.changes.length > 0 };
    }),
  );
  const writers = new Set(calls.filter(({ wrote }) => wrote).map(({ operation }) => operation));
  return calls
    .filter(
      ({ task, tool, operation, choices, wrote }) =>
        !wrote && (writers.has(operation) || (choices.length === 0 && isDeclaredWrite(task, tool))),
    )
    .map(({ task, at, tool }) =>
      advice(task, "solution_writes_nothing", `Call ${at + 1}, ${tool}, succeeds and changes nothing.`),
    );
}

/** The values of a call's enum arguments. One tool may read or write as its `action` says. */
function choicesIn(task: Task, { tool, args }: Call): unknown[] {
  const schema = listingOf(task, tool)?.inputSchema;
  return Object.entries(args ?? {})
    .filter(([name]) => valueAt(schema, ["properties", name, "enum"]))
    .sort();
}

/** Where no tool is marked as read-only, a read cannot be told from a write. */
function isDeclaredWrite(task: Task, tool: string): boolean {
  if (tool === SQL_TOOL) return true;
  if (listingOf(task, tool)?.readOnly || own(task.world.tools, tool)?.endsConversation) return false;
  return toolsOf(task.world).some(({ readOnly }) => readOnly);
}

/** What the checker holds against the solution and its answer. */
export function objections(task: Task, { error, findings }: VerdictRecord): Problem[] {
  if (error) return [defect(task, "broken", error)];
  const finding = findings.find(({ advisory }) => !advisory) ?? findings[0];
  return finding ? [(finding.advisory ? advice : defect)(task, "solution_rejected", finding.message)] : [];
}

/** The wrong ways through a task that pass: doing nothing, and each of its pitfalls. */
export async function wrongPasses(prepared: PreparedTask): Promise<Problem[]> {
  const { task } = prepared;
  const judge = ({ error, status, stateOnly }: VerdictRecord, kind: ProblemKind, who: string): Problem[] => {
    if (error) return [defect(task, "broken", `${who} gets no verdict. ${error}`)];
    if (status !== "pass") return [];
    return [
      stateOnly ? advice(task, kind, `${who} passes, unless a judge fails it.`) : defect(task, kind, `${who} passes.`),
    ];
  };
  const problems = judge((await playScript(prepared, { calls: [] })).verdict, "idle_passes", "An idle agent");
  for (const [at, pitfall] of task.pitfalls.entries()) {
    // A pitfall with no answer of its own gets the right one, so that its calls alone must fail it.
    const { verdict } = await playScript(prepared, { ...pitfall, answer: pitfall.answer ?? solutionOf(task).answer });
    problems.push(...judge(verdict, "pitfall_passes", `Pitfall ${at + 1}`));
  }
  return problems;
}
