// Changes keys of one task in a user's file. The text outside those keys stays as it is, and no comment is lost.
import {
  Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  parseAllDocuments,
  parseDocument,
  type YAMLMap,
  YAMLSeq,
} from "yaml";
import { EndstateError } from "../../base/errors.ts";
import { storedJson, weakPasswords } from "../../base/secrets.ts";
import { taskYaml } from "../../task/write.ts";

/** Gives a key a value, or removes it. */
export function withKey(text: string, file: string, id: string, key: string, value: unknown): string {
  const task = taskIn(text, file, id);
  if (value === undefined) return splice(text, task, key, undefined);
  return splice(
    text,
    task,
    key,
    task.flow ? `${JSON.stringify(key)}: ${storedJson(value, 0, weakPasswords())}` : taskYaml({ [key]: value }),
  );
}

/** Adds an outcome to those that `expect` lists. */
export function withAlternative(text: string, file: string, id: string, effects: readonly object[]): string {
  const task = taskIn(text, file, id);
  const old = task.get("expect", true);
  const listed: unknown = isMap(old) ? old.get("anyOf", true) : undefined;
  const anyOf = isSeq(listed) ? listed : new YAMLSeq();
  if (anyOf !== listed) anyOf.add(old);
  anyOf.flow = false;
  if (task.flow) return withKey(text, file, id, "expect", { anyOf: [...anyOf.toJSON(), effects] });
  // What follows the old value stays where it is in the text.
  for (let last: unknown = old; isNode(last); last = isSeq(last) && !last.flow ? last.items.at(-1) : undefined) {
    if (isSeq(last)) last.comment = undefined;
  }
  anyOf.add(parseDocument(taskYaml({ expect: effects })).get("expect", true));
  const written = new Document({ expect: { anyOf } }).toString({ lineWidth: 0, verifyAliasOrder: false });
  return splice(text, task, "expect", written);
}

function taskIn(text: string, file: string, id: string): YAMLMap {
  const nodes = parseAllDocuments(text).flatMap(({ contents }): unknown[] =>
    isSeq(contents) ? contents.items : [contents],
  );
  const hasId = (node: YAMLMap) => {
    const written = node.get("id", true);
    return isScalar(written) && [String(written.value), written.source].includes(id);
  };
  const task = nodes.filter((node) => isMap(node)).find(hasId);
  if (task) return task;
  throw new EndstateError("bad_file", `${file}: the task "${id}" is not written out there.`, {
    hint: "Edit it by hand.",
  });
}

function splice(text: string, task: YAMLMap, key: string, written: string | undefined): string {
  const spans = task.items.map((pair) => {
    const [name, value] = [pair.key, pair.value].map((node) => (isNode(node) ? node.range : undefined));
    const start = name?.[0] ?? 0;
    return { key: String(pair.key), start, end: start + text.slice(start, value?.[1] ?? name?.[1]).trimEnd().length };
  });
  const at = spans.findIndex((span) => span.key === key);
  const [span, first, last] = [spans[at], spans[0], spans.at(-1)];
  if (!first || !last || (!span && written === undefined)) return text;
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const newLine = eol + " ".repeat(first.start - text.lastIndexOf("\n", first.start) - 1);
  const lines = written?.trimEnd().split("\n") ?? [];
  const joined = (parts: readonly string[]) => parts.join(newLine);
  if (!span) {
    const end = task.flow ? last.end : last.end + text.slice(last.end).search(/\r?\n|$/);
    return `${text.slice(0, end)}${task.flow ? ", " : newLine}${joined(lines)}${text.slice(end)}`;
  }
  const kept = commentsIn(written ?? "");
  const rest = task.flow ? "" : (/^[ \t]+#.*/.exec(text.slice(span.end))?.[0] ?? "");
  const lost = commentsIn(text.slice(span.start, span.end) + rest).filter((comment) => !kept.includes(comment));
  const after = text.slice(span.end + rest.length);
  const parts = [...lost, ...lines];
  if (written !== undefined) return text.slice(0, span.start) + joined(parts) + after;
  if (task.flow) return text.slice(0, span.start) + joined([...lost, ""]) + after.replace(/^\s*,\s*/, "");
  return parts.length > 0
    ? text.slice(0, span.start) + joined(parts) + after
    : text.slice(0, span.start) + after.trimStart();
}

function commentsIn(yaml: string): string[] {
  return [...new Lexer().lex(yaml)]
    .filter((token, at, all) => token.startsWith("#") && all[at - 1] !== "\x1f")
    .map((token) => token.trimEnd());
}
