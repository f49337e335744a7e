import { fork } from "node:child_process";
import { once } from "node:events";

/**
 * Starts model-server.mjs. `stop` gives the requests that it `answered` and `refused`, the `mostOpen` at once, and the
 * `seconds` from its first request to its last answer.
 */
export async function startModel(settings) {
  const server = fork(new URL("model-server.mjs", import.meta.url), [JSON.stringify(settings)], { execArgv: [] });
  const [port] = await once(server, "message");
  const url = `http://127.0.0.1:${port}/v1`;
  const flags = ["--agent", "compatible:mock", "--base-url", url];
  return {
    url,
    flags,
    /** The arguments of a run in which only the agent calls it. */
    run: (...more) => ["run", settings.source, ...flags, "--user", "scripted", "--judge", "none", "--json", ...more],
    async stop() {
      server.send("stop");
      return (await once(server, "message"))[0];
    },
  };
}
