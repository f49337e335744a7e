// Adds what leaves the system to a sandbox of any backend. It cannot be rolled back, so no backend holds it.
import type { Change } from "../../state/changeset.ts";
import type { Sandbox, WorldContent } from "../../world/backend.ts";
import { hasServices, isOutgoing, type RefusedRequest, type Traffic } from "../../world/services.ts";
import { Outgoing } from "./outgoing.ts";

export function withServices(world: WorldContent, inner: Sandbox): Sandbox {
  const outgoing = new Outgoing(world);
  const refused: RefusedRequest[] = [];

  /** A request that one of the world's own tools makes is a change of that call, even if the call then fails. */
  async function callTool(tool: string, args: unknown, number: number, earlier?: readonly Change[]) {
    const { catchingRequests } = await import("./in-process.ts");
    const sent: Change[] = [];
    const broken: unknown[] = [];
    const traffic: Traffic = {
      async call(name, request) {
        const { changes, result } = await outgoing.call(name, request, number).catch((error: unknown) => {
          // The tool sees only a 502, and a route's bug must not pass for the service's answer.
          broken.push(error);
          throw error;
        });
        sent.push(...changes);
        return { result };
      },
      refused: (request) => void refused.push(request),
    };
    const result = await catchingRequests(world, traffic, () => inner.call(tool, args, number, earlier));
    if (broken.length > 0) throw broken[0];
    return { ...result, changes: [...result.changes, ...sent] };
  }

  const callsOut = hasServices(world);
  return {
    ...inner,
    refused,
    call(tool, args, number, earlier) {
      if (isOutgoing(tool)) return outgoing.call(tool, args, number);
      const isLocal = callsOut && Object.hasOwn(world.tools, tool);
      return isLocal ? callTool(tool, args, number, earlier) : inner.call(tool, args, number, earlier);
    },
    changes: async () => [...(await inner.changes()), ...(await outgoing.changes())],
    unchecked: async () => [...((await inner.unchecked?.()) ?? []), ...outgoing.unchecked()],
  };
}
