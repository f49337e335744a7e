import { playing } from "../actors/scripted-agents/index.ts";
import { scriptedUser } from "../actors/scripted-user.ts";
import type { Script } from "../task/task.ts";
import type { PreparedTask } from "./prepare.ts";
import { BASELINE } from "./records.ts";
import { type AttemptResult, attemptTrial } from "./trial.ts";

/** Plays a script as a trial with no model, so that it gets the very verdict that a run would give it. */
export function playScript(prepared: PreparedTask, script: Script): Promise<AttemptResult> {
  return attemptTrial(
    prepared,
    { task: prepared.task.id, condition: BASELINE, trial: 1, attempt: 1 },
    { agent: playing("rehearsal", () => script), user: scriptedUser(), seed: 1, limits: {} },
    { signal: new AbortController().signal, recordUsage: () => {} },
  );
}
