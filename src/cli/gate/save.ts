// Writes a stopped draft as a task, and tries that task.

import { dirname } from "node:path";
import { auditTasks } from "../../audit/index.ts";
import { messageOf } from "../../base/errors.ts";
import { saveFile } from "../../base/files/write.ts";
import { redact } from "../../base/secrets.ts";
import { printable } from "../../report/text.ts";
import { assembleSuite } from "../../suites/project.ts";
import { parseTaskText } from "../../suites/task-files.ts";
import type { Io } from "../io.ts";
import { type GateFlags, gateOptions, receiptNamed, withLedger } from "./locate.ts";
import { answer } from "./read.ts";

export function save(name: string, file: string, flags: GateFlags, io: Io): Promise<number> {
  return withLedger(flags, async (ledger) => {
    const { draft } = await receiptNamed(ledger, name);
    const task = await ledger.regressionTask(draft);
    saveFile(file, task, "Name a new file.", { flag: "wx" });
    const problems = await problemsIn(task, file, flags);
    answer(io, flags, { draft, file, problems }, [
      [`Wrote ${printable(file)}. Personal values were replaced: read it for others before you share it.`],
      problems.length > 0
        ? ["It is not yet a sound test:", ...problems.map((problem) => `  ${printable(problem)}`)]
        : ["It was tried: its solution passes, and the rejected calls fail."],
    ]);
    return 0;
  });
}

/** What `endstate check` would find wrong with it. */
async function problemsIn(yaml: string, file: string, flags: GateFlags): Promise<string[]> {
  try {
    const { world } = await gateOptions(flags);
    const { value: input, locate } = parseTaskText(yaml, file);
    const suite = await assembleSuite(world.name, [world], [{ input, locate }], dirname(flags.config ?? "."));
    const { problems } = await auditTasks(suite.tasks).finally(() => suite.close());
    return problems.flatMap(({ severity, kind, message }) =>
      severity === "defect" || kind === "no_solution" ? message : [],
    );
  } catch (error) {
    return [redact(`It could not be tried here, so run \`endstate check\` on it in your suite. ${messageOf(error)}`)];
  }
}
