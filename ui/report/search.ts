// The search reads what the page shows of a trial, and not the JSON that holds it.
import type { Packed } from "../../src/report/html/page.ts";
import type { Change } from "../../src/state/changeset.ts";
import type { Entry } from "../../src/task/transcript.ts";
import { faultText, payloadTexts, valueText } from "./trial/conversation.tsx";
import { kindOf } from "./trial/evidence.tsx";
import { tableName } from "./trial/values.tsx";
import { chunksOf } from "./unpack.ts";

export interface Search {
  /** The one task that was asked for. */
  readonly task?: string;
  /** In lower case. */
  readonly text: string;
}

/** `task:ID` singles a task out, as does a number that is a task's id. In quotes, anything is text. */
export function readSearch(typed: string, ids: readonly string[]): Search {
  const text = typed.trim().toLowerCase();
  const [, quoted] = /^"([^"]+)"$/.exec(text) ?? [];
  if (quoted) return { text: quoted };
  const [, named, number] = /^(?:task(?::\s*|\s+)(.+)|#?(\d+))$/.exec(text) ?? [];
  const task = ids.find((id) => id.toLowerCase() === (named ?? number));
  return task === undefined ? { text } : { task, text: "" };
}

function changeTexts({ table, key, before, after }: Change): string[] {
  return [tableName(table), key, valueText(before), valueText(after)];
}

function entryTexts(entry: Entry): string[] {
  if (entry.kind !== "call") return [entry.text];
  const { tool, fault, changes } = entry;
  return [tool, ...payloadTexts(entry), fault ? faultText(fault) : "", ...changes.flatMap(changeTexts)];
}

const TEXTS = {
  verdict(line: string) {
    const { findings, error, ruling }: Packed["verdict"] = JSON.parse(line);
    return [error ?? "", ruling?.reason ?? "", ...findings.flatMap((finding) => [kindOf(finding), finding.message])];
  },
  transcript(line: string) {
    const { entries, changes, reason = "" }: Packed["transcript"] = JSON.parse(line);
    return [reason, ...entries.flatMap(entryTexts), ...changes.flatMap(changeTexts)];
  },
};

/** The ids of a run's trials whose findings or conversation hold `text`, a chunk at a time. */
export async function* trialsHolding(run: number, text: string): AsyncGenerator<string[]> {
  // Most conversations lack one of the words, and need not be parsed. The page has words of its own for some steps.
  const words = text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const mayHold = (line: string) => words.every((word) => line.includes(word)) || /"fault":|"table":"\$/.test(line);
  for (const kind of ["verdict", "transcript"] as const) {
    const holds = (line: string) =>
      (kind === "verdict" || mayHold(line.toLowerCase())) &&
      TEXTS[kind](line).some((part) => part.toLowerCase().includes(text));
    for await (const { ids, lines } of chunksOf(kind, run)) yield ids.filter((_, at) => holds(lines[at] ?? ""));
  }
}
