import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { messageOf, systemCode } from "../../base/errors.ts";
import { lastWords } from "../../base/last-words.ts";
import { ProcessTree, WINDOWS } from "../../base/process-tree.ts";

const KEPT_LOG = 4000;
/** How long a server has to leave by itself once its input is closed, and its last output has to arrive. */
const GRACE_MS = 200;
const MOST_MESSAGE_BYTES = 256 * 1024 * 1024;

export interface ServerProcess {
  /** Its standard input and output. */
  readonly transport: Transport;
  /** How it ended, with the last of its log, or nothing while it runs. */
  death(): string | undefined;
  lastWords(): string;
  /** Ends it and all that it started. */
  end(): Promise<void>;
}

/** The SDK's own transport ends only the process that it started, which under `npx` or a script is not the server. */
export function startServerProcess(
  [program = "", ...args]: readonly string[],
  options: { readonly cwd: string; readonly env: NodeJS.ProcessEnv },
): ServerProcess {
  const child = spawn(program, args, { ...options, detached: !WINDOWS, windowsHide: true });
  const tree = child.pid === undefined ? undefined : new ProcessTree(child, child.pid);
  const incoming = new ReadBuffer({ maxBufferSize: MOST_MESSAGE_BYTES });
  let log = "";
  let death: string | undefined;

  const transport: Transport = {
    async start() {
      child.stdout.on("data", deliver);
    },
    async send(message) {
      if (death) throw new Error(death);
      child.stdin.write(serializeMessage(message));
    },
    close: async () => void child.stdin.end(),
  };

  function deliver(chunk: Buffer): void {
    try {
      incoming.append(chunk);
    } catch {
      die("it wrote a line that is too long to read");
    }
    for (;;) {
      try {
        const message = incoming.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch {
        // Many servers log to standard output. Such a line is passed over.
      }
    }
  }

  function die(how: string): void {
    death ??= `${how}. ${lastWords(log)}`.trim();
    transport.onclose?.();
  }

  child.stdin.on("error", () => {});
  child.stdout.resume();
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    log = (log + text).slice(-KEPT_LOG);
  });
  const gone = new Promise<void>((resolve) => {
    child.on("error", (error) => {
      const missing = systemCode(error) === "ENOENT";
      const why = missing ? `there is no program "${program}", or no folder ${options.cwd}` : messageOf(error);
      die(missing && WINDOWS ? `${why}. Start a .cmd file, such as npx, with ["cmd", "/c", …]` : why);
      resolve();
    });
    child.once("exit", async (code, signal) => {
      await Promise.race([new Promise((closed) => child.once("close", closed)), sleep(GRACE_MS)]);
      die(code === null ? `it was killed by ${signal}` : `it exited with code ${code}`);
      resolve();
    });
  });

  return {
    transport,
    death: () => death,
    lastWords: () => lastWords(log),
    async end() {
      child.stdin.end();
      await Promise.race([gone, sleep(GRACE_MS)]);
      await tree?.end();
      for (const stream of child.stdio) stream?.destroy();
    },
  };
}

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
