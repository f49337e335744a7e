import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { EndstateError, messageOf } from "../base/errors.ts";
import { readLines } from "../base/files/lines.ts";
import { readText } from "../base/files/text.ts";
import { isRecord } from "../base/json.ts";
import { parseStored, storedJson } from "../base/secrets.ts";
import { suggest } from "../base/words.ts";
import {
  type TranscriptRecord,
  type TrialId,
  trialKey,
  type UsageRecord,
  type VerdictRecord,
} from "../episode/records.ts";
import { finderOf } from "../task/task-ids.ts";
import type { FileDigests } from "./fingerprint.ts";
import { FILES, type Manifest, RUN_FORMAT, type SuiteRecord, type TaskRecord } from "./format.ts";
import { Format1Verdicts } from "./format-1.ts";
import { unpack } from "./packed.ts";
import { TrialTable } from "./trial-table.ts";

/** To search a line for more tasks' ids than this costs more than to parse it. */
const MOST_SEARCHED = 10;

/** A run folder, opened for reading. Its lines are streamed, and never all held in memory. */
export interface Run {
  readonly folder: string;
  readonly manifest: Manifest;
  readonly suite: SuiteRecord;
  /** For each trial, the line that counts. */
  verdicts(): AsyncIterable<VerdictRecord>;
  /** Every line in the order written, superseded ones too. */
  verdictHistory(): AsyncIterable<VerdictRecord>;
  /** Every model call, those of abandoned attempts too. */
  usage(): AsyncIterable<UsageRecord>;
  /** The transcripts that the counting verdicts are about. */
  transcripts(): AsyncIterable<TranscriptRecord>;
  transcriptsOf(ids: readonly TrialId[]): Promise<TranscriptRecord[]>;
}

/** With `pastK`, it also gives the trials that a resume with a lower k has set aside. */
export async function readRun(folder: string, { pastK = false } = {}): Promise<Run> {
  const manifest = readManifest(folder);
  const suite = readJson(join(folder, FILES.suite));
  if (!isRecord(suite) || !Array.isArray(suite.tasks) || !Array.isArray(suite.worlds)) {
    throw damaged(join(folder, FILES.suite), "it does not list the run's tasks");
  }

  const lines = <Line>(name: string, required: string, wanted?: (text: string) => boolean) =>
    recordsIn<Line>(join(folder, name), required, wanted);
  const lastLine = new TrialTable();
  const attempts = new TrialTable();
  const older = new Format1Verdicts(manifest, suite as unknown as SuiteRecord);
  for await (const { record, number } of lines<VerdictRecord>(FILES.verdicts, "status")) {
    older.learn(record, number);
    // A resume may lower k. The trials past it stay in the files, and count again when k is raised.
    if (record.trial > manifest.k && !pastK) continue;
    lastLine.set(record, number);
    attempts.set(record, record.attempt);
  }

  async function* transcripts(wanted?: (text: string) => boolean) {
    const seen = new TrialTable();
    for await (const { record } of lines<TranscriptRecord>(FILES.transcripts, "entries", wanted)) {
      if (attempts.get(record) !== record.attempt || seen.get(record)) continue;
      seen.set(record, 1);
      yield record;
    }
  }

  return {
    folder,
    manifest,
    suite: suite as unknown as SuiteRecord,
    async *verdicts() {
      for await (const { record, number } of lines<VerdictRecord>(FILES.verdicts, "status")) {
        if (lastLine.get(record) === number) yield older.upgraded(record, number);
      }
    },
    async *verdictHistory() {
      for await (const { record, number } of lines<VerdictRecord>(FILES.verdicts, "status"))
        yield older.upgraded(record, number);
    },
    async *usage() {
      for await (const { record } of lines<UsageRecord>(FILES.usage, "role")) yield record;
    },
    transcripts: () => transcripts(),
    async transcriptsOf(ids) {
      const keys = new Set(ids.map(trialKey));
      const quoted = [...new Set(ids.map(({ task }) => storedJson(task)))];
      const found: TranscriptRecord[] = [];
      if (keys.size === 0) return found;
      // Most lines are about other tasks, and need not be parsed.
      const mayBeWanted = (text: string) => quoted.length > MOST_SEARCHED || quoted.some((task) => text.includes(task));
      for await (const record of transcripts(mayBeWanted)) {
        if (keys.has(trialKey(record)) && found.push(record) === keys.size) break;
      }
      return found;
    },
  };
}

