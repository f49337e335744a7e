// Databases that outlast a trial, on any engine.
import { EndstateError } from "../../base/errors.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { shorten } from "../../base/words.ts";
import { forgetRefusals } from "../../db/environment/other-databases.ts";
import { digest } from "../../state/digest.ts";
import type { KeptDatabase, Sandbox, Start } from "../../world/backend.ts";
import type { TrialDatabase } from "./sandbox.ts";

/** "disconnected" is undone too, but connections that were left in a transaction were ended. "replaced" ends all. */
export type Reset = "undone" | "disconnected" | "replaced";

/** A copy of a template that one trial after another runs in. */
export interface Copy {
  readonly url: string;
  /** Writes a task's rows, before the first `start`. */
  give(task: Start): Promise<void>;
  /** The first call takes the rows as they stand for what `reset` goes back to. */
  start(task: Start): Promise<TrialDatabase>;
  /** If it had to replace the database, the next `start` is a first one. */
  reset(): Promise<Reset>;
  close(): Promise<void>;
}

/** `given` is a task whose rows the copy holds already. */
export function keptDatabase(
  copy: Copy,
  sandboxOn: (task: Start, on: TrialDatabase) => Promise<Sandbox>,
  given?: Start,
): KeptDatabase {
  const turns = new Semaphore(1);
  let closing: Promise<void> | undefined;
  const reset = async () => {
    const outcome = await copy.reset();
    if (given && outcome === "replaced") await copy.give(given);
    return outcome === "undone";
  };
  return {
    url: copy.url,
    async open(task) {
      if (given && given.id !== task.id) throw new Error(`This database was kept for the task "${given.id}".`);
      const endTurn = await turns.acquire();
      let ending: Promise<void> | undefined;
      try {
        await reset();
        const database = await copy.start(given ? { ...task, given: {} } : task);
        return await sandboxOn(task, { ...database, close: () => (ending ??= database.close().finally(endTurn)) });
      } catch (error) {
        if (!ending) endTurn();
        throw error;
      }
    },
    reset: () => turns.run(reset),
    close: () => (closing ??= copy.close().finally(() => forgetRefusals(copy.url))),
  };
}

export function changedAtStartUp(objects: readonly string[]): EndstateError {
  const list = shorten([...new Set(objects)].join(", "), 300);
  return new EndstateError("bad_world", `The application changed the schema as it started: ${list}.`, {
    hint: 'Give the backend the command that migrates, as in migrate: "alembic upgrade head", so that its start-up finds nothing to do.',
  });
}

/** A name that a database or a folder can have. */
export function heldName(name: string): string {
  return /^[a-z\d_]{1,40}$/.test(name)
    ? name
    : `${name
        .toLowerCase()
        .replace(/[^a-z\d]+/g, "_")
        .slice(0, 30)}_${digest(name).slice(0, 8)}`;
}

export function alreadyHeld(place: string): EndstateError {
  return new EndstateError("conflict", `The database ${place} exists already.`, {
    hint: "Stop the command that holds it. If it is your own, rename it, or the world.",
  });
}

export function notHeld(name: string): EndstateError {
  return new EndstateError("backend_unavailable", `No database is being held for "${name}".`, {
    hint: "Start the command that holds it, with this config, and leave it running.",
  });
}

export function heldOfOtherSources(name: string): EndstateError {
  return new EndstateError("conflict", `The database that is held for "${name}" was made from other sources.`, {
    hint: "The schema or the seed has changed since. Start the command that holds it again.",
  });
}
