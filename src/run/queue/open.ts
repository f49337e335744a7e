import { hostname } from "node:os";
import { resolve } from "node:path";
import { digest } from "../../state/digest.ts";
import type { Runner } from "../capacity.ts";
import type { FileDigests } from "../fingerprint.ts";
import type { Run } from "../read.ts";
import type { RunSpec } from "../spec.ts";
import { type Dispatch, Dispatcher } from "./dispatcher.ts";
import { openLink } from "./link.ts";
import { shareSetup, workerArguments } from "./shared-spec.ts";

/** A run's way to its workers. */
export interface RunQueue {
  /** The caller must be the writer of `run`'s folder. */
  dispatch<Result>(
    run: Run,
    sources: FileDigests,
    recordLateUsage: Dispatch["recordLateUsage"],
    use: (runner: Runner) => Promise<Result>,
  ): Promise<Result>;
  close(): void;
}

export async function openQueue(address: string, spec: RunSpec, note: (line: string) => void): Promise<RunQueue> {
  const link = await openLink(address, note);
  return {
    close: link.close,
    dispatch({ folder, manifest }, sources, recordLateUsage, use) {
      note(
        `Waiting for workers. On each machine, run: endstate worker ${workerArguments(spec)} --queue ${link.address}`,
      );
      const dispatch = {
        folder: digest([hostname(), resolve(folder), manifest.createdAt]).slice(0, 16),
        setup: shareSetup(spec, manifest, sources),
        concurrency: spec.concurrency,
        recordLateUsage,
        note,
      };
      return Dispatcher.during(link, dispatch, use);
    },
  };
}
