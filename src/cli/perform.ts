import { exit } from "./exit.ts";
import type { Io } from "./io.ts";

/** Does a command's work on the real terminal, and exits with the code that it returns. */
export async function perform(job: (io: Io) => Promise<number>): Promise<never> {
  const { processIo } = await import("./io.ts");
  return exit(await job(processIo()));
}
