import type { Service } from "../service.ts";
import { Environment } from "./environment.ts";

export interface Registered {
  readonly environment: Environment;
  /** Closes the socket that is on the session, if one is. */
  closeSocket?: () => void;
  /** The session ends when its socket leaves. */
  endsWithSocket: boolean;
}

/** The OpenEnv sessions of one server, by id. */
export class Registry {
  readonly service: Service;
  readonly #byId = new Map<string, Registered>();

  constructor(service: Service) {
    this.service = service;
  }

  /** Throws NoFreeSlot. */
  create(origin: string): Registered {
    const environment: Environment = new Environment(this.service, origin, () => {
      this.#byId.delete(environment.session.id);
      entry.closeSocket?.();
    });
    const entry: Registered = { environment, endsWithSocket: false };
    this.#byId.set(environment.session.id, entry);
    return entry;
  }

  find(id: string): Registered | undefined {
    return this.#byId.get(id);
  }
}
