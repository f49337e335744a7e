import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { EndstateError } from "../base/errors.ts";
import { cannotWrite } from "./append-file.ts";
import type { Fingerprint } from "./fingerprint.ts";
import { FILES, type Manifest } from "./format.ts";
import { differenceBetween, manifestFor, type RunPlan } from "./plan.ts";
import { readManifest, readSources } from "./read.ts";
import { RunWriter, writeJson } from "./write.ts";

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
