import { EndstateError, messageOf } from "../../base/errors.ts";
import { redact } from "../../base/secrets.ts";
import { forgetRefusals } from "../../db/environment/other-databases.ts";
import type { SqlOptions } from "./options.ts";

export async function runMigrate({ migrate }: SqlOptions, databaseUrl: string, folder: string): Promise<void> {
  try {
    await (typeof migrate === "string" ? runCommand(migrate, databaseUrl, folder) : migrate?.(databaseUrl));
  } catch (cause) {
    throw new EndstateError("bad_world", redact(`The migrate hook failed: ${messageOf(cause)}`), {
      hint: "Fix the migration. It must work on the database whose address the hook is given.",
      cause,
    });
  }
}

async function runCommand(line: string, databaseUrl: string, folder: string): Promise<void> {
  const { Inheritance } = await import("../../db/environment/inheritance.ts");
  const { startInShell } = await import("../../base/process.ts");
  const inheritance = new Inheritance(folder);
  const running = startInShell(line, folder, inheritance.environment(inheritance.databaseVariables({}, databaseUrl)));
  // A tool that asks a question must not wait for ever.
  running.child.stdin?.end();
  const { code, how } = await running.exited.finally(() => running.end());
  forgetRefusals(databaseUrl);
  if (code !== 0) throw new Error(`${how}. ${running.errorSummary()}`);
}
