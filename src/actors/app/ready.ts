import { once } from "node:events";
import { connect } from "node:net";
import { within } from "../../base/deadline.ts";
import { withoutBrackets } from "../../base/hosts.ts";
import { AppClient } from "./client.ts";

const PROBE_SECONDS = 10;

/** Why the app at `origin` is not ready, as the end of a sentence. Nothing, if it is. */
export async function notReady(origin: string, path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  try {
    return await within(PROBE_SECONDS, async (signal) => {
      const response = await new AppClient(origin).fetch(path, { signal });
      await response.body?.cancel();
      return response.ok ? undefined : `GET ${path} answers ${response.status}`;
    });
  } catch {
    return `GET ${path} gets no answer`;
  }
}

export function portOf(url: string): number {
  const { port, protocol } = new URL(url);
  return Number(port || (protocol === "https:" ? 443 : 80));
}

export async function accepts(origin: string): Promise<boolean> {
  const socket = connect(portOf(origin), withoutBrackets(new URL(origin).hostname));
  return within(PROBE_SECONDS, () => once(socket, "connect"))
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
