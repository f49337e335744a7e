import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { systemCode } from "./errors.ts";

// Below those that systems give out: one of these could go to any new socket before the program has bound it.
const [FIRST_PORT, PAIRS] = [20_000, 2500];

/** A port for another program. We listen on the one before it until `release`, so no other trial or run is given it. */
export async function freePort(): Promise<{ port: number; release(): void }> {
  for (;;) {
    const port = FIRST_PORT + 2 * randomInt(PAIRS) + 1;
    const claim = await listenUnlessTaken(port - 1);
    const probe = claim && (await listenUnlessTaken(port));
    if (probe) {
      await once(probe.close(), "close");
      return { port, release: () => void claim.close() };
    }
    claim?.close();
  }
}

async function listenUnlessTaken(port: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen({ port, host: "127.0.0.1", exclusive: true }), "listening");
    return server;
  } catch (error) {
    // Windows says EACCES of a port that it has set aside.
    if (systemCode(error) !== "EADDRINUSE" && !(process.platform === "win32" && systemCode(error) === "EACCES"))
      throw error;
    return undefined;
  }
}
