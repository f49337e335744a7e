import { EndstateError, messageOf } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { redact } from "../base/secrets.ts";
import type { Changeset } from "../state/changeset.ts";
import type { TaskDefinition, TaskInput } from "../task/define-task.ts";
import type { Tables } from "../world/table.ts";
import type { Tools } from "../world/tool.ts";
import type { World } from "../world/world.ts";
import { assertChanges, type ExpectedChanges, type TestSandbox } from "./changes.ts";
import { type LoadedSuite, load } from "./load.ts";
import { assertPasses, type PassOptions, type TestTrial } from "./trials.ts";
import { guardDatabases } from "./variables.ts";

export type { ExpectedChanges, PassOptions, TestSandbox, TestTrial };

/** A suite inside a test runner. A wrong result throws an AssertionFailure; all else that goes wrong throws too. */
export interface TestSuite<Of extends Tables = Tables, With extends Tools = Tools> {
  /** Runs a task k times, and throws unless every trial passes. The task is one of the suite's ids, or written out. */
  assertPasses(task: string | TaskInput<Of, With> | TaskDefinition, options: PassOptions): Promise<TestTrial[]>;
  /** Runs `code` on a fresh sandbox, and throws unless it changes what is expected and nothing else. */
  assertChanges(expected: ExpectedChanges<Of>, code: (sandbox: TestSandbox<Of>) => unknown): Promise<Changeset>;
  taskIds(): Promise<string[]>;
  /** Removes the databases and ends the servers that the suite started. Call it after the last test. */
  close(): Promise<void>;
}

/**
 * `source` is whatever `endstate run` takes as a suite, or a world. It is loaded on first use.
 *
 * @example
 * ```ts
 * import { after, test } from "node:test";
 * import { testSuite } from "endstate/testing";
 *
 * declare function cancelTrials(databaseUrl: string): Promise<void>;
 *
 * const shop = testSuite("evals");
 * after(() => shop.close());
 *
 * test("the agent cancels one plan, every time", async () => {
 *   await shop.assertPasses("cancel-storage", { agent: "./agent.ts", k: 5 });
 * });
 *
 * test("the nightly job cancels trials", async () => {
 *   const given = { subscriptions: [{ id: 1, plan: "trial" }] };
 *   const expect = [{ update: "subscriptions", key: 1, with: { status: "cancelled" } }];
 *   await shop.assertChanges({ given, expect }, ({ databaseUrl }) => cancelTrials(databaseUrl));
 * });
 * ```
 */
export function testSuite<Of extends Tables = Tables, With extends Tools = Tools>(
  source: string | URL | World<Of, With>,
): TestSuite<Of, With> {
  guardDatabases();
  let loading: Promise<LoadedSuite> | undefined;

  async function using<Result>(use: (suite: LoadedSuite) => Result | Promise<Result>): Promise<Result> {
    try {
      loading ??= load(source);
      return await use(await loading);
    } catch (error) {
      throw withItsFix(error);
    }
  }

  return {
    assertPasses: (task, options) => using((suite) => assertPasses(suite, task, options)),
    assertChanges: (expected, code) =>
      using((suite) => assertChanges(suite, expected, (sandbox) => code(sandbox as TestSandbox<Of>))),
    taskIds: () => using((suite) => suite.tasks.map(({ id }) => id)),
    async close() {
      const loaded = loading?.catch(() => undefined);
      loading = undefined;
      await (await loaded)?.close();
    },
  };
}

/** Runners print only an error's message. */
function withItsFix(error: unknown): unknown {
  if (!isRecord(error) || error.name !== "EndstateError") return error;
  const { code, hint } = error as unknown as EndstateError;
  return new EndstateError(code, redact(`${messageOf(error)}\n  fix: ${hint}`), { hint: redact(hint) });
}
