import { readsOtherTasks } from "../../actors/scripted-agents/index.ts";
import { EndstateError } from "../../base/errors.ts";
import { isModelName } from "../../model/connect.ts";
import { printable } from "../../report/text.ts";
import { serveRuns, type WorkerOptions } from "../../run/queue/worker.ts";
import { withTrials } from "../../run/trials.ts";
import { lazyMcpHost } from "../../serve/lazy-mcp-host.ts";
import { withSuite } from "../../suites/load.ts";
import type { Io } from "../io.ts";
import { tuneForTrials } from "../optimizer.ts";

export async function worker(options: WorkerOptions, io: Io): Promise<number> {
  if (options.baseUrl !== undefined && ![options.agent, options.user, options.judge].some((n) => n && isModelName(n))) {
    throw new EndstateError("bad_option", "A worker's --base-url needs the model that is served there.", {
      hint: "Add the run's --agent, so that no other provider's key can be sent to that address.",
    });
  }
  // A mistake in the suite should show now, and not when a run comes.
  await withSuite({ source: options.source }, async () => {});
  tuneForTrials();
  await serveRuns(options, {
    signal: io.catchInterrupt(),
    note: (line) => io.note(printable(line)),
    withTrials: (spec, use) =>
      withSuite({ ...spec, wholeWorlds: readsOtherTasks(spec.agent) }, (suite) =>
        withTrials(suite, spec, { mcp: lazyMcpHost() }, use),
      ),
  });
  return 0;
}
