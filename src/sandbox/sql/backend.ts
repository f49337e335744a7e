import { resolve } from "node:path";
import { closingOnFailure } from "../../base/clean-up.ts";
import { plainAddress } from "../../db/address.ts";
import type { Schema } from "../../db/catalog.ts";
import { refuseIdleRules } from "../../db/idle-rules.ts";
import type { Backend, HeldDatabase, Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import { isSameWorld } from "../start.ts";
import { type Copy, keptDatabase } from "./kept.ts";
import { type SqlOptions, sourcesIn } from "./options.ts";
import { sqlSandbox, type TrialDatabase } from "./sandbox.ts";
import { filledIn } from "./seed.ts";

/** A world's starting state, from which each trial's database is copied. */
export interface Template {
  readonly schema: Schema;
  readonly fingerprint: string;
  open(task: Start): Promise<TrialDatabase>;
  findLateWrites?(): Promise<void>;
  /** These three are as in `Databases`. */
  keep(connections?: number): Promise<Copy>;
  hold(name: string): Promise<HeldDatabase>;
  borrow(name: string): Promise<Borrowed>;
}

export interface Borrowed {
  readonly url: string;
  open(task: Start): Promise<TrialDatabase>;
}

/** Where databases are kept: a server, or a folder. */
export interface Host {
  /** `folder` is what paths are relative to. */
  build(world: World, folder: string): Promise<Template>;
  close(): Promise<void>;
}

export function sqlBackend(name: string, options: SqlOptions & { url?: string }, start: () => Promise<Host>): Backend {
  let host: Promise<Host> | undefined;
  // Several worlds may share a backend.
  let templates: { world: World; template: Template }[] = [];
  const templateOf = (wanted: World) => templates.find(({ world }) => isSameWorld(world, wanted))?.template;
  const preparedFor = (world: World) => {
    const template = templateOf(world);
    if (!template) throw new Error(`The ${name} backend is closed, or was not prepared for "${world.name}".`);
    return template;
  };
  const sandboxOn = (task: Start, database: TrialDatabase) =>
    closingOnFailure(database, () => sqlSandbox(task, database, options.settle));
  const real = new Set<string>();

  return {
    name,
    gateable: true,
    async prepare(world, folder = ".") {
      host ??= start();
      const template = templateOf(world) ?? (await (await host).build(world, folder));
      templates.push({ world, template });
      refuseIdleRules(world, template.schema);
      for (const source of [options.url ?? [], sourcesIn(name, options)].flat()) {
        const address = plainAddress(source);
        real.add(address.includes("://") ? address : resolve(folder, address));
      }
      return { tables: template.schema.tables, fingerprint: template.fingerprint };
    },
    open: async (task) => sandboxOn(task, await preparedFor(task.world).open(task)),
    filled: filledIn,
    databases: {
      async keep(world, { connections, task } = {}) {
        const copy = await preparedFor(world).keep(connections);
        if (task) await closingOnFailure(copy, () => copy.give(task));
        return keptDatabase(copy, sandboxOn, task);
      },
      hold: async (world, held) => preparedFor(world).hold(held),
      async borrow(world, held) {
        const { url, open } = await preparedFor(world).borrow(held);
        return { url, open: async (task) => sandboxOn(task, await open(task)) };
      },
    },
    async findLateWrites() {
      for (const { template } of templates) await template.findLateWrites?.();
    },
    realDatabases: () => [...real],
    async close() {
      const closing = host;
      [host, templates] = [undefined, []];
      await (await closing?.catch(() => undefined))?.close();
    },
  };
}
