import { hostname } from "node:os";
import { EndstateError, messageOf } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { plural } from "../../base/words.ts";
import { isModelName } from "../../model/connect.ts";
import { onPause, throttleFor } from "../../model/throttle.ts";
import { printable } from "../../report/text.ts";
import { localRunner } from "../../run/capacity.ts";
import { Shift, type ShiftEnd, SUPERSEDED } from "../../run/queue/consumer.ts";
import { type Link, openLink } from "../../run/queue/link.ts";
import { CHANNELS, type Offer, toEveryone } from "../../run/queue/protocol.ts";
import { adoptSetup, type OwnOptions } from "../../run/queue/shared-spec.ts";
import { withTrials } from "../../run/trials.ts";
import { differenceBetween, manifestFor } from "../../run/write.ts";
import { withSuite } from "../../suites/load.ts";
import type { Io } from "../io.ts";

export interface WorkerOptions extends OwnOptions {
  readonly queue: string;
  readonly concurrency?: number;
  readonly once?: boolean;
}

const NAME = `${hostname()}:${process.pid}`;
const LONGEST_PAUSE_MS = 3_600_000;
const ENDINGS: Readonly<Record<ShiftEnd, string>> = {
  ended: "The run has ended",
  gone: "The run is gone",
  stopped: "Left the run",
};

/** Serves one run after another, until it is interrupted. */
export async function worker(options: WorkerOptions, io: Io): Promise<number> {
  if (options.baseUrl !== undefined && ![options.agent, options.user, options.judge].some((n) => n && isModelName(n))) {
    throw new EndstateError("bad_option", "A worker's --base-url needs the model that is served there.", {
      hint: "Add the run's --agent, so that no other provider's key can be sent to that address.",
    });
  }
  // A mistake in the suite should show now, and not when a run comes.
  await withSuite({ source: options.source }, async () => {});
  const interrupted = io.catchInterrupt();
  const note = (line: string) => io.note(printable(line));

  const link = await openLink(options.queue, note);
  const stopSharing = onPause((endpoint, ms) => void link.publish(CHANNELS.everyone, { kind: "pause", endpoint, ms }));
  try {
    const offers = await watchOffers(link, interrupted);
    do {
      note(`Worker ${NAME} is waiting for a run on ${link.address}.`);
      const next = await offers.next();
      if (!next) break;
      try {
        note(await serve(link, next, options, note));
      } catch (error) {
        if (options.once || !(error instanceof EndstateError)) throw error;
        offers.shun(next.offer);
        note(`error: ${error.message}`);
        note(`  fix: ${error.hint}`);
      }
    } while (!options.once && !interrupted.aborted);
    return 0;
  } finally {
    stopSharing();
    link.close();
  }
}

interface Engagement {
  readonly offer: Offer;
  /** Aborted by an interrupt, or when the run turns out to have been killed and resumed. */
  readonly signal: AbortSignal;
}

/** Also passes on the pauses that providers ask of other workers. */
async function watchOffers(link: Link, interrupted: AbortSignal) {
  const shunned = new Set<string>();
  let current: { offer: Offer; leave: AbortController } | undefined;
  let onOffer: ((engagement?: Engagement) => void) | undefined;
  interrupted.addEventListener("abort", () => {
    current?.leave.abort();
    onOffer?.();
  });
  await link.listen(CHANNELS.everyone, toEveryone, (message) => {
    if (message.kind === "pause") throttleFor(message.endpoint).pause(Math.min(message.ms, LONGEST_PAUSE_MS));
    if (message.kind !== "offer" || shunned.has(message.run)) return;
    if (onOffer) {
      current = { offer: message, leave: new AbortController() };
      onOffer({ offer: message, signal: current.leave.signal });
      onOffer = undefined;
    } else if (current?.offer.folder === message.folder && current.offer.run !== message.run) {
      current.leave.abort(SUPERSEDED);
    }
  });
  return {
    shun: ({ run }: Offer) => void shunned.add(run),
    next: () =>
      new Promise<Engagement | undefined>((resolve) => {
        if (interrupted.aborted) return resolve(undefined);
        onOffer = resolve;
        void link.publish(CHANNELS.everyone, { kind: "idle" });
      }),
  };
}

/** Gives a line about how it went. */
async function serve(link: Link, { offer, signal }: Engagement, own: WorkerOptions, note: (line: string) => void) {
  let joined = false;
  try {
    if (offer.version !== VERSION) {
      throw new EndstateError("conflict", `The run has endstate ${offer.version}, and the worker has ${VERSION}.`, {
        hint: "Install the same version on both machines.",
      });
    }
    const { options, manifest } = adoptSetup(offer.setup, own);
    const { end, trials } = await withSuite(options, (suite) =>
      withTrials(suite, options, ({ plan, execute }) => {
        const difference = differenceBetween(manifest, manifestFor({ ...plan, k: manifest.k }));
        if (difference) {
          throw new EndstateError("conflict", `The run would not be the same on this worker: ${difference}.`, {
            hint: "Start the worker on the same suite as the run, and with the run's --agent and --base-url if it has one.",
          });
        }
        joined = true;
        note(`Joined a run of ${plan.agent.name} on ${plural(plan.suite.record.tasks.length, "task")}.`);
        const runner = localRunner(execute, isModelName(options.agent), own.concurrency);
        return Shift.work(link, { offer, name: NAME, runner, signal });
      }),
    );
    return `${ENDINGS[end]}, after ${plural(trials, "trial")} here.`;
  } catch (error) {
    const reason = error instanceof EndstateError ? `${error.message} ${error.hint}` : messageOf(error);
    if (!joined) await link.publish(CHANNELS.run(offer.run), { kind: "refusal", name: NAME, reason });
    throw error;
  }
}
