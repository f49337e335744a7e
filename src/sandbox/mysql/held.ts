// A database at a fixed URL, which one process holds and any may borrow.

import { closingOnFailure } from "../../base/clean-up.ts";
import { SqlError } from "../../db/connection.ts";
import { connectMysql } from "../../db/mysql/connect.ts";
import type { HeldDatabase } from "../../world/backend.ts";
import type { Borrowed } from "../sql/backend.ts";
import { alreadyHeld, heldOfOtherSources, notHeld } from "../sql/kept.ts";
import { Clone } from "./clone.ts";
import { idFor, nameFor } from "./leftovers.ts";
import type { Server } from "./server.ts";
import type { Origin } from "./template.ts";

function namesFor(held: string) {
  const id = idFor(held);
  return { id, name: nameFor(id, 1), log: nameFor(id, 2), base: nameFor(id, 3) };
}

export async function hold(server: Server, origin: Origin, held: string): Promise<HeldDatabase> {
  const { id, name, log, base } = namesFor(held);
  if (!(await server.claim(id))) throw alreadyHeld(name);
  let clone: Clone | undefined;
  const close = async () => {
    await clone?.drop();
    await server.release(id);
  };
  return closingOnFailure({ close }, async () => {
    clone = await Clone.create(server, origin, [name, log]);
    // A borrower's own template would have other times and random ids.
    await clone.takeAsBase(base);
    await clone.disconnect();
    await server.use((admin) =>
      admin.exec(`create view ${log}.origin as select '${origin.fingerprint}' as fingerprint`),
    );
    return { url: clone.url, close };
  });
}

export async function borrow(server: Server, origin: Origin, held: string): Promise<Borrowed> {
  const { id, name, log, base } = namesFor(held);
  const check = async () => {
    const [{ fingerprint } = {}] = await server
      .use((admin) => admin.query(`select fingerprint from ${log}.origin where not is_free_lock('endstate_${id}')`))
      .catch((error: unknown) => (error instanceof SqlError ? [] : Promise.reject(error)));
    if (fingerprint !== origin.fingerprint) throw fingerprint === undefined ? notHeld(held) : heldOfOtherSources(held);
  };
  await check();
  if (!origin.copied.objects) await (await Clone.create(server, origin)).drop();
  const clone = new Clone(server, { ...origin, base: { ...origin.base, name: base } }, name, log);
  return {
    url: clone.url,
    async open(task) {
      await check();
      const turn = await connectMysql(server.addressOf(log));
      let closing: Promise<void> | undefined;
      const close = () => (closing ??= clone.disconnect().finally(() => turn.close()));
      await closingOnFailure(turn, () => turn.query(`do get_lock('endstate_${id}_turn', 31536000)`));
      return closingOnFailure({ close }, async () => {
        await clone.reset();
        return { ...(await clone.start(task)), close };
      });
    },
  };
}
