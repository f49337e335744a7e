import { EndstateError, isDiskFull, messageOf, systemCode } from "../base/errors.ts";
import { redact } from "../base/secrets.ts";

export const BAD_INPUT = 2;

// A reader such as `head` may leave early. The work goes on, so that a run's results and exit code stay right.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (systemCode(error) === "EPIPE" || process.exitCode === BAD_INPUT) return;
    process.exitCode = BAD_INPUT;
    const why = isDiskFull(error) ? "the disk is full" : messageOf(error);
    process.stderr.write(
      `error: Cannot write the output: ${why}.\n  fix: Send it somewhere else. A run's folder is kept.\n`,
    );
  });
}

/** Exits once all output has been written. A user's agent may have left a timer or a socket open. */
export async function exit(code: number): Promise<never> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
  return process.exit(process.exitCode ?? code);
}

export function exitOnError(error: unknown): Promise<never> {
  const text = isEndstateError(error)
    ? `error: ${error.message}\n  fix: ${error.hint}`
    : `${error instanceof Error ? error.stack : error}\nThis is most likely a bug in endstate. Results written so far are kept.`;
  // A message may quote a user's file or a provider's answer, which must not drive the terminal.
  process.stderr.write(`${redact(text).replace(/[^\P{Cc}\n\t]/gu, "\uFFFD")}\n`);
  return exit(BAD_INPUT);
}

/** A project's files may import another copy of endstate than the one that runs them. */
function isEndstateError(error: unknown): error is EndstateError {
  return (
    error instanceof EndstateError || (error instanceof Error && error.name === "EndstateError" && "hint" in error)
  );
}
