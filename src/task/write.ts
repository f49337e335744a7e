// Every command that makes a task file writes it here. `effectsOf`, in grade, turns a changeset into effects.
import { dump } from "js-yaml";
import { isRecord, type JsonObject } from "../base/json.ts";
import { groupBy } from "../base/maps.ts";
import { redact, storedJson, weakPasswords } from "../base/secrets.ts";
import { HANDOVERS, MESSAGES, REQUESTS } from "../state/changeset.ts";
import { type Effect, isMatcher, mapRefs, splitRef } from "./effect.ts";

export interface Comments {
  /** The path of `task.schema.json` from the file, for editors. */
  readonly schema?: string;
  /** Lines at the top of the file. */
  readonly notes?: readonly string[];
  /** A line above a key of the task. */
  readonly above?: Readonly<Record<string, string>>;
}

const LINE_WIDTH = 120;

/** The text of a task file. Credentials from the environment are taken out, and so are keys that say nothing. */
export function taskYaml(task: object, { schema, notes = [], above = {} }: Comments = {}): string {
  const comment = (text: string | undefined) =>
    text ? `# ${redact(text).replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, " ")}\n` : "";
  const sections = Object.entries(JSON.parse(storedJson(task, 0, weakPasswords()))).map(([key, whole]) => {
    const hasParts = (key === "user" || key === "reply") && isRecord(whole);
    const value = hasParts ? Object.fromEntries(Object.entries(whole).filter(([, part]) => !isEmpty(part))) : whole;
    // An empty `expect` or `solution` says that nothing may change.
    if (isEmpty(value) && key !== "expect" && key !== "solution") return "";
    const compact = dump({ [key]: value }, { flowLevel: 3, lineWidth: LINE_WIDTH });
    const fits = compact.split("\n").every((line) => line.length <= LINE_WIDTH);
    return comment(above[key]) + (fits ? compact : dump({ [key]: value }, { lineWidth: LINE_WIDTH }));
  });
  return [comment(schema && `yaml-language-server: $schema=${schema}`), ...notes.map(comment), ...sections].join("");
}

const isEmpty = (value: unknown) => typeof value === "object" && Object.keys(value ?? {}).length === 0;

/** Effects as `expect` writes them. Equal ones become one, with `times`. */
export function writtenExpect(effects: readonly Effect[]): object[] {
  const alike = groupBy(effects.map(writtenEffect), (written) => JSON.stringify(written));
  return [...alike.values()].map((same) => ({ ...same[0], times: same.length > 1 ? same.length : undefined }));
}

export function writtenEffect({ op, table, key, where, with: values = {}, as, atMost }: Effect): object {
  const verb = table === MESSAGES ? { send: true } : table === HANDOVERS ? { handover: true } : { [op]: table };
  if (table === REQUESTS) {
    // The status is the stand-in's doing, and an empty query says nothing. An empty body shows that none was forgotten.
    const { service, status: _, id: __, ...request } = values;
    const named = Object.entries(request).filter(
      ([name, value]) => !isEmpty(value) || (name === "body" && value !== null),
    );
    return { request: service, with: mapRefs(Object.fromEntries(named), renamed), times: atMost };
  }
  // An insert's other fields are free, so naming one that the system makes up would say nothing.
  const telling = Object.entries(values).filter(
    ([, value]) => !(op === "insert" && isMatcher(value) && value.generated),
  );
  const fields: JsonObject = Object.fromEntries(telling.map(([field, value]) => [field, mapRefs(value, renamed)]));
  return { ...verb, key, where, with: telling.length > 0 ? fields : undefined, as: as && nameFor(as), times: atMost };
}

const renamed = (ref: string) => [nameFor(splitRef(ref).name), splitRef(ref).field].filter(Boolean).join(".");
const nameFor = (name: string) => name.replace(/[^\w-]/g, "-");
