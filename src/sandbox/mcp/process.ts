import { ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { waitAtMost } from "../../base/deadline.ts";
import { messageOf, systemCode } from "../../base/errors.ts";
import { type RunningProcess, startProcess } from "../../base/process.ts";
import { WINDOWS } from "../../base/process-tree.ts";

/** How long a server has to leave by itself once its input is closed. */
const GRACE_SECONDS = 0.2;
const MOST_MESSAGE_BYTES = 256 * 1024 * 1024;

export interface ServerProcess extends Pick<RunningProcess, "errorSummary"> {
  /** Its standard input and output. */
  readonly transport: Transport;
  /** How it ended, with the last of its log, or nothing while it runs. */
  death(): string | undefined;
  /** A server that reads its input is first given a moment to leave by itself. */
  end(server: { readonly readsInput: boolean }): Promise<void>;
}

/** The SDK's own transport ends only the process that it started, which under `npx` or a script is not the server. */
export function startServerProcess(
  command: readonly string[],
  options: { readonly cwd: string; readonly env: NodeJS.ProcessEnv },
): ServerProcess {
  const { child, exited, errorSummary, end } = startProcess(command, options);
  const incoming = new ReadBuffer({ maxBufferSize: MOST_MESSAGE_BYTES });
  let death: string | undefined;

  const transport: Transport = {
    start: async () => void child.stdout?.on("data", deliver),
    async send(message) {
      if (death) throw new Error(death);
      child.stdin?.write(serializeMessage(message));
    },
    close: async () => void child.stdin?.end(),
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
    death ??= `${how}. ${errorSummary()}`.trim();
    transport.onclose?.();
  }

  function whyNotStarted(error: unknown): string {
    if (systemCode(error) !== "ENOENT") return messageOf(error);
    const onWindows = WINDOWS ? '. Start a .cmd file, such as npx, with ["cmd", "/c", …]' : "";
    return `there is no program "${command[0]}", or no folder ${options.cwd}${onWindows}`;
  }

  child.stdout?.resume();
  const gone = exited.then(({ how }) => how, whyNotStarted).then(die);

  return {
    transport,
    death: () => death,
    errorSummary,
    async end({ readsInput }) {
      child.stdin?.end();
      if (readsInput) await waitAtMost(GRACE_SECONDS, gone);
      await end();
    },
  };
}
