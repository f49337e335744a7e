import { Semaphore } from "../../base/semaphore.ts";

/** Keeps a few copies made ahead, so that a trial does not wait for its own. */
export function pooled<Item>(make: () => Promise<Item>, ahead: number): () => Promise<Item> {
  const ready: Promise<Item>[] = [];
  const fill = () => {
    while (ready.length < ahead) {
      const item = make();
      item.catch(() => {});
      ready.push(item);
    }
  };
  fill();
  return () => {
    // One that failed a while ago says nothing about the server now.
    const item = ready.shift()?.catch(make) ?? make();
    fill();
    return item;
  };
}

/** The connections that a server has free for trials. Backends in one process that share a server share these. */
export class ConnectionBudget {
  static readonly #inUse = new Map<string, ConnectionBudget>();

  /** `free` counts only if no other backend is on this server yet. Call `leave` when done with it. */
  static join(server: string, free: number): ConnectionBudget {
    const budget = ConnectionBudget.#inUse.get(server) ?? new ConnectionBudget(server, free);
    ConnectionBudget.#inUse.set(server, budget);
    budget.#backends++;
    return budget;
  }

  readonly total: number;
  readonly #server: string;
  readonly #connections: Semaphore;
  #backends = 0;

  private constructor(server: string, free: number) {
    this.#server = server;
    this.total = free;
    this.#connections = new Semaphore(free);
  }

  /** Waits in line for `count` connections, and returns the function that gives them back. */
  take(count: number): Promise<() => void> {
    return this.#connections.acquire(count);
  }

  leave(): void {
    if (--this.#backends === 0) ConnectionBudget.#inUse.delete(this.#server);
  }
}
