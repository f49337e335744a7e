import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { digest } from "../../state/digest.ts";
import type { Start } from "../../world/backend.ts";
import type { Host } from "../sql/backend.ts";
import { outageOf } from "../sql/failures.ts";
import type { Copy } from "../sql/kept.ts";
import type { SqlOptions } from "../sql/options.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { Clone } from "./clone.ts";
import { borrow, hold } from "./held.ts";
import { Server } from "./server.ts";
import { buildOrigin } from "./template.ts";

interface Plan extends SqlOptions {
  readonly sources: readonly string[];
  readonly agentConnections: number;
}

export async function mysqlHost(url: URL, plan: Plan): Promise<Host> {
  const server = await Server.connect(url);
  const room = Math.max(1, server.freeConnections);
  const connections = new Semaphore(room);
  const reserve = (count = plan.agentConnections) => connections.acquire(Math.min(count + 1, room));
  const renewing = new Set<Promise<unknown>>();

  return {
    async build(world, folder) {
      const origin = await buildOrigin(server, plan, world, folder);
      const create = () => Clone.create(server, origin).catch(asOutage);
      // A copy costs DDL for each table, so one that is still being reset is worth waiting for.
      const resting: Promise<Clone | undefined>[] = [];
      const putBack = async (clone: Clone) => {
        try {
          await clone.renew();
          await clone.disconnect();
          return clone;
        } catch {
          await clone.drop();
          return undefined;
        }
      };

      const open = async (task: Start): Promise<TrialDatabase> => {
        const giveBack = await reserve();
        const clone = await closingOnFailure(
          { close: async () => giveBack() },
          async () => (await resting.shift()) ?? create(),
        );
        let closed = false;
        const close = async () => {
          if (closed) return;
          closed = true;
          const renewed = putBack(clone).finally(() => {
            giveBack();
            renewing.delete(renewed);
          });
          renewing.add(renewed);
          resting.push(renewed);
        };
        return closingOnFailure({ close }, async () => ({ ...(await clone.start(task).catch(unlessBadTask)), close }));
      };

      const keep = async (count?: number): Promise<Copy> => {
        const giveBack = await reserve(count);
        const clone = await closingOnFailure({ close: async () => giveBack() }, create);
        let started = false;
        return {
          url: clone.url,
          give: (task) => clone.give(task).catch(unlessBadTask),
          async start(task) {
            if (!started) await clone.takeAsBase();
            started = true;
            return { ...(await clone.start(task).catch(unlessBadTask)), close: async () => {} };
          },
          async reset() {
            if (!started) return "undone";
            const outcome = await clone.reset().catch(asOutage);
            started = outcome !== "replaced";
            return outcome;
          },
          close: () => clone.drop().finally(giveBack),
        };
      };

      const shared = { ...origin, fingerprint: digest([origin.fingerprint, world.seed]) };
      return {
        schema: origin.schema,
        fingerprint: origin.fingerprint,
        open,
        keep,
        hold: (name) => hold(server, shared, name),
        borrow: (name) => borrow(server, shared, name),
      };
    },
    async close() {
      await Promise.allSettled(renewing);
      await server.close();
    },
  };
}

const asOutage = outageOf("MySQL");

function unlessBadTask(cause: unknown): never {
  if (cause instanceof EndstateError && cause.code === "bad_task") throw cause;
  return asOutage(cause);
}
