import { redact, redactedJson } from "../base/secrets.ts";
import { escapeUnprintable, type Screen, screenOf } from "../report/text.ts";

/** How a job reaches the person or program that started it. */
export interface Io {
  /** That of standard output. */
  readonly screen: Screen;
  /** Writes the job's result to standard output, as it is. */
  print(text: string): void;
  /** Writes the result as a line of JSON. */
  printJson(value: unknown): void;
  /** Writes a line that is no part of the result to standard error. */
  note(line: string): void;
  /** From this call on, the first Ctrl-C or SIGTERM aborts the signal, and only a second ends the process. */
  catchInterrupt(): AbortSignal;
}

const INTERRUPTED = 130;

export function processIo(): Io {
  const write = process.stdout.write.bind(process.stdout);
  // A user's world or agent runs in this process, and what it logs must not end up inside our JSON.
  globalThis.console = new console.Console(process.stderr);
  return {
    screen: screenOf(process.stdout),
    print: (text) => void write(redact(text)),
    printJson: (value) => void write(`${escapeUnprintable(redactedJson(value))}\n`),
    note: (line) => void process.stderr.write(`${redact(line)}\n`),
    catchInterrupt() {
      const interrupted = new AbortController();
      let firstAt = 0;
      const onSignal = () => {
        firstAt ||= Date.now();
        // npm passes the terminal's Ctrl-C on, so one key press can arrive twice.
        if (Date.now() - firstAt > 500) process.exit(INTERRUPTED);
        interrupted.abort();
      };
      for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, onSignal);
      return interrupted.signal;
    },
  };
}
