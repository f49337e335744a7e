import { own } from "../../base/json.ts";
import { type Parameter, parametersOf } from "./arguments.ts";
import { COMMANDS, columnsOf } from "./commands.ts";
import type { Session } from "./session.ts";

/** What the last word of a line could become, and that word, as readline wants them. */
export function complete(session: Session, line: string): [string[], string] {
  const words = line.trimStart().split(/\s+/);
  const word = words.pop() ?? "";
  const options = optionsAfter(session, words, word).filter((option) => option.startsWith(word));
  const [only, ...others] = options;
  return [only && others.length === 0 && !only.endsWith("=") ? [`${only} `] : options, word];
}

function optionsAfter(session: Session, [first, ...rest]: readonly string[], word: string): readonly string[] {
  const { tools } = session.seat.conversation;
  if (first === undefined) return [...tools.map(({ name }) => name), ...Object.keys(COMMANDS), "/quit"];
  if (first === "/rows" && rest[0]) return pairOptions(columnsOf(session, rest[0]), rest, word);
  if (first.startsWith("/")) return rest.length === 0 ? (own(COMMANDS, first)?.choices?.(session) ?? []) : [];
  const tool = tools.find(({ name }) => name === first);
  return tool ? pairOptions(parametersOf(tool.inputSchema), rest, word) : [];
}

function pairOptions(parameters: readonly Parameter[], written: readonly string[], word: string): string[] {
  const begun = parameters.find(({ name }) => word.startsWith(`${name}=`));
  if (!begun)
    return parameters.map(({ name }) => `${name}=`).filter((lead) => !written.some((pair) => pair.startsWith(lead)));
  const values = begun.types.includes("boolean") ? ["true", "false"] : begun.choices;
  return values.map((value) => `${begun.name}=${/\s/.test(value) ? JSON.stringify(value) : value}`);
}
