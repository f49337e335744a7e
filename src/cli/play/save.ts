import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { solutionOf } from "../../actors/scripted-agents/index.ts";
import { EndstateError, messageOf, systemCode } from "../../base/errors.ts";
import { parseDocument } from "../../base/files/document.ts";
import type { JsonObject } from "../../base/json.ts";
import { gradeState } from "../../episode/grade-state.ts";
import { solveTask } from "../../episode/prepare.ts";
import { rehearse } from "../../episode/rehearse.ts";
import { effectsOf } from "../../grade/expected.ts";
import type { Finding } from "../../grade/finding.ts";
import { checkReply } from "../../grade/reply.ts";
import { type Changeset, netChanges } from "../../state/changeset.ts";
import { type Effect, refsOf } from "../../task/effect.ts";
import { allowedBy } from "../../task/effect-syntax.ts";
import { looksFailed, mapResults } from "../../task/script.ts";
import { readTask } from "../../task/task-syntax.ts";
import { agentTexts, callsOf } from "../../task/transcript.ts";
import { taskYaml, writtenEffect, writtenExpect } from "../../task/write.ts";
import { shapesOf } from "../../world/world.ts";
import { badInput } from "./arguments.ts";
import type { Seat } from "./seat.ts";
import { changesBeyond } from "./sql.ts";

/** Writes what was done in a seat as a task, once that task is seen to load and pass. Returns what to know of it. */
export async function saveTask(seat: Seat, file: string): Promise<string[]> {
  const { check } = seat.prepared.task;
  const changes = await seat.sandbox.changes();
  const { yaml, notes } = await draft(seat, changes, file);
  write(file, yaml);
  if (changes.length === 0) notes.push("It expects no change. Unless `reply` checks something, an idle agent passes.");
  if (check) notes.push("YAML cannot hold the task's `check` function, so that is left out.");
  return notes;
}

async function draft(seat: Seat, changes: Changeset, file: string): Promise<{ yaml: string; notes: string[] }> {
  const { task } = seat.prepared;
  const effects = effectsOf(changes, shapesOf(task.world), task);
  const trying = (expected: readonly Effect[], script: object) =>
    tryOut({ ...requestOf(seat, idOf(file)), ...outcomeOf(seat, expected), ...script }, seat, file);

  const exact = await trying(effects, scriptOf(seat));
  if (exact.findings.length === 0) return { yaml: exact.yaml, notes: [] };
  if (!callsAccountFor(changes, seat)) {
    const { yaml } = await trying(effects, {});
    return { yaml, notes: ["It has no `solution`, since the tool calls alone do not leave this state."] };
  }

  // The same calls left other values, such as times and random codes, which no agent could match either.
  const varying = exact.findings.filter(({ kind, by }) => kind === "wrong_value" && by === "state");
  const loose = await trying(
    effects.map((effect) => withAnyValueAt(varying, effect)),
    scriptOf(seat),
  );
  const [finding] = loose.findings;
  if (finding) {
    throw badInput(
      `Not saved, since the task would fail its own solution: ${finding.message}`,
      "Fix that after /undo or /reset.",
    );
  }
  const fields = [...new Set(varying.map(({ table, field }) => `${table}.${field}`))].join(", ");
  return { yaml: loose.yaml, notes: [`Any value is accepted in ${fields}, which came out otherwise in a second run.`] };
}

/** Rows that were written over another connection to the database are in no call. */
function callsAccountFor(changes: Changeset, { conversation }: Seat): boolean {
  const byCalls = netChanges(callsOf(conversation).flatMap((call) => call.changes));
  return changes.length === byCalls.length && changesBeyond(byCalls, changes).length === 0;
}

export const idOf = (file: string) => basename(file, extname(file));

/** Loads the YAML as a suite would. The findings are those against the state in the seat and against the solution. */
async function tryOut(written: object, { prepared, sandbox }: Seat, file: string) {
  const yaml = taskYaml(written);
  const { value, locate } = parseDocument(yaml, file);
  const saved = await solveTask(readTask(value, [prepared.task.world], locate));
  const {
    findings: [missed],
  } = await gradeState(saved, await sandbox.changes(), sandbox.rows);
  if (missed)
    throw badInput(`Not saved, since a task cannot state this outcome: ${missed.message}`, "Write `expect` by hand.");
  if (!saved.solved) return { yaml, findings: [] };
  const { verdict } = await rehearse(saved, solutionOf(saved.task));
  if (verdict.error)
    throw badInput(`Not saved, since the calls cannot be played again: ${verdict.error}`, "Fix the tool.");
  return { yaml, findings: verdict.findings };
}

function requestOf({ prepared: { task } }: Seat, id: string): object {
  const { world, given, user, instructions, limits } = task;
  return { id, world: world.name, given, user, instructions, limits };
}

/** The checks of the reply are those of the task that was played, as far as what was said meets them. */
function outcomeOf({ prepared: { task }, conversation }: Seat, effects: readonly Effect[]): object {
  const holds = (checks: object) =>
    checkReply({ mentions: [], never: [], rubrics: [], ...checks }, agentTexts(conversation)).length === 0;
  const { mentions, never, rubrics } = task.reply;
  return {
    expect: writtenExpect(effects),
    // An allowed effect that points at an expected row by name would point at nothing now.
    allow: task.allow
      .filter((effect) => refsOf(effect).length === 0 && !allowedBy(task.world).includes(effect))
      .map(writtenEffect),
    reply: {
      mentions: mentions.filter((mention) => holds({ mentions: [mention] })),
      never: never.filter((phrase) => holds({ never: [phrase] })),
      rubrics,
    },
  };
}

/** The calls that worked, and all that was said. */
function scriptOf({ moves, conversation }: Seat): object {
  const made = callsOf(conversation);
  const calls = moves.filter((move) => "tool" in move);
  const kept = made.filter((call) => !looksFailed(call) || call.changes.length > 0);
  const renumbered = (ref: string) =>
    ref.replace(/^\d+/, (old) => `${kept.findIndex(({ number }) => number === Number(old)) + 1}`);
  return {
    solution: kept.map((call) => ({
      tool: call.tool,
      args: mapResults(calls[call.number - 1]?.args ?? {}, (ref) => ({ $result: renumbered(ref) })),
      fails: looksFailed(call) || undefined,
    })),
    answer: agentTexts(conversation).join("\n") || undefined,
  };
}

function withAnyValueAt(findings: readonly Finding[], effect: Effect): Effect {
  const varies = (name: string) => findings.some(({ table, field }) => table === effect.table && field === name);
  const entries = Object.entries(effect.with ?? {}).map(([field, value]) => [
    field,
    varies(field) ? { any: true } : value,
  ]);
  const values: JsonObject = Object.fromEntries(entries);
  return { ...effect, with: values };
}

function write(file: string, yaml: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, yaml, { flag: "wx" });
  } catch (cause) {
    const problem = systemCode(cause) === "EEXIST" ? "already exists" : `cannot be written: ${messageOf(cause)}`;
    throw new EndstateError("cannot_write", `${file} ${problem}.`, { hint: "Save it under another name.", cause });
  }
}
