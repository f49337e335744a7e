// A database at a fixed name, for a service that is already running. One process holds it, and others borrow it.
// Its comment names its template, which proves that it is ours, and says what to undo to.

import { createHash } from "node:crypto";
import { closingOnFailure } from "../../base/clean-up.ts";
import { SqlError } from "../../db/connection.ts";
import type { Baseline } from "../../db/postgres/undo.ts";
import type { CatalogState } from "../../db/postgres/watch.ts";
import type { HeldDatabase } from "../../world/backend.ts";
import type { Borrowed } from "../sql/backend.ts";
import { alreadyHeld, heldName, heldOfOtherSources, notHeld } from "../sql/kept.ts";
import { Clone, type Origin, originOf } from "./clone.ts";
import { HELD } from "./leftovers.ts";

export interface Holding {
  readonly origin: Origin;
  readonly template: string;
  readonly settings: readonly string[];
  /** Differs if the sources or the seed do. */
  readonly fingerprint: string;
}

interface Label {
  readonly fingerprint: string;
  /** The template's. Each template has ids of its own for its tables. */
  readonly catalog: CatalogState;
  readonly baseline: Baseline;
  readonly agentRole?: string;
}

const databaseFor = (name: string) => `${HELD}${heldName(name)}`;
const commentOf = (template: string, label: Label) => `${template} ${JSON.stringify(label)}`;

export async function hold({ origin, template, fingerprint }: Holding, name: string): Promise<HeldDatabase> {
  const { server } = origin;
  const clone = new Clone(origin, await origin.clone());
  const close = () => clone.drop();
  return closingOnFailure({ close }, async () => {
    const { agentRole } = origin;
    const label = { fingerprint, agentRole, catalog: origin.plan.watched.catalog, baseline: await clone.mark() };
    await server.comment(clone.name, commentOf(template, label));
    await clone.disconnect();
    clone.name = await server.rename(clone.name, databaseFor(name)).catch((cause: unknown) => {
      throw cause instanceof SqlError && cause.code === "42P04" ? alreadyHeld(databaseFor(name)) : cause;
    });
    await server.createHeldLogin(clone.name);
    await clone.connect();
    await clone.disconnect();
    return { url: clone.url, close };
  });
}

export async function borrow(holding: Holding, name: string, reserve: () => Promise<() => void>): Promise<Borrowed> {
  const { origin, settings, fingerprint } = holding;
  const { server } = origin;
  const database = databaseFor(name);
  const origins = new Map<string, Origin>();

  const find = async () => {
    const held = await server.heldComment(database);
    if (!held) throw notHeld(name);
    const { template } = held;
    const label: Label = JSON.parse(held.rest);
    if (label.fingerprint !== fingerprint) throw heldOfOtherSources(name);
    // Our own template may differ in the ids and times that were drawn for its rows.
    const plan = { ...origin.plan, watched: { ...origin.plan.watched, catalog: label.catalog } };
    const clone = () => server.create(template, { settings });
    const theirs = origins.get(template) ?? originOf({ ...origin, plan, clone, agentRole: label.agentRole });
    origins.set(template, theirs);
    return { template, label, clone: new Clone(theirs, database, label.baseline) };
  };
  await find();

  return {
    url: server.addressForAgent(database).href,
    async open(task) {
      const undoing = [await server.takeTurn(createHash("sha256").update(database).digest().readInt32BE())];
      let clone: Clone | undefined;
      const close = async () => {
        await clone?.disconnect();
        for (const giveBack of undoing.splice(0)) giveBack();
      };
      return closingOnFailure({ close }, async () => {
        undoing.push(await reserve());
        const found = await find();
        clone = found.clone;
        await clone.reset();
        const baseline = await clone.mark();
        if (baseline !== found.label.baseline)
          await server.comment(database, commentOf(found.template, { ...found.label, baseline }));
        return { ...(await clone.start(task)), close };
      });
    },
  };
}
