// No hook can keep an endpoint, or a program in Go or Java, from its usual database. So such an agent takes one trial
// at a time until it is seen on a trial's database, and the run stops at the first sign that it works on another.

import { EndstateError } from "../base/errors.ts";
import { Semaphore } from "../base/semaphore.ts";
import { sleep } from "../base/timers.ts";
import { unlessWritten } from "../db/environment/other-databases.ts";
import type { World } from "../world/world.ts";
import type { Episode, EpisodeResult } from "./episode.ts";

const POLL_MS = 50;

export type Converse = (episode: Episode) => Promise<void>;

/** What one run knows of such an agent. */
export class UnguardedAgent {
  readonly #turns = new Semaphore(1);
  readonly #connectsIn = new Set<World>();
  readonly #mustConnect: boolean;
  #stop: EndstateError | undefined;

  constructor(mustConnect: boolean) {
    this.#mustConnect = mustConnect;
  }

  /** `attempt` runs an episode, whose conversation it holds through `converse`. */
  async watch(attempt: (converse: Converse) => Promise<EpisodeResult>): Promise<EpisodeResult> {
    let turn: { readonly task: string; end(): void } | undefined;
    const converse: Converse = async (episode) => {
      const { agent, sandbox, task } = episode;
      const files = sandbox.databaseUrl === undefined ? undefined : agent?.unguarded?.(sandbox.databaseUrl);
      if (!files) return episode.converse();
      turn = { task: task.id, end: await this.#turns.acquire() };
      if (this.#stop) throw this.#stop;
      episode.scope.signal.throwIfAborted();
      // The grading reports a failure to finish.
      const conversation = unlessWritten(files, () => episode.converse().then(() => episode.finish().catch(() => {})));
      if (await this.#connects(episode, conversation)) {
        turn.end();
        turn = undefined;
      }
      await conversation;
    };
    try {
      const result = await attempt(converse);
      // A trial that passed may have had no need of a database.
      if (turn && result.verdict.status === "fail") this.#stop ??= neverConnected(turn.task);
      return result;
    } catch (error) {
      if (turn && error instanceof EndstateError) this.#stop ??= error;
      throw error;
    } finally {
      turn?.end();
    }
  }

  async #connects({ sandbox, task }: Episode, conversation: Promise<unknown>): Promise<boolean> {
    const ending = conversation.then(
      () => true,
      () => true,
    );
    if (!this.#mustConnect || sandbox.tools.length > 0) return true;
    const hasConnected = async () => (await sandbox.activity?.())?.connected !== false;
    for (let isOver = false; !this.#connectsIn.has(task.world); ) {
      if (await hasConnected().catch(() => false)) this.#connectsIn.add(task.world);
      else if (isOver) return false;
      else isOver = (await Promise.race([ending, sleep(POLL_MS)])) === true;
    }
    return true;
  }
}

function neverConnected(task: string): EndstateError {
  const message = `The agent failed "${task}" and never connected to the trial's database, so it may have written to its usual one.`;
  return new EndstateError("conflict", message, {
    hint: "Check that database, and have the agent take its address from DATABASE_URL or the turn's `databaseUrl`. If it does so already, add --resume --allow-unchecked database.",
  });
}
