// Where a trial gets its database when nobody has asked to keep one. A new name is best, since a late write from an
// earlier trial then has nowhere to land. But a service may keep a pool for each URL, and dies if that pool is cut.
import type { Unchecked } from "../../state/unchecked.ts";
import { Clone, type Origin } from "./clone.ts";

const LARGE_ONES_LEFT = 4;
const writesLate = (whose: string): Unchecked => ({
  check: "quiet",
  reason: `the agent wrote to ${whose} database after it was graded: give the backend a \`settle\` that waits`,
});

/** What is known of a trial that has been graded. */
export interface Graded {
  /** The mark of the writes that its verdict took in. */
  writes?: string;
  onLateWrite?(unchecked: Unchecked): void;
}

/** A database whose trial is over, as it was then. */
interface Pooled {
  readonly clone: Clone;
  readonly clients: number;
  readonly graded: Graded;
}

export interface SupplyOptions {
  /** Undoing a trial costs less than a clone. */
  readonly isLarge: boolean;
  /** How many connections may be left to earlier trials' databases, before the oldest of those is used again. */
  readonly idleConnections: number;
}

export class Supply {
  /** What holds for every trial from now on, since a late write's own verdict was out of reach, as on a queue's worker. */
  unchecked: readonly Unchecked[] = [];
  readonly #origin: Origin;
  readonly #options: SupplyOptions;
  readonly #pooled: Pooled[] = [];
  readonly #renewed: Promise<Clone | undefined>[] = [];

  constructor(origin: Origin, options: SupplyOptions) {
    this.#origin = origin;
    this.#options = options;
  }

  async take(): Promise<Clone> {
    const oldest = this.#pooled.shift();
    if (oldest && (await this.#reuse(oldest).catch(() => oldest.clone.disconnect()))) return oldest.clone;
    return (await this.#renewed.shift()) ?? new Clone(this.#origin, await this.#origin.clone());
  }

  /** `freed` is called once the trial's connections no longer need their reservation. */
  async putBack(clone: Clone, graded: Graded, freed: () => void): Promise<void> {
    const { clients, writes } = await describe(clone).catch(() => ({ clients: 0, writes: undefined }));
    // The trial need not wait for the drop.
    if (clients === 0) return void this.#discard(clone).finally(freed);
    await clone.disconnect();
    await this.#origin.server.leaveToClients(clone.name, true).finally(freed);
    graded.writes ??= writes;
    this.#pooled.push({ clone, clients, graded });
  }

  async findLateWrites(): Promise<void> {
    for (const pooled of this.#pooled.splice(0)) {
      await this.#inspect(pooled).catch(() => {});
      await pooled.clone.disconnect();
      this.#pooled.push(pooled);
    }
  }

  /** Tells of a late write, and counts the clients that are left. */
  async #inspect({ clone, graded }: Pooled): Promise<number> {
    const { clients, writes } = await describe(clone);
    if (writes === graded.writes) return clients;
    graded.writes = writes;
    if (graded.onLateWrite) graded.onLateWrite(writesLate("the trial's"));
    else this.unchecked = [writesLate("an earlier trial's")];
    return clients;
  }

  /** Only as a last resort. One that cannot be undone is left to its clients. */
  async #reuse(pooled: Pooled): Promise<boolean> {
    const { clone } = pooled;
    const clients = await this.#inspect(pooled);
    const { idleConnections, isLarge } = this.#options;
    const isShort =
      this.#pooled.reduce((sum, one) => sum + one.clients, clients) > idleConnections ||
      (isLarge && this.#pooled.length >= LARGE_ONES_LEFT);
    if (clients > 0 && !(isShort && (await clone.undo()))) {
      await clone.disconnect();
      if (!isShort) this.#pooled.unshift(pooled);
      return false;
    }
    await this.#origin.server.leaveToClients(clone.name, false);
    if (clients === 0) await this.#discard(clone);
    return clients > 0;
  }

  async #discard(clone: Clone): Promise<void> {
    if (this.#options.isLarge && clone.baseline) {
      const renewing = this.#renew(clone).catch(() => undefined);
      this.#renewed.push(renewing);
      if (await renewing) return;
    }
    await clone.drop().catch(() => {});
  }

  async #renew(clone: Clone): Promise<Clone | undefined> {
    if (!(await clone.undo())) return undefined;
    await clone.disconnect();
    clone.name = await this.#origin.server.rename(clone.name);
    return clone;
  }
}

async function describe(clone: Clone) {
  const clients = await clone.countClients();
  return { clients, writes: (await (await clone.connect()).activity()).writes };
}
