import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

const portsInUse = new Set<number>();

/** A port stays ours until `release`, or two trials that start at once could be given one and share a server. */
export async function freePort(): Promise<{ port: number; release(): void }> {
  for (;;) {
    const probe = createServer();
    await once(probe.listen(0, "127.0.0.1"), "listening");
    const { port } = probe.address() as AddressInfo;
    const isNew = !portsInUse.has(port);
    portsInUse.add(port);
    await once(probe.close(), "close");
    if (isNew) return { port, release: () => void portsInUse.delete(port) };
  }
}
