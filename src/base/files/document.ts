import {
  CORE_SCHEMA,
  EVENT_ID,
  type Event,
  getScalarValue,
  loadAll,
  mergeTag,
  parseEvents,
  type TagDefinition,
  YAMLException,
} from "js-yaml";
import { EndstateError } from "../errors.ts";
import { MAX_NESTING } from "../json.ts";
import { plural } from "../words.ts";
import { requireBoundedAliases, tooDeep } from "./bounds.ts";
import { likelyMistake } from "./mistakes.ts";
import { lineAt, readText } from "./text.ts";

const MAX_ALIASES = 10_000;
const MAX_MERGED_KEYS = 500_000;

export type Path = readonly PropertyKey[];

/** Says where a value stands, as `file:line`, given the keys and indexes that lead to it. */
export type Locate = (path: Path) => string;

export interface Document {
  readonly value: unknown;
  readonly locate: Locate;
}

const usualSchema = CORE_SCHEMA.withTags(mergeTag);

/** Reads a YAML or JSON file. Several YAML documents in one file are read as a list, and an empty file as undefined. */
export function readDocument(file: string): Document {
  return parseDocument(readText(file), file);
}

export interface ParseOptions {
  /** Read some kinds of value in another way than the core schema does. */
  readonly tags?: readonly TagDefinition[];
  /** For text that was cut out of `file`: the line there of each of its own lines. Both count from 1. */
  readonly lineInFile?: (line: number) => number;
}

export function parseDocument(text: string, file: string, options: ParseOptions = {}): Document {
  const { tags, lineInFile = (line) => line } = options;
  const schema = tags ? usualSchema.withTags(tags) : usualSchema;
  let documents: unknown[];
  try {
    documents = loadAll(text, {
      schema,
      maxDepth: MAX_NESTING,
      maxAliases: MAX_ALIASES,
      maxTotalMergeKeys: MAX_MERGED_KEYS,
    });
  } catch (cause) {
    if (!(cause instanceof YAMLException)) throw cause;
    const line = (cause.mark?.line ?? 0) + 1;
    const place = `${file}:${lineInFile(line)}`;
    if (cause.reason.includes("maxDepth")) throw tooDeep(place);
    if (cause.reason.includes("maxAliases")) {
      throw new EndstateError(
        "too_large",
        `${place}: the file has more than ${plural(MAX_ALIASES, "alias", "aliases")}.`,
        {
          hint: "Split it into several files.",
        },
      );
    }
    if (cause.reason.includes("maxTotalMergeKeys")) {
      throw new EndstateError("too_large", `${place}: \`<<\` merges more than ${plural(MAX_MERGED_KEYS, "key")}.`, {
        hint: "Split it into several files.",
      });
    }
    const language = /\.json$/i.test(file) ? "JSON" : "YAML";
    const fix = likelyMistake(text, line) ?? "Check the brackets, quotes and indentation here and just above.";
    throw new EndstateError("bad_file", `${place}: broken ${language}: ${cause.reason}.`, {
      hint: `${fix}\n${cause.mark?.snippet ?? ""}`.trimEnd(),
      cause,
    });
  }
  if (text.includes("&") && text.includes("*")) requireBoundedAliases(documents, text.length, file);
  const several = documents.length > 1;
  return {
    value: several ? documents : documents[0],
    locate: (path) => `${file}:${lineInFile(lineAt(text, offsetOf(text, several ? path : [0, ...path])))}`,
  };
}

/** Parses again, since positions are needed only for an error. Gives the deepest part of `path` that exists. */
function offsetOf(text: string, path: Path): number {
  const events = parseEvents(text, { maxDepth: MAX_NESTING });
  let children = childrenOf(events, -1).map((document) => document + 1);
  let inMapping = false;
  let offset = 0;
  for (const step of path) {
    const position: number = inMapping
      ? children.findIndex((at, index) => index % 2 === 0 && scalarText(text, events[at]) === String(step))
      : Number(step);
    const named: number | undefined = children[position];
    const value: number | undefined = inMapping ? children[position + 1] : named;
    if (named === undefined || value === undefined) break;
    offset = startOf(events[named]) ?? offset;
    inMapping = events[value]?.type === EVENT_ID.MAPPING;
    children = opens(events[value]) ? childrenOf(events, value) : [];
  }
  return offset;
}

function childrenOf(events: readonly Event[], parent: number): number[] {
  const children: number[] = [];
  for (let at = parent + 1, depth = 0; at < events.length && depth >= 0; at++) {
    if (events[at]?.type === EVENT_ID.POP) depth--;
    else if (depth === 0) children.push(at);
    if (opens(events[at])) depth++;
  }
  return children;
}

function opens(event: Event | undefined): boolean {
  return event?.type === EVENT_ID.MAPPING || event?.type === EVENT_ID.SEQUENCE || event?.type === EVENT_ID.DOCUMENT;
}

function scalarText(text: string, event: Event | undefined): string | undefined {
  return event?.type === EVENT_ID.SCALAR ? getScalarValue(text, event) : undefined;
}

function startOf(event: Event | undefined): number | undefined {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart < 0 ? undefined : event.valueStart;
  return event && "start" in event ? event.start : undefined;
}
