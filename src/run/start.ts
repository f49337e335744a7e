import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { EndstateError } from "../base/errors.ts";
import { canonicalJson } from "../base/json.ts";
import { redact } from "../base/secrets.ts";
import { VERSION } from "../base/version.ts";
import { showValue } from "../base/words.ts";
import { cannotWrite } from "./append-file.ts";
import type { DescribedSuite } from "./describe.ts";
import type { Fingerprint } from "./fingerprint.ts";
import { FILES, type Manifest, RUN_FORMAT, type RunSettings } from "./format.ts";
import { readManifest, readSources } from "./read.ts";

import { RunWriter, writeJson } from "./write.ts";

export interface RunPlan
  extends RunSettings,
    Pick<Manifest, "k" | "conditions" | "failFast" | "checksOff" | "words" | "notices"> {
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

interface StartOptions {
  readonly resume?: boolean;
  readonly allowChanges?: boolean;
  readonly fingerprint?: Fingerprint;
}

/** Starts a run in `folder`. With `resume`, carries on the one that is there, if there is one. */
export function startRun(
  folder: string,
  plan: RunPlan,
  { resume, allowChanges, fingerprint }: StartOptions = {},
): RunWriter {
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
    // With no result yet, there is nothing that another version's could be mixed with.
    const changed = holdsResults ? changedFiles(folder, earlier, manifest, fingerprint) : [];
    const difference = differenceBetween(earlier, manifest, { butCode: true });
    const files = `${changed.slice(0, 5).join(", ")}${changed.length > 5 ? ` and ${changed.length - 5} more` : ""}`;
    const edits = changed.length > 0 ? `${files} ${changed.length > 1 ? "have" : "has"} changed` : undefined;
    if (difference || (edits && !allowChanges)) {
      const why = [edits, difference].filter(Boolean).join(", and ");
      throw new EndstateError("conflict", `Cannot resume ${folder}: ${why}.`, {
        hint: difference
          ? "Only -k, --budget and --concurrency may change on a resume. Undo the change, or start a new run with --out."
          : "Start a new run, so that two versions are not scored as one. If the change cannot affect a trial, add --allow-changes.",
      });
    }
    const marked = [...new Set([...(earlier.changedFiles ?? []), ...changed])];
    const { k, failFast, checksOff, agent } = manifest;
    writeJson(join(folder, FILES.manifest), {
      ...earlier,
      k,
      failFast,
      stoppedEarly: undefined,
      checksOff,
      agent,
      ...(marked.length > 0 && { changedFiles: marked }),
    });
  });
}

function changedFiles(folder: string, earlier: Manifest, now: Manifest, fingerprint?: Fingerprint): string[] {
  const digests = readSources(folder);
  if (digests && fingerprint) {
    const changed = fingerprint.changedSince(digests);
    fingerprint.dropKnownData(digests);
    return changed;
  }
  const isSame = earlier.agent.name !== now.agent.name || earlier.agent.settings?.code === now.agent.settings?.code;
  return isSame ? [] : [now.agent.name];
}

/** The first thing that could make the two runs' verdicts differ, in words. `butCode` leaves out the agent's file. */
export function differenceBetween(earlier: Manifest, now: Manifest, { butCode = false } = {}): string | undefined {
  const stored = (value: unknown) => redact(canonicalJson(value ?? null));
  for (const role of ["agent", "user", "judge"] as const) {
    const [was, is] = [earlier[role], now[role]];
    if (stored(was?.name) !== stored(is?.name))
      return `its ${role} was ${was?.name ?? "none"}, and now is ${is?.name ?? "none"}`;
    const names = Object.keys({ ...was?.settings, ...is?.settings }).filter((name) => !butCode || name !== "code");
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
