import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../base/files/text.ts";
import { redact, storedFigures, storedJson, weakPasswords } from "../base/secrets.ts";
import { BASELINE, type TranscriptRecord, type UsageRecord, type VerdictRecord } from "../episode/records.ts";
import { digest } from "../state/digest.ts";
import { AppendFile, cannotWrite } from "./append-file.ts";
import { FILES, RUN_FORMAT } from "./format.ts";
import { lockFolder } from "./lock.ts";
import { pack, unpack } from "./packed.ts";
import { readManifest } from "./read.ts";

/** A run folder, open for adding to. Only one can be open on a folder at a time. */
export class RunWriter {
  readonly folder: string;
  readonly #unlock: () => void;
  readonly #transcripts: AppendFile;
  readonly #verdicts: AppendFile;
  readonly #usage: AppendFile;
  readonly #models = new Set<string>();
  #isHiding = false;

  /** `prepare` runs once the folder is ours, before any line is added. */
  constructor(folder: string, prepare: () => void = () => readManifest(folder)) {
    this.folder = folder;
    this.#unlock = lockFolder(folder);
    try {
      prepare();
      this.#transcripts = new AppendFile(join(folder, FILES.transcripts));
      this.#verdicts = new AppendFile(join(folder, FILES.verdicts));
      this.#usage = new AppendFile(join(folder, FILES.usage));
      upgrade(folder);
    } catch (error) {
      this.#unlock();
      throw error;
    }
  }

  /** Write it before its verdict: a verdict must never be without its transcript. */
  addTranscript(record: TranscriptRecord): void {
    this.#transcripts.append(this.#lineOf({ ...record, reason: record.reason && redact(record.reason) }));
  }

  addVerdict(record: VerdictRecord, log?: string): void {
    const kept = log === undefined ? record : { ...record, log: this.#addLog(record, log) };
    this.#verdicts.append(this.#lineOf({ ...kept, error: record.error && redact(record.error) }));
  }

  #lineOf(record: object): string {
    const json = storedJson(record, 0, weakPasswords());
    return this.#isHiding ? pack(json) : json;
  }

  #addLog({ task, condition, trial }: VerdictRecord, text: string): string {
    const name = task.replace(/[^a-z0-9_-]+/g, "_").slice(0, 80);
    const parts = [name, name === task ? [] : digest(task).slice(0, 6), condition === BASELINE ? [] : condition, trial];
    const path = `logs/${parts.flat().join(".")}.log`;
    try {
      mkdirSync(join(this.folder, "logs"), { recursive: true });
      writeFileSync(join(this.folder, path), redact(text));
    } catch (cause) {
      throw cannotWrite(join(this.folder, path), cause);
    }
    return path;
  }

  addUsage(record: UsageRecord): void {
    const hasNewText = record.warnings !== undefined || !this.#models.has(record.model);
    this.#models.add(record.model);
    this.#usage.append(hasNewText ? storedJson(record) : storedFigures(record));
  }

  /** Keeps the answers packed for as long as `work` takes. */
  async hidingAnswers<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.#recodeAll(pack);
    this.#isHiding = true;
    try {
      return await work();
    } finally {
      // On a full disk they stay packed, and open all the same.
      await this.#recodeAll(unpack).catch(() => {});
    }
  }

  async #recodeAll(recode: (json: string) => string): Promise<void> {
    for (const name of readdirSync(this.folder)) {
      if (name !== FILES.suite && !/^before-regrade-\d+\.json$/.test(name)) continue;
      const path = join(this.folder, name);
      replaceFile(path, recode(readText(path).trim()));
    }
    for (const file of [this.#transcripts, this.#verdicts]) await file.rewrite(recode);
  }

  close(): void {
    try {
      for (const file of [this.#transcripts, this.#verdicts, this.#usage]) file.close();
    } finally {
      this.#unlock();
    }
  }
}

/** An older release must refuse a folder that this one has added to. */
function upgrade(folder: string): void {
  const manifest = readManifest(folder);
  if (manifest.format === RUN_FORMAT) return;
  const format1Verdicts = readFileSync(join(folder, FILES.verdicts)).filter((byte) => byte === 0x0a).length;
  writeJson(join(folder, FILES.manifest), { ...manifest, format: RUN_FORMAT, format1Verdicts });
}

/** Replaces a file whole or not at all. */
export function writeJson(path: string, value: unknown, indent = 2): void {
  replaceFile(path, storedJson(value, indent));
}

function replaceFile(path: string, json: string): void {
  try {
    writeFileSync(`${path}.new`, `${json}\n`, { flush: true });
    renameSync(`${path}.new`, path);
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}
