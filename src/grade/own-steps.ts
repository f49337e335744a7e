// We do not run an agent's own tools, so which of them made a change is told from their order and their arguments.
import { type Changeset, rowId, rowOf } from "../state/changeset.ts";
import type { Called } from "../task/transcript.ts";
import { isOutgoing } from "../world/services.ts";
import type { Finding } from "./finding.ts";
import { scalarsIn } from "./values.ts";

const READS = /^(get|list|search|find|look_?up|read|fetch|check|view)/i;

/** Names the agent's own step in each finding about a change that no tool of ours made. */
export function namingOwnSteps(
  findings: readonly Finding[],
  changes: Changeset,
  calls: readonly Called[],
): readonly Finding[] {
  const steps = calls.filter(({ own }) => own);
  if (steps.length === 0) return findings;
  const byRow = new Map(changes.map((change) => [rowId(change), change]));
  return findings.map((finding) => {
    const change = byRow.get(rowId(finding));
    const made = finding.call === undefined ? undefined : calls[finding.call - 1];
    if (!change || finding.kind === "missing_effect" || (made && !isOutgoing(made.tool))) return finding;
    const values = new Set(scalarsIn(rowOf(change)));
    const shared = ({ args, result }: Called) => 2 * held(args) + Math.min(1, held(result));
    const held = (value: Called["args"]) => new Set(scalarsIn(value).filter((part) => values.has(part))).size;
    const candidates = made ? lastBatch(calls.slice(0, made.number - 1)) : steps.filter((step) => shared(step) > 0);
    const rank = (step: Called) => (READS.test(step.tool) ? 0 : 1 + shared(step));
    const step = candidates.toSorted((a, b) => rank(a) - rank(b)).at(-1);
    if (!step) return finding;
    return {
      ...finding,
      message: `${finding.message} Most likely from the agent's own call ${step.number}, ${step.tool}.`,
    };
  });
}

/** The steps that a model asked for last. They are on the record before any of them is taken. */
function lastBatch(calls: readonly Called[]): Called[] {
  const upToLast = calls.slice(0, calls.findLastIndex(({ own }) => own) + 1);
  return upToLast.slice(upToLast.findLastIndex(({ own }) => !own) + 1);
}
