import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { freePort } from "../../dist/base/ports.js";

export const HAS_REDIS = spawnSync("redis-server", ["--version"]).status === 0;
export const NO_REDIS = "needs redis-server on the PATH";

/** A Redis of its own on loopback, which stores nothing unless it is told to SAVE into `folder`. */
export async function startRedis(folder) {
  const [{ port }, password] = [await freePort(), "p@ss/word of the queue"];
  const settings = { port, bind: "127.0.0.1", requirepass: password, save: "", dir: folder };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]);
  const clients = [];
  let server;

  const redis = {
    password,
    url: `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}`,
    start() {
      server = spawn("redis-server", args, { stdio: ["ignore", "pipe", "inherit"] });
      let log = "";
      return new Promise((resolve, reject) => {
        server.stdout.on("data", (chunk) => {
          log += chunk;
          if (log.includes("Ready to accept")) resolve();
        });
        server.on("close", () => reject(new Error(`redis-server ended:\n${log}`)));
      });
    },
    async kill() {
      for (const client of clients.splice(0)) client.disconnect();
      if (server.kill("SIGKILL")) await once(server, "close");
    },
    /** It is closed by `kill`. */
    client() {
      clients.push(new Redis({ host: "127.0.0.1", port, password }).on("error", () => {}));
      return clients.at(-1);
    },
    /** The messages, as text, from now on. A subscriber would be taken for the run that they are meant for. */
    async published() {
      const [monitor, messages] = [await redis.client().monitor(), []];
      clients.push(monitor.on("error", () => {}));
      monitor.on("monitor", (_time, [command, , text]) => command === "publish" && messages.push(text));
      return messages;
    },
  };
  await redis.start();
  return redis;
}
