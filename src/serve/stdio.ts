import { PassThrough } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { nextTick } from "../base/timers.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import type { Verdict } from "../grade/finding.ts";
import { ServedEpisode } from "./episode.ts";
import { MAX_BODY_BYTES } from "./guard.ts";
import { dropNullArguments, mcpServer, type ToolSet } from "./mcp-tools.ts";
import { requireStateCheck } from "./require-state-check.ts";
import type { ServeSetup } from "./service.ts";

class NullArgumentsTransport extends StdioServerTransport {
  override start(): Promise<void> {
    const deliver = this.onmessage;
    this.onmessage = (message) => {
      dropNullArguments(message);
      deliver?.(message);
    };
    return super.start();
  }
}

/** Serves one task's tools on standard input and output until the client leaves, and then grades what it did. */
export async function serveOverStdio(prepared: PreparedTask, setup: ServeSetup, stop: AbortSignal): Promise<Verdict> {
  requireStateCheck(prepared.task);
  const episode = await ServedEpisode.start(prepared, { ...setup, withoutReplies: true });
  setup.log(`The customer says: ${episode.opening}`);
  const { verdict } = await toolsOverStdio(episode.tools, stop, () => episode.finish());
  return { ...verdict, stateOnly: true };
}

/** Serves tools until the client leaves. `finish` waits for the calls that are still running, and gives the result. */
export async function toolsOverStdio<Result>(tools: ToolSet, stop: AbortSignal, finish: () => Promise<Result>) {
  // The transport hangs up when its input ends, which would lose the answers to the last requests.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new NullArgumentsTransport(input, process.stdout, { maxBufferSize: MAX_BODY_BYTES });
  const server = serveStdio(() => mcpServer(tools), { transport });

  await new Promise<unknown>((left) => {
    process.stdin.once("end", left).once("error", left);
    stop.addEventListener("abort", left);
    if (stop.aborted) left(undefined);
  });
  await nextTick();
  const result = await finish();
  await nextTick();
  await server.close();
  return result;
}
