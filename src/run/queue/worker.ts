import { hostname } from "node:os";
import { EndstateError, messageWithHint } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { plural } from "../../base/words.ts";
import { isModelName } from "../../model/connect.ts";
import { onPause, throttleFor } from "../../model/throttle.ts";
import { localRunner } from "../capacity.ts";
import { Fingerprint } from "../fingerprint.ts";
import { differenceBetween, manifestFor } from "../plan.ts";
import type { TrialSpec } from "../spec.ts";
import type { ReadyTrials } from "../trials.ts";
import { type ConsumerEnd, JobConsumer, SUPERSEDED } from "./consumer.ts";
import { type Link, openLink } from "./link.ts";
import { CHANNELS, type Offer, toEveryone } from "./protocol.ts";
import { adoptSetup, type OwnOptions } from "./shared-spec.ts";

export interface WorkerOptions extends OwnOptions {
  readonly queue: string;
  readonly concurrency?: number;
  readonly once?: boolean;
}

const NAME = `${hostname()}:${process.pid}`;
const LONGEST_PAUSE_MS = 3_600_000;
const ENDINGS: Readonly<Record<ConsumerEnd, string>> = {
  ended: "The run has ended",
  gone: "The run is gone",
  stopped: "Left the run",
};

export interface WorkerContext {
  readonly signal: AbortSignal;
  note(line: string): void;
  /** Loads the spec's suite, and sets up its trials. */
  withTrials<Result>(spec: TrialSpec, use: (trials: ReadyTrials) => Promise<Result>): Promise<Result>;
}

/** Serves one run after another, until it is interrupted. */
export async function serveRuns(options: WorkerOptions, context: WorkerContext): Promise<void> {
  const { signal: interrupted, note } = context;
  const link = await openLink(options.queue, note);
  const stopSharing = onPause((endpoint, ms) => void link.publish(CHANNELS.everyone, { kind: "pause", endpoint, ms }));
  try {
    const offers = await watchOffers(link, interrupted);
    do {
      note(`Worker ${NAME} is waiting for a run on ${link.address}.`);
      const next = await offers.next();
      if (!next) break;
      try {
        note(await serve(link, next, options, context));
      } catch (error) {
        if (options.once || !(error instanceof EndstateError)) throw error;
        offers.refuse(next.offer);
        note(`error: ${error.message}`);
        note(`  fix: ${error.hint}`);
      }
    } while (!options.once && !interrupted.aborted);
  } finally {
    stopSharing();
    link.close();
  }
}

interface OfferedRun {
  readonly offer: Offer;
  /** Aborted by an interrupt, or when the run turns out to have been killed and resumed. */
  readonly signal: AbortSignal;
}

/** Also passes on the pauses that providers ask of other workers. */
async function watchOffers(link: Link, interrupted: AbortSignal) {
  const refused = new Set<string>();
  let current: { offer: Offer; leave: AbortController } | undefined;
  let onOffer: ((offered?: OfferedRun) => void) | undefined;
  interrupted.addEventListener("abort", () => {
    current?.leave.abort();
    onOffer?.();
  });
  await link.listen(CHANNELS.everyone, toEveryone, (message) => {
    if (message.kind === "pause") throttleFor(message.endpoint).pause(Math.min(message.ms, LONGEST_PAUSE_MS));
    if (message.kind !== "offer" || refused.has(message.run)) return;
    if (onOffer) {
      current = { offer: message, leave: new AbortController() };
      onOffer({ offer: message, signal: current.leave.signal });
      onOffer = undefined;
    } else if (current?.offer.folder === message.folder && current.offer.run !== message.run) {
      current.leave.abort(SUPERSEDED);
    }
  });
  return {
    refuse: ({ run }: Offer) => void refused.add(run),
    next: () =>
      new Promise<OfferedRun | undefined>((resolve) => {
        if (interrupted.aborted) return resolve(undefined);
        onOffer = resolve;
        void link.publish(CHANNELS.everyone, { kind: "idle" });
      }),
  };
}

/** Gives a line about how it went. */
async function serve(
  link: Link,
  { offer, signal }: OfferedRun,
  own: WorkerOptions,
  { note, withTrials }: WorkerContext,
) {
  let joined = false;
  try {
    if (offer.version !== VERSION) {
      throw new EndstateError("conflict", `The run has endstate ${offer.version}, and the worker has ${VERSION}.`, {
        hint: "Install the same version on both machines.",
      });
    }
    const { spec, manifest, sources } = adoptSetup(offer.setup, own);
    const { end, trials } = await withTrials(spec, ({ plan, paths, execute }) => {
      const ours = Object.entries(new Fingerprint(paths, []).sharedDigests);
      const [file] = ours.find(([name, digest]) => Object.hasOwn(sources, name) && sources[name] !== digest) ?? [];
      const difference =
        differenceBetween(manifest, manifestFor({ ...plan, k: manifest.k })) ?? (file && `its ${file} differs`);
      if (difference) {
        throw new EndstateError("conflict", `The run would not be the same on this worker: ${difference}.`, {
          hint: "Start the worker on the same suite as the run, and with the run's --agent and --base-url if it has one.",
        });
      }
      joined = true;
      note(`Joined a run of ${plan.agent.name} on ${plural(plan.suite.record.tasks.length, "task")}.`);
      const runner = localRunner(execute, isModelName(spec.agent), own.concurrency);
      return JobConsumer.work(link, { offer, name: NAME, runner, signal });
    });
    return `${ENDINGS[end]}, after ${plural(trials, "trial")} here.`;
  } catch (error) {
    const reason = messageWithHint(error);
    if (!joined) await link.publish(CHANNELS.run(offer.run), { kind: "refusal", name: NAME, reason });
    throw error;
  }
}
