import { CleanUp, closingOnFailure } from "../../base/clean-up.ts";
import type { KeptDatabase, Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import { changesBetween, type State } from "../snapshot/state.ts";
import { seedRows } from "../snapshot/watch.ts";
import type { McpConnection } from "./connection.ts";
import { Hooks } from "./hooks.ts";
import type { McpOptions } from "./options.ts";
import { type Started, startServer, withHooks } from "./start.ts";

/** An idle server's database holds connections that another world may be waiting for. */
const IDLE_MS = 2000;

interface Kept {
  readonly server: McpConnection;
  readonly database: KeptDatabase | undefined;
  readonly cleanUp: CleanUp;
}

/** With `reuse`, passes one world's servers from trial to trial. One that is not as good as new is replaced. */
export class ServerPool {
  readonly #options: McpOptions;
  readonly #folder: string;
  readonly #usual: State;
  readonly #idle = new Map<Kept, NodeJS.Timeout>();
  readonly #running = new Set<CleanUp>();
  #waitingForDatabase = 0;

  /** `usual` is what the hooks of a new server report, given the seed. */
  constructor(options: McpOptions, folder: string, usual: State) {
    this.#options = options;
    this.#folder = folder;
    this.#usual = usual;
  }

  /** The server comes back when `trial` is run. */
  async take(task: Start, trial: CleanUp): Promise<Started> {
    const kept = (await this.#takeIdle(task.world)) ?? (await this.#start(task.world));
    const { server, database } = kept;
    let isQuiet = !database;
    trial.add(() =>
      isQuiet && server.isIdle() && this.#waitingForDatabase === 0 ? this.#keep(kept) : kept.cleanUp.run(),
    );
    if (!database) return withHooks(server, task.world, this.#options, trial);

    const inner = await database.open(task);
    trial.add(() => inner.close());
    trial.add(async () => {
      const activity = await inner.activity?.();
      isQuiet = !activity?.running && !activity?.inTransaction;
    });
    return { server, inner };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running].map((cleanUp) => cleanUp.run()));
  }

  async #takeIdle(world: World): Promise<Kept | undefined> {
    for (const [kept, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(kept);
      if (kept.server.isIdle() && (await this.#reset(kept, world).catch(() => false))) return kept;
      await kept.cleanUp.run();
    }
    return undefined;
  }

  async #reset({ server, database }: Kept, world: World): Promise<boolean> {
    if (database) return database.reset();
    const hooks = new Hooks(server, world, this.#options);
    const state = await hooks.init(seedRows(world));
    await hooks.teardown();
    return changesBetween(this.#usual, state).length === 0;
  }

  async #start(world: World): Promise<Kept> {
    const cleanUp = new CleanUp();
    this.#running.add(cleanUp);
    cleanUp.add(() => this.#running.delete(cleanUp));
    return closingOnFailure({ close: () => cleanUp.run() }, async () => {
      const database = await this.#keepDatabase(world);
      cleanUp.add(() => database?.close());
      return {
        server: await startServer(this.#options, this.#folder, { world, databaseUrl: database?.url }, cleanUp),
        database,
        cleanUp,
      };
    });
  }

  async #keepDatabase(world: World): Promise<KeptDatabase | undefined> {
    this.#waitingForDatabase++;
    try {
      return await this.#options.database?.databases?.keep(world);
    } finally {
      this.#waitingForDatabase--;
    }
  }

  #keep(kept: Kept): void {
    const end = () => this.#idle.delete(kept) && kept.cleanUp.run();
    this.#idle.set(kept, setTimeout(end, IDLE_MS).unref());
  }
}
