import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { intCoreTag, type ScalarTagDefinition } from "js-yaml";
import { EndstateError } from "../base/errors.ts";
import { type Locate, parseDocument } from "../base/files/document.ts";
import { importModule } from "../base/files/module.ts";
import { lineAt, readText } from "../base/files/text.ts";
import { isRecord } from "../base/json.ts";

/** A task as it was written, not yet checked. */
export interface WrittenTask {
  readonly input: unknown;
  readonly locate: Locate;
}

const DATA_FILE = /\.(ya?ml|json)$/i;
const CODE_FILE = /(?<!\.d)\.[cm]?[jt]s$/i;
// Hidden files, an editor's backups, and files that lie beside tasks without being any.
const NOT_TASKS =
  /^[._~]|^node_modules$|^endstate-runs$|^(package(-lock)?|[jt]sconfig)\.json$|\.(schema\.json|(test|spec)\.\w+)$/i;

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();
export const isDataFile = (path: string) => DATA_FILE.test(path);
export const isCodeFile = (path: string) => CODE_FILE.test(path);

/** Reads a task file, or every task file in a folder and below it, in the order of their names. */
export async function readTaskFiles(path: string): Promise<WrittenTask[]> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) {
    throw new EndstateError("not_found", `${path} does not exist.`, {
      hint: "Put task files there, or say where they are with `tasks` in defineSuite.",
    });
  }
  if (!found.isDirectory()) return isCodeFile(path) ? tasksInModule(path) : tasksInDocument(path);

  const tasks: WrittenTask[] = [];
  for (const name of readdirSync(path).sort()) {
    const inner = join(path, name);
    if (NOT_TASKS.test(name) || !(isDataFile(name) || isCodeFile(name) || isFolder(inner))) continue;
    for (const task of await readTaskFiles(inner)) tasks.push(task);
  }
  return tasks;
}

/** As numbers, a zip code would lose its 0, a phone number its + and a 64-bit id its last digits. */
const wholeNumberTag: ScalarTagDefinition = {
  ...intCoreTag,
  resolve(source, ...rest) {
    const value = intCoreTag.resolve(source, ...rest);
    const loses = typeof value === "number" && (!Number.isSafeInteger(value) || /^(0\d+|\+\d{8,})$/.test(source));
    return loses ? source : value;
  },
};

export const parseTaskText = (text: string, file: string) => parseDocument(text, file, { tags: [wholeNumberTag] });

export function tasksInDocument(file: string, text = readText(file)): WrittenTask[] {
  const { value, locate } = parseTaskText(text, file);
  if (value === undefined || value === null) {
    throw new EndstateError("bad_file", `${file}:1: the file is empty.`, { hint: "Write a task in it, or delete it." });
  }
  if (!Array.isArray(value)) return [{ input: value, locate }];
  // A stray `---` at the end of a file makes an empty document.
  return value.flatMap((input, at) => (input === null ? [] : { input, locate: (path) => locate([at, ...path]) }));
}

async function tasksInModule(file: string): Promise<WrittenTask[]> {
  const { default: main, ...named } = await importModule(file);
  const looksLikeTask = (value: unknown) => isRecord(value) && "id" in value && "user" in value;
  const inputs = new Set([...[main ?? []].flat(), ...Object.values(named).flat().filter(looksLikeTask)]);
  // A file that exports no task may hold helpers, but one that defines a task and keeps it would be skipped in silence.
  if (inputs.size === 0 && /^defineTask\(|^const \w+ = defineTask\(/m.test(readText(file))) {
    throw new EndstateError("bad_file", `${file} defines a task and does not export it.`, {
      hint: "Write `export default defineTask(…)`.",
    });
  }
  return [...inputs].map((input) => writtenInCode(input, file));
}

/** Code has no positions, so a task is placed at the line that holds its id. */
export function writtenInCode(input: unknown, file: string): WrittenTask {
  const locate = () => {
    const text = readText(file);
    const id = isRecord(input) ? String(input.id) : "";
    const offset = ['"', "'", "`"].map((quote) => text.indexOf(quote + id + quote)).find((at) => at !== -1);
    return offset === undefined ? file : `${file}:${lineAt(text, offset)}`;
  };
  return { input, locate };
}
