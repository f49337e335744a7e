import { once } from "node:events";
import { printable } from "../../report/text.ts";
import type { Listener } from "../../serve/listen.ts";
import type { Io } from "../io.ts";
import { HOST_KEY, hostKey, REVIEWERS, reviewersFor } from "./credentials.ts";
import { type GateFlags, gateOptions, joining, withGate } from "./locate.ts";
import { answer } from "./read.ts";

interface AddressFlags extends GateFlags {
  readonly host: string;
  readonly port: number;
  readonly allowHost?: readonly string[];
}

const addressOf = ({ host, port, allowHost }: AddressFlags) => ({ host, port, allowedHosts: allowHost });
const logTo = (io: Io) => (line: string) => io.note(printable(line));

async function untilStopped(server: Listener, stop: AbortSignal): Promise<number> {
  if (!stop.aborted) await once(stop, "abort");
  await server.close();
  return 0;
}

export async function review(flags: AddressFlags & { readonly reviewer?: readonly string[] }, io: Io) {
  const { lasting, invited } = reviewersFor(flags.reviewer ?? [], flags.host);
  const { startReviewServer } = await import("../../serve/gate/review.ts");
  return withGate({ ...(await joining(flags)), waitSeconds: 2 }, async (gate) => {
    const stop = io.catchInterrupt();
    const reviewers = [...lasting, ...invited];
    const server = await startReviewServer(gate, { ...addressOf(flags), reviewers, log: logTo(io) });
    // A browser sends no fragment, so the key reaches no proxy's log.
    const links = invited.map(({ name, key }) => ({ reviewer: name, url: `${server.url}/#key=${key}` }));
    answer(io, flags, { url: server.url, links }, [
      [
        `The review queue is at ${server.url}`,
        ...lasting.map(({ name }) => `  ${printable(name)} signs in with their key from ${REVIEWERS}`),
        ...links.map(({ reviewer, url }) => `  ${printable(reviewer)} signs in at ${url}`),
      ],
      links.length > 0 ? ["Whoever has a link can approve, until this command ends. Keep it from the agent."] : [],
    ]);
    return untilStopped(server, stop);
  });
}

export function serve(flags: AddressFlags & { readonly stdio?: string }, io: Io): Promise<number> {
  return flags.stdio === undefined ? overHttp(flags, io) : overStdio(flags.stdio, flags, io);
}

async function overHttp(flags: AddressFlags, io: Io): Promise<number> {
  const key = hostKey();
  const options = await gateOptions(flags);
  const { startGateServer } = await import("../../serve/gate/host.ts");
  return withGate(options, async (gate) => {
    const stop = io.catchInterrupt();
    const { world, observeOnly } = options;
    const server = await startGateServer(gate, { ...addressOf(flags), key, policy: world.policy, log: logTo(io) });
    answer(io, flags, { url: server.url }, [
      [
        `The gate of ${printable(world.name)} is at ${server.url}${observeOnly ? ", and only observes" : ""}`,
        `  Host   POST /sessions with a key and a request, and ${HOST_KEY} as the bearer token`,
        "  Agent  the mcpUrl in that answer",
      ],
    ]);
    return untilStopped(server, stop);
  });
}

/** Leaving submits nothing: an agent that crashed half-way leaves in just the same way as one that has finished. */
async function overStdio(key: string, flags: GateFlags, io: Io): Promise<number> {
  const options = await joining(flags);
  const { agentTools } = await import("../../serve/gate/agent-tools.ts");
  const { toolsOverStdio } = await import("../../serve/stdio.ts");
  return withGate(options, async (gate) => {
    const draft = await gate.resume(key);
    const tools = agentTools(draft, { policy: options.world.policy, log: logTo(io) });
    // `changes` waits its turn behind the calls that are still running.
    await toolsOverStdio(tools, io.catchInterrupt(), () => draft.changes());
    return 0;
  });
}
