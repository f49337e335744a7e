import { callOne } from "../actors/agent.ts";
import { requestedCall } from "../actors/custom/invoke.ts";
import { EndstateError } from "../base/errors.ts";
import { checkOptions } from "../base/options.ts";
import { type Episode, HELD_ELSEWHERE, runEpisode } from "../episode/episode.ts";
import { solveTask } from "../episode/prepare.ts";
import { bearsOnPasses, uncheckedText } from "../metrics/unchecked.ts";
import type { Changeset } from "../state/changeset.ts";
import type { TaskInput } from "../task/define-task.ts";
import { readTask } from "../task/task-syntax.ts";
import type { ToolReply } from "../world/call.ts";
import { type ReadonlyDb, readDb } from "../world/db.ts";
import type { Tables } from "../world/table.ts";
import { failure, findingLines } from "./failure.ts";
import type { LoadedSuite } from "./load.ts";
import { onTrialDatabase, withOwnVariables } from "./variables.ts";

/** The keys of a task that concern state. */
export interface ExpectedChanges<Of extends Tables = Tables> extends Pick<TaskInput<Of>, "given" | "allow"> {
  /** Needed when the suite has several worlds. */
  readonly world?: string;
  /** `[]` requires that nothing changes. */
  readonly expect: NonNullable<TaskInput<Of>["expect"]>;
}

/** The sandbox that `assertChanges` hands to your code. */
export interface TestSandbox<Of extends Tables = Tables> {
  /** On a SQL backend, how to connect to this sandbox. Reading it on another backend throws. */
  readonly databaseUrl: string;
  /** Runs one of the world's tools. */
  call(tool: string, args?: unknown): Promise<ToolReply>;
  /** Reads the rows as they are now. */
  readonly db: ReadonlyDb<Of>;
}

export function assertChanges(suite: LoadedSuite, expected: object, code: (sandbox: TestSandbox) => unknown) {
  return assertChangesOf(suite, expected, ({ task: { world }, sandbox, conversation, traffic }) => {
    const { rows } = sandbox;
    const offered: TestSandbox = {
      get databaseUrl() {
        // Given nothing, a database client would connect to the developer's own database.
        if (sandbox.databaseUrl !== undefined) return sandbox.databaseUrl;
        throw new EndstateError("bad_world", `World "${world.name}" has no database to connect to.`, {
          hint: "Give it a `backend` from endstate/postgres or endstate/sqlite, or use `call`.",
        });
      },
      call: withOwnVariables((tool, args) => callOne(conversation, requestedCall(tool, args))),
      db: readDb(world.tables, {
        get: withOwnVariables(rows.get.bind(rows)),
        find: withOwnVariables(rows.find.bind(rows)),
        count: withOwnVariables(rows.count.bind(rows)),
      }),
    };
    return traffic.inProcess(async () => onTrialDatabase(world, sandbox.databaseUrl, () => code(offered)));
  });
}

export async function assertChangesOf(
  { worlds }: LoadedSuite,
  expected: object,
  drive: (episode: Episode) => Promise<unknown>,
): Promise<Changeset> {
  checkOptions("assertChanges", expected, ["world", "given", "expect", "allow"]);
  const task = readTask({ ...expected, id: "test", user: { says: "(nothing)" } }, worlds, () => "assertChanges");

  // Only an effect that may be ambiguous is worth a second sandbox.
  if (task.uncounted?.size) await solveTask(task);
  const prepared = { task, expected: { anyOf: task.expect ?? [], allow: task.allow } };
  const result = await runEpisode(prepared, HELD_ELSEWHERE, async (episode) => {
    try {
      await drive(episode);
    } catch (error) {
      if (!episode.conversation.failure) throw error;
    }
  });
  const { status, findings, unchecked = [] } = result.verdict;
  if (status === "error") throw result.failure;
  if (status === "fail") throw failure(["The changes are not as expected.", ...findingLines(findings)]);
  const skipped = unchecked.find(bearsOnPasses);
  if (skipped) throw new Error(`The changes have no verdict. ${uncheckedText(skipped)}`);
  return result.changes;
}
