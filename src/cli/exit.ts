import { inspect } from "node:util";
import { EndstateError, isDiskFull, messageOf, systemCode } from "../base/errors.ts";
import { redact } from "../base/secrets.ts";
import { BAD_INPUT } from "./conventions.ts";

/** Kept here and not in `process.exitCode`, which a user's code in this process can set. */
let exitCode: number | undefined;

// Node would exit with 1, which CI reads as a missed requirement.
process.on("uncaughtException", exitOnError);
process.on("unhandledRejection", exitOnError);
process.on("exit", (code) => {
  if (exitCode === undefined && code <= 1) {
    const why = "Code in this process called process.exit, or waits for something that can never happen.";
    process.stderr.write(`error: endstate ended before its work was done. ${why}\n`);
    process.stderr.write("  fix: Look in your config and tools. Results written so far are kept.\n");
    exitCode = BAD_INPUT;
  }
  process.exitCode = exitCode ?? code;
});

// A reader such as `head` may leave early. The work goes on, so that a run's results and exit code stay right.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (systemCode(error) === "EPIPE" || exitCode === BAD_INPUT) return;
    exitCode = BAD_INPUT;
    const why = isDiskFull(error) ? "the disk is full" : messageOf(error);
    process.stderr.write(
      `error: Cannot write the output: ${why}.\n  fix: Send it somewhere else. A run's folder is kept.\n`,
    );
  });
}

/** Exits once all output has been written. A user's agent may have left a timer or a socket open. */
export async function exit(code: number): Promise<never> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
  exitCode ??= code;
  return process.exit(exitCode);
}

export function exitOnError(error: unknown): Promise<never> {
  exitCode = BAD_INPUT;
  const text = isEndstateError(error)
    ? `error: ${error.message}\n  fix: ${error.hint}`
    : `${error instanceof Error ? error.stack : inspect(error)}\nThis is most likely a bug in endstate. Results written so far are kept.`;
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
