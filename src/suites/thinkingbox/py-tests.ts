import { EndstateError } from "../../base/errors.ts";
import { lineAt } from "../../base/files/text.ts";
import { isRecord } from "../../base/json.ts";
import { suggest } from "../../base/words.ts";
import { isText, placesIn, type Statement, statementsOf, textOf } from "../python/statements.ts";
import { topLevelOf } from "../python/top-level.ts";
import { checksOfFunction } from "./checks.ts";
import { type Fields, TEST_KEYS, type WrittenTest } from "./test-case.ts";
import { parseYaml } from "./yaml.ts";

/** The tests of a .py file by function name: each `def` whose docstring is YAML that starts with `!`. */
export function testsInPython(source: string, file: string): Map<string, () => WrittenTest> {
  const tests = new Map<string, () => WrittenTest>();
  let defaults: Fields = {};
  for (const item of topLevelOf(statementsOf(source, placesIn(source, file)))) {
    if (!("name" in item)) {
      if (holdsYaml(item)) defaults = { ...defaults, ...readDocstring(item, source, file).fields };
      continue;
    }
    const [docstring] = item.body;
    // A later function replaces an earlier one of its name, even when it is no test.
    tests.delete(item.name);
    if (!docstring || !holdsYaml(docstring)) continue;
    const inherited = defaults;
    tests.set(item.name, () => {
      const { fields, locate } = readDocstring(docstring, source, file);
      const unknown = Object.keys(fields).find((key) => !TEST_KEYS.includes(key));
      if (unknown !== undefined) {
        throw new EndstateError("bad_task", `${locate([unknown])}: ${item.name} has the unknown key "${unknown}".`, {
          hint: suggest(unknown, TEST_KEYS),
        });
      }
      return { fields: overDefaults(inherited, fields), locate, checks: checksOfFunction(item) };
    });
  }
  return tests;
}

function holdsYaml(statement: Statement): boolean {
  return isText(statement) && /^(\\\n)?!/.test(statement.literals[0]?.body ?? "");
}

function overDefaults(defaults: Fields, fields: Fields): Fields {
  const bothTagged = Array.isArray(defaults.tags) && Array.isArray(fields.tags);
  return { ...defaults, ...fields, ...(bothTagged && { tags: [defaults.tags, fields.tags].flat() }) };
}

function readDocstring(docstring: Statement, source: string, file: string): Omit<WrittenTest, "checks"> {
  const { text, sourceLines } = textOf(docstring, placesIn(source, file));
  const lineInFile = (line: number) => lineAt(source, docstring.offset) + (sourceLines[line - 1] ?? 0);
  const { value, locate } = parseYaml(unindent(text.slice(1), sourceLines), file, lineInFile);
  const fields = value ?? {};
  if (isRecord(fields)) return { fields, locate };
  throw new EndstateError("bad_file", `${locate([])}: this docstring starts with "!" but holds no keys.`, {
    hint: "Write YAML keys such as `query:` and `init:` in it, or remove the `!`.",
  });
}

const PAST_ANY_KEY = " ".repeat(64);

// Only spaces and tabs are blanks here: tasks hold no-break spaces, which `\s` and `trim` would take too.
const indentOf = (line: string) => line.search(/[^ \t]/);

/**
 * Removes the indentation of the first key. A `\n` escape inside a quoted value leaves lines to the left of that key.
 * PyYAML reads on, but stricter parsers stop, so those lines are moved right, where their blanks fold away all the same.
 */
function unindent(text: string, sourceLines: readonly number[]): string {
  const lines = text.split("\n").map((line) => (indentOf(line) === -1 ? "" : line));
  const margin = indentOf(lines.find((line) => line !== "" && line[indentOf(line)] !== "#") ?? "key:");
  const moved = lines.map((line, at) => {
    if (line === "" || indentOf(line) >= margin) return line.slice(margin);
    // A key or a comment that was typed out there must not become part of the value above it.
    const typedThere = sourceLines[at] !== sourceLines[at - 1] && /^[ \t]*(#|\w+:)/.test(line);
    return typedThere ? line.slice(indentOf(line)) : PAST_ANY_KEY + line;
  });
  return moved.join("\n");
}
