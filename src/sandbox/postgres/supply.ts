// Where a trial gets its database when nobody has asked to keep one. A new name is best, since a late write from an
// earlier trial then has nowhere to land. But a service may keep a pool for each URL, and dies if that pool is cut.
import type { Unchecked } from "../../state/unchecked.ts";
import { Clone, type Origin } from "./clone.ts";

const LARGE_ONES_LEFT = 4;
const WRITES_LATE: Unchecked = {
  check: "quiet",
  reason: "the agent wrote to an earlier trial's database after it was graded: give the backend a `settle` that waits",
};

/** A database whose trial is over, as it was then. */
interface Pooled {
  readonly clone: Clone;
  readonly clients: number;
  readonly writes: string;
}

export interface SupplyOptions {
  /** Undoing a trial costs less than a clone. */
  readonly isLarge: boolean;
  /** How many connections may be left to earlier trials' databases, before the oldest of those is used again. */
  readonly idleConnections: number;
}

export class Supply {
  /** What holds for every trial from now on. */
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
  async putBack(clone: Clone, freed: () => void): Promise<void> {
    const pooled = await describe(clone).catch(() => undefined);
    // The trial need not wait for the drop.
    if (!pooled?.clients) return void this.#discard(clone).finally(freed);
    await clone.disconnect();
    await this.#origin.server.leaveToClients(clone.name, true).finally(freed);
    this.#pooled.push(pooled);
  }

  /** Only as a last resort. One that cannot be undone is left to its clients. */
  async #reuse(pooled: Pooled): Promise<boolean> {
    const { clone } = pooled;
    const { clients, writes } = await describe(clone);
    if (writes !== pooled.writes) this.unchecked = [WRITES_LATE];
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

async function describe(clone: Clone): Promise<Pooled> {
  const clients = await clone.countClients();
  return { clone, clients, writes: (await (await clone.connect()).activity()).writes };
}
