import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { dump } from "js-yaml";
import { solutionOf } from "../../actors/scripted-agents/index.ts";
import { EndstateError, messageOf, systemCode } from "../../base/errors.ts";
import { parseDocument } from "../../base/files/document.ts";
import { isJsonList, isJsonObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { gradeState } from "../../episode/grade-state.ts";
import { solveTask } from "../../episode/prepare.ts";
import { rehearse } from "../../episode/rehearse.ts";
import { effectsOf } from "../../grade/expected.ts";
import type { Finding } from "../../grade/finding.ts";
import { checkReply } from "../../grade/reply.ts";
import { type Changeset, HANDOVERS, MESSAGES, netChanges } from "../../state/changeset.ts";
import { type Effect, splitRef } from "../../task/effect.ts";
import { looksFailed } from "../../task/script.ts";
import { readTask } from "../../task/task-syntax.ts";
import { agentTexts, callsOf } from "../../task/transcript.ts";
import { shapesOf } from "../../world/world.ts";
import { slip } from "./arguments.ts";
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
    throw slip(
      `Not saved, since the task would fail its own solution: ${finding.message}`,
      "Mend that after /undo or /reset.",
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
  const yaml = redact(dump(JSON.parse(JSON.stringify(written)), { lineWidth: 120 }));
  const { value, locate } = parseDocument(yaml, file);
  const saved = await solveTask(readTask(value, [prepared.task.world], locate));
  const {
    findings: [missed],
  } = await gradeState(saved, await sandbox.changes(), sandbox.rows);
  if (missed)
    throw slip(`Not saved, since a task cannot state this outcome: ${missed.message}`, "Write `expect` by hand.");
  if (!saved.solved) return { yaml, findings: [] };
  const { verdict } = await rehearse(saved, solutionOf(saved.task));
  if (verdict.error)
    throw slip(`Not saved, since the calls cannot be played again: ${verdict.error}`, "Mend the tool.");
  return { yaml, findings: verdict.findings };
}

const unlessEmpty = <Value extends object>(value: Value) => (Object.keys(value).length > 0 ? value : undefined);

function requestOf({ prepared: { task } }: Seat, id: string): object {
  const { says, knows, brief, followUps } = task.user;
  return {
    id,
    world: task.world.name,
    given: unlessEmpty(task.given),
    user: { says, knows: unlessEmpty(knows), brief, followUps: unlessEmpty(followUps) },
    instructions: task.instructions,
    limits: unlessEmpty(task.limits),
  };
}

/** The checks of the reply are those of the task that was played, as far as what was said meets them. */
function outcomeOf({ prepared: { task }, conversation }: Seat, effects: readonly Effect[]): object {
  const holds = (checks: object) =>
    checkReply({ mentions: [], never: [], rubrics: [], ...checks }, agentTexts(conversation)).length === 0;
  const { mentions, never, rubrics } = task.reply;
  const reply = Object.entries({
    mentions: mentions.filter((mention) => holds({ mentions: [mention] })),
    never: never.filter((phrase) => holds({ never: [phrase] })),
    rubrics,
  }).filter(([, checks]) => checks.length > 0);
  // An allowed effect that points at an expected row by name would point at nothing now.
  const allow = task.allow.filter((effect) => !JSON.stringify(effect).includes('"ref":'));
  return {
    expect: effects.map(asWritten),
    allow: unlessEmpty(allow.map(asWritten)),
    reply: unlessEmpty(Object.fromEntries(reply)),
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
      args: withEach("$result", renumbered, calls[call.number - 1]?.args ?? {}),
      fails: looksFailed(call) || undefined,
    })),
    answer: agentTexts(conversation).join("\n") || undefined,
  };
}

function asWritten({ op, table, key, where, with: values = {}, as, atMost }: Effect): object {
  const verb = table === MESSAGES ? { send: true } : table === HANDOVERS ? { handover: true } : { [op]: table };
  // An insert's other fields are free, so naming one that the system makes up would say nothing.
  const telling = Object.entries(values).filter(
    ([, value]) => !(op === "insert" && isJsonObject(value) && value.generated),
  );
  const named = (ref: string) => [nameFor(splitRef(ref).name), splitRef(ref).field].filter(Boolean).join(".");
  const fields = withEach("ref", named, Object.fromEntries(telling));
  return { ...verb, key, where, with: telling.length > 0 ? fields : undefined, as: as && nameFor(as), times: atMost };
}

const nameFor = (name: string) => name.replace(/[^\w-]/g, "-");

/** Rewrites the text in every `{ [key]: text }` inside a value. */
function withEach(key: string, rewrite: (text: string) => string, value: Json): Json {
  if (isJsonList(value)) return value.map((item) => withEach(key, rewrite, item));
  if (!isJsonObject(value) || "equals" in value) return value;
  const text = own(value, key);
  if (typeof text === "string" && Object.keys(value).length === 1) return { [key]: rewrite(text) };
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, withEach(key, rewrite, inner)]));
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
