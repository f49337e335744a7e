import { EndstateError } from "../../base/errors.ts";
import { keepSecretsIn } from "../../base/secrets.ts";

export interface CommandLine {
  readonly program: string;
  readonly args: readonly string[];
  /** From the `NAME=value` words before the program. */
  readonly env: Readonly<Record<string, string>>;
}

// A backslash is a path's separator on Windows, so it escapes only a space, or a double quote within double quotes.
const WORD = /(?:"(?:\\"|[^"])*"|'[^']*'|\\ |[^\s"'])+/g;
const QUOTING = /"((?:\\"|[^"])*)"|'([^']*)'|\\( )/g;
const SHELL_OPERATOR = /^(\|\|?|&&?|;|<|\d?>.*)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

/** Splits a command into words, in the same way on every system. No shell is involved, and nothing is expanded. */
export function parseCommandLine(line: string): CommandLine {
  const refuse = (problem: string, hint: string) =>
    new EndstateError("bad_option", `The agent's command ${problem}.`, { hint });
  if (line.replace(WORD, "").trim()) throw refuse("has a quote that is not closed", "Close it.");
  const written = line.match(WORD) ?? [];
  const operator = written.find((word) => SHELL_OPERATOR.test(word));
  if (operator) {
    throw refuse(`uses ${operator}, and no shell runs it`, `Put it in a script, or name a shell: "cmd:sh -c '…'".`);
  }

  const words = written.map((word) =>
    word.replace(QUOTING, (_, double?: string, single?: string) => double?.replaceAll('\\"', '"') ?? single ?? " "),
  );
  const env: Record<string, string> = {};
  for (const [at, word] of words.entries()) {
    const [, name, value = ""] = ASSIGNMENT.exec(word) ?? [];
    if (name === undefined) return { program: word, args: words.slice(at + 1), env };
    env[name] = value;
    keepSecretsIn({ [name]: value });
  }
  throw refuse("is empty", 'Write it like "cmd:python agent.py".');
}
