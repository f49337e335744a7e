import type { Service } from "../service.ts";
import { Environment } from "./environment.ts";

export interface Held {
  readonly environment: Environment;
  /** Closes the socket that is on the session, if one is. */
  hangUp?: () => void;
  /** The session ends when its socket leaves. */
  endsWithSocket: boolean;
}

/** The OpenEnv sessions of one server, by id. */
export class Registry {
  readonly service: Service;
  readonly #held = new Map<string, Held>();

  constructor(service: Service) {
    this.service = service;
  }

  /** Throws NoFreeSlot. */
  create(origin: string): Held {
    const environment: Environment = new Environment(this.service, origin, () => {
      this.#held.delete(environment.session.id);
      held.hangUp?.();
    });
    const held: Held = { environment, endsWithSocket: false };
    this.#held.set(environment.session.id, held);
    return held;
  }

  find(id: string): Held | undefined {
    return this.#held.get(id);
  }
}