/** The run's task with this id, or whose id ends with it after a colon. */
export function taskIn({ folder, suite: { tasks } }: Run, name: string): TaskRecord {
  const task = finderOf(tasks)(name);
  if (task) return task;
  const ids = tasks.map(({ id }) => id);
  throw new EndstateError("not_found", `${folder} has no task "${name}".`, { hint: suggest(name, ids) });
}

export function readManifest(folder: string): Manifest {
  const file = join(folder, FILES.manifest);
  if (!existsSync(file)) {
    const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
    const why = isFolder ? `it has no ${FILES.manifest}` : isFolder === false ? "it is a file" : "it does not exist";
    throw new EndstateError("bad_run_folder", `${folder} is not a run folder: ${why}.`, {
      hint: "Name the folder that `endstate run` or `endstate import` wrote, the one given as --out.",
    });
  }
  const manifest = readJson(file);
  if (!isRecord(manifest) || typeof manifest.format !== "number") throw damaged(file, "it has no format version");
  if (manifest.format > RUN_FORMAT) {
    const message = `${folder} has run format ${manifest.format}, and this endstate reads formats up to ${RUN_FORMAT}.`;
    throw new EndstateError("bad_run_folder", message, { hint: "Upgrade endstate to open it." });
  }
  const named = (part: unknown) => isRecord(part) && typeof part.name === "string";
  const [lacking] =
    Object.entries({
      k: Number.isInteger(manifest.k) && Number(manifest.k) >= 1,
      suite: named(manifest.suite),
      agent: named(manifest.agent),
      user: named(manifest.user),
      options: isRecord(manifest.options),
      conditions: Array.isArray(manifest.conditions),
    }).find(([, whole]) => !whole) ?? [];
  if (lacking) throw damaged(file, `"${lacking}" is missing or wrong`);
  return manifest as unknown as Manifest;
}

/** Release 0.1.0 stored none. */
export function readSources(folder: string): FileDigests | undefined {
  const file = join(folder, FILES.sources);
  if (!existsSync(file)) return undefined;
  const digests = readJson(file);
  if (!isRecord(digests)) throw damaged(file, "it does not list files");
  return digests as FileDigests;
}

function readJson(file: string): unknown {
  if (!existsSync(file)) throw damaged(file, "it is missing");
  const text = readText(file);
  try {
    return parseStored(unpack(text));
  } catch (error) {
    throw damaged(file, messageOf(error));
  }
}

/** The records of an append-only file. A half-written last line, which a kill can leave, is passed over. */
export async function* recordsIn<Line>(
  file: string,
  required: string,
  wanted?: (text: string) => boolean,
): AsyncGenerator<{ record: Line; number: number }> {
  if (!existsSync(file)) return;
  for await (const { text, number, complete } of readLines(file)) {
    if (wanted && !wanted(text)) continue;
    let record: unknown;
    try {
      record = parseStored(unpack(text));
    } catch {
      if (!complete) return;
    }
    if (
      !isRecord(record) ||
      typeof record.task !== "string" ||
      !Number.isInteger(record.trial) ||
      !(required in record) ||
      (required === "status" && !isVerdict(record))
    ) {
      const hint = "Restore the file from a copy, or delete that line and run again with --resume.";
      throw new EndstateError("bad_run_folder", `${file}:${number}: this line is damaged.`, { hint });
    }
    yield { record: record as Line, number };
  }
}

function isVerdict({ status, findings, facts }: Record<string, unknown>): boolean {
  return (status === "pass" || status === "fail" || status === "error") && Array.isArray(findings) && isRecord(facts);
}

function damaged(file: string, why: string): EndstateError {
  return new EndstateError("bad_run_folder", `${file} is damaged: ${why}.`, {
    hint: "Restore it from a copy, or run again into a new folder.",
  });
}
