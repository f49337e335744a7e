import { existsSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EndstateError } from "../base/errors.ts";
import { canonicalJson } from "../base/json.ts";
import { redact } from "../base/secrets.ts";
import { VERSION } from "../base/version.ts";
import { showValue } from "../base/words.ts";
import type { TranscriptRecord, UsageRecord, VerdictRecord } from "../episode/records.ts";
import { AppendFile, cannotWrite } from "./append-file.ts";
import type { DescribedSuite } from "./describe.ts";
import { FILES, type Manifest, RUN_FORMAT, type RunSettings } from "./format.ts";
import { lockFolder } from "./lock.ts";
import { readManifest } from "./read.ts";

/** A run folder, open for adding to. Only one can be open on a folder at a time. */
export class RunWriter {
  readonly folder: string;
  readonly #unlock: () => void;
  readonly #transcripts: AppendFile;
  readonly #verdicts: AppendFile;
  readonly #usage: AppendFile;

  /** `prepare` runs once the folder is ours, before any line is added. */
  constructor(folder: string, prepare: () => void = () => readManifest(folder)) {
    this.folder = folder;
    this.#unlock = lockFolder(folder);
    try {
      prepare();
      this.#transcripts = new AppendFile(join(folder, FILES.transcripts));
      this.#verdicts = new AppendFile(join(folder, FILES.verdicts));
      this.#usage = new AppendFile(join(folder, FILES.usage));
    } catch (error) {
      this.#unlock();
      throw error;
    }
  }

  /** Write it before its verdict: a verdict must never be without its transcript. */
  addTranscript(record: TranscriptRecord): void {
    this.#transcripts.append(record);
  }

  addVerdict(record: VerdictRecord): void {
    this.#verdicts.append(record);
  }

  addUsage(record: UsageRecord): void {
    this.#usage.append(record);
  }

  close(): void {
    try {
      for (const file of [this.#transcripts, this.#verdicts, this.#usage]) file.close();
    } finally {
      this.#unlock();
    }
  }
}

export interface RunPlan extends RunSettings, Pick<Manifest, "k" | "conditions" | "failFast" | "checksOff"> {
  readonly source: string;
  readonly name: string;
  readonly suite: DescribedSuite;
  readonly draw?: Manifest["suite"]["draw"];
}

export function manifestFor({ source, name, suite, draw, ...settings }: RunPlan): Manifest {
  return {
    format: RUN_FORMAT,
    versions: { endstate: VERSION, node: process.versions.node },
    createdAt: new Date().toISOString(),
    suite: { source, name, digest: suite.digest, ...(draw && { draw }) },
    ...settings,
  };
}

/** Starts a run in `folder`. With `resume`, carries on the one that is there, if there is one. */
export function startRun(folder: string, plan: RunPlan, { resume = false } = {}): RunWriter {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (cause) {
    throw cannotWrite(folder, cause);
  }
  return new RunWriter(folder, () => {
    const manifest = manifestFor(plan);
    const holdsResults = (statSync(join(folder, FILES.verdicts), { throwIfNoEntry: false })?.size ?? 0) > 0;
    if (!holdsResults && !existsSync(join(folder, FILES.manifest))) {
      // The manifest goes last, so a folder that has one is whole.
      writeJson(join(folder, FILES.suite), plan.suite.record, 0);
      return writeJson(join(folder, FILES.manifest), manifest);
    }
    if (!resume) {
      throw new EndstateError("conflict", `${folder} already holds a run.`, {
        hint: "Choose another folder with --out, or add --resume to `endstate run` to carry that run on.",
      });
    }
    const earlier = readManifest(folder);
    const difference = differenceBetween(earlier, manifest);
    if (difference) {
      throw new EndstateError("conflict", `Cannot resume ${folder}: ${difference}.`, {
        hint: "Only -k, --budget and --concurrency may change on a resume. Undo the change, or start a new run with --out.",
      });
    }
    const { k, failFast, checksOff } = manifest;
    writeJson(join(folder, FILES.manifest), { ...earlier, k, failFast, checksOff });
  });
}

/** The first thing that could make the two runs' verdicts differ, in words. */
export function differenceBetween(earlier: Manifest, now: Manifest): string | undefined {
  const stored = (value: unknown) => redact(canonicalJson(value ?? null));
  for (const role of ["agent", "user", "judge"] as const) {
    const [was, is] = [earlier[role], now[role]];
    if (stored(was?.name) !== stored(is?.name))
      return `its ${role} was ${was?.name ?? "none"}, and now is ${is?.name ?? "none"}`;
    const names = Object.keys({ ...was?.settings, ...is?.settings });
    const setting = names.find((name) => stored(was?.settings?.[name]) !== stored(is?.settings?.[name]));
    if (setting) {
      const [before, after] = [was, is].map((actor) => showValue(actor?.settings?.[setting]));
      return `its ${role}'s ${setting} was ${before}, and now is ${after}`;
    }
  }
  for (const name of ["seed", "limits", "options", "conditions"] as const) {
    if (stored(earlier[name]) === stored(now[name])) continue;
    return `its ${name} changed from ${showValue(earlier[name])} to ${showValue(now[name])}`;
  }
  return earlier.suite.digest === now.suite.digest
    ? undefined
    : "its tasks or their worlds have changed, or other tasks are chosen";
}

/** Replaces a file whole or not at all. */
export function writeJson(path: string, value: unknown, indent = 2): void {
  try {
    writeFileSync(`${path}.new`, `${redact(JSON.stringify(value, null, indent))}\n`, { flush: true });
    renameSync(`${path}.new`, path);
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}
