import { hostname } from "node:os";
import { resolve } from "node:path";
import type { Io } from "../../cli/io.ts";
import { eraseProgress } from "../../report/progress.ts";
import { printable } from "../../report/text.ts";
import { digest } from "../../state/digest.ts";
import type { Runner } from "../capacity.ts";
import type { Run } from "../read.ts";
import type { TrialOptions } from "../trials.ts";
import { type Dispatch, Dispatcher } from "./dispatcher.ts";
import { openLink } from "./link.ts";
import { shareSetup, workerArguments } from "./shared-spec.ts";

/** A run's way to its workers. */
export interface RunQueue {
  /** The caller must be the writer of `run`'s folder. */
  dispatch<Result>(
    run: Run,
    recordLateUsage: Dispatch["recordLateUsage"],
    use: (runner: Runner) => Promise<Result>,
  ): Promise<Result>;
  close(): void;
}

export async function openQueue(
  address: string,
  options: TrialOptions & { readonly concurrency?: number },
  io: Io,
): Promise<RunQueue> {
  const note = (line: string) => {
    eraseProgress();
    io.note(printable(line));
  };
  const link = await openLink(address, note);
  return {
    close: link.close,
    dispatch({ folder, manifest }, recordLateUsage, use) {
      note(
        `Waiting for workers. On each machine, run: endstate worker ${workerArguments(options)} --queue ${link.address}`,
      );
      const dispatch = {
        folder: digest([hostname(), resolve(folder), manifest.createdAt]).slice(0, 16),
        setup: shareSetup(options, manifest),
        concurrency: options.concurrency,
        recordLateUsage,
        note,
      };
      return Dispatcher.during(link, dispatch, use);
    },
  };
}
