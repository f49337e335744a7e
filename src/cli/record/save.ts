import { quotedPath } from "../../base/words.ts";
import { paint, printable } from "../../report/text.ts";
import type { Suite, Task } from "../../task/task.ts";
import type { Io } from "../io.ts";
import { textLines } from "../play/show.ts";
import { DRAFTS, writeDraft, writeTask } from "./files.ts";
import { type Attempt, type FirstRun, type RecordOptions, show } from "./first-run.ts";
import { type Proof, proveTask } from "./prove.ts";

/** Returns how many were passed again. */
export async function proveAll(
  runs: readonly FirstRun[],
  suite: Suite,
  attempt: Attempt,
  options: RecordOptions,
  io: Io,
): Promise<number> {
  let passed = 0;
  for (const run of runs) {
    const world = suite.worlds?.find(({ name }) => name === run.task.world.name) ?? run.task.world;
    const task: Task = { ...run.task, world };
    const proof = await proveTask({ ...run, task, config: suite.paths?.config }, (saved) =>
      attempt(saved, { past: run.past }),
    );
    if (proof.problems.length === 0) passed++;
    save(run, proof, options, io);
  }
  return passed;
}

function save(
  { file, past }: FirstRun,
  { yaml, problems, notes }: Proof,
  { force, agent }: RecordOptions,
  io: Io,
): void {
  const { screen } = io;
  const indented = (texts: readonly string[]) => texts.flatMap((text) => textLines(text, screen, "  "));
  if (problems.length > 0) {
    const draft = writeDraft(file, yaml, force);
    const fix = `The agent, or a starting row with a random id, varies. Files in ${DRAFTS} do not count: edit this one, and run \`endstate accept ${quotedPath(draft)}\`.`;
    show(io, [
      `${paint(screen, "red", "✗")} Not passed again, so ${printable(draft)} is only a draft.`,
      ...indented(past ? problems : [...problems, fix]),
    ]);
    return;
  }
  if (!past) writeTask(file, yaml, force);
  const written = past ? writeDraft(file, yaml, force) : file;
  const who = agent === undefined ? "The same calls" : "The agent";
  show(io, [
    `${paint(screen, "green", "✓")} Wrote ${printable(written)}. ${who} passed it again on a fresh sandbox.`,
    ...indented(notes),
  ]);
}
