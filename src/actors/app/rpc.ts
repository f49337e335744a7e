import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { messageOf, Outage } from "../../base/errors.ts";
import { isRecord, jsonIn, own } from "../../base/json.ts";

type Methods = Readonly<Record<string, (given: never) => unknown>>;

export type Ask<Theirs extends Methods> = <Name extends keyof Theirs & string>(
  name: Name,
  ...given: Parameters<Theirs[Name]>
) => Promise<Awaited<ReturnType<Theirs[Name]>>>;

/** Calls in both directions between two endstate processes, as lines of JSON. `other` names the other in errors. */
export function linkOver<Theirs extends Methods>(socket: Socket, other: string, ours: Methods): Ask<Theirs> {
  const waiting = new Map<unknown, (answer: Readonly<Record<string, unknown>>) => void>();
  const send = (message: object) => void socket.write(`${JSON.stringify(message)}\n`);
  const gone = { error: `${other} has stopped.` };
  let asked = 0;

  const lines = createInterface({ input: socket }).on("error", () => {});
  lines.on("line", async (line) => {
    const message = jsonIn(line);
    if (!isRecord(message)) return;
    const { id, name, given } = message;
    if (typeof name !== "string") return waiting.get(id)?.(message);
    try {
      send({ id, result: await own(ours, name)?.(given as never) });
    } catch (error) {
      send({ id, error: messageOf(error) });
    }
  });
  socket.on("error", () => {});
  socket.on("close", () => {
    for (const answer of waiting.values()) answer(gone);
  });

  return (name, ...[given]) =>
    new Promise((resolve, reject) => {
      const id = ++asked;
      waiting.set(id, ({ result, error }) => {
        waiting.delete(id);
        if (error === undefined) resolve(result as never);
        else reject(new Outage(String(error)));
      });
      if (socket.destroyed) waiting.get(id)?.(gone);
      else send({ id, name, given });
    });
}
