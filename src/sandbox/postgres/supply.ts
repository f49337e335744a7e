// Where a trial gets its database when nobody has asked to keep one. A new name is best, since a late write from an
// earlier trial then has nowhere to land. But a service may keep a pool for each URL, and dies if that pool is cut.
import { Clone, type Origin } from "./clone.ts";

export interface SupplyOptions {
  /** Undoing a trial costs less than a clone. */
  readonly isLarge: boolean;
  /** How many databases that others are still connected to wait, before the oldest is used again. */
  readonly resting: number;
}

export class Supply {
  readonly #origin: Origin;
  readonly #options: SupplyOptions;
  readonly #pooled: Clone[] = [];
  readonly #renewed: Promise<Clone | undefined>[] = [];

  constructor(origin: Origin, options: SupplyOptions) {
    this.#origin = origin;
    this.#options = options;
  }

  async take(): Promise<Clone> {
    const pooled = this.#pooled.length > this.#options.resting ? this.#pooled.shift() : undefined;
    if (pooled && (await this.#reuse(pooled).catch(() => false))) return pooled;
    await pooled?.disconnect();
    return (await this.#renewed.shift()) ?? new Clone(this.#origin, await this.#origin.clone());
  }

  /** `freed` is called once the trial's connections no longer need their reservation. */
  async putBack(clone: Clone, freed: () => void): Promise<void> {
    const inUse = await clone.hasClients().catch(() => false);
    // The trial need not wait for the drop.
    if (!inUse) return void this.#discard(clone).finally(freed);
    await clone.disconnect();
    await this.#origin.server.leaveToClients(clone.name, true).finally(freed);
    this.#pooled.push(clone);
  }

  /** One that cannot be undone is left to its clients. */
  async #reuse(clone: Clone): Promise<boolean> {
    const inUse = await clone.hasClients();
    if (inUse && !(await clone.undo())) return false;
    await this.#origin.server.leaveToClients(clone.name, false);
    if (!inUse) await this.#discard(clone);
    return inUse;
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
