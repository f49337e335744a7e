import { oneAtATime } from "../base/semaphore.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import type { AgentUrl } from "./agent-urls.ts";
import { ServedEpisode } from "./episode.ts";
import { unguessable } from "./guard.ts";
import type { Service } from "./service.ts";
import type { Slot } from "./slots.ts";

/** A harness's hold on the server: one episode at a time. Its id is the harness's credential, never the agent's. */
export class Session {
  readonly id = unguessable();
  readonly slot: Slot;
  episode: ServedEpisode | undefined;
  /** What the agent of the current episode is given. */
  mcpUrl: string | undefined;

  readonly #service: Service;
  readonly #inOrder = oneAtATime();
  #agentUrl: AgentUrl | undefined;
  #ended = false;

  /** Throws NoFreeSlot. `onEnd` is called when the session is closed or has been idle for too long. */
  constructor(service: Service, onEnd: () => void) {
    this.#service = service;
    this.slot = service.slots.take(async () => {
      this.#ended = true;
      onEnd();
      // The second waits for an episode that was still starting.
      await this.drop();
      await this.#inOrder(() => this.drop());
    });
  }

  /** Does one request of the harness's, after those before it. */
  handle<Result>(request: () => Promise<Result>): Promise<Result> {
    return this.slot.during(() => this.#inOrder(request));
  }

  /** Starts a new episode, with a new URL for its agent. `origin` is how the harness reached this server. */
  async begin(prepared: PreparedTask, origin: string): Promise<ServedEpisode> {
    await this.drop();
    if (this.#ended) throw new Error("The session was closed.");
    const episode = await ServedEpisode.start(prepared, this.#service);
    const { tools } = episode;
    this.episode = episode;
    this.#agentUrl = this.#service.agentUrls.publish({
      ...tools,
      call: (tool, args) => this.slot.during(() => tools.call(tool, args)),
    });
    this.mcpUrl = origin + this.#agentUrl.path;
    return episode;
  }

  async drop(): Promise<void> {
    const { episode } = this;
    this.#agentUrl?.withdraw();
    this.episode = undefined;
    this.mcpUrl = undefined;
    await episode?.close();
  }
}
