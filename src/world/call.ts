import { asJson, isRecord, type Json, own } from "../base/json.ts";
import type { Random } from "../base/random.ts";
import { shorten, showValue, suggest } from "../base/words.ts";
import { CALLS, type Change, HANDOVERS, MESSAGES } from "../state/changeset.ts";
import type { Row } from "../state/rows.ts";
import { openDb, type RowAccess } from "./db.ts";
import { describeIssues } from "./issues.ts";
import { parseOften } from "./parse.ts";
import { isRefusal } from "./refusal.ts";
import { DEFAULT_ACTOR, type SqlSession, type ToolContext, type Toolset } from "./tool.ts";

/** A call to make, as solutions and recordings write it. */
export interface Call {
  readonly tool: string;
  readonly args?: Json;
  /** In a solution, says that the call is meant to fail. */
  readonly fails?: boolean;
}

export type Outcome = "ok" | "refused" | "invalid_arguments" | "unknown_tool";

/** What an agent gets back from a call. */
export interface ToolReply {
  readonly outcome: Outcome;
  /** The tool's value, or `{ error, tool }` when the outcome is not `ok`. */
  readonly result: Json;
}

export interface CallResult extends ToolReply {
  /** What this call alone changed. */
  readonly changes: readonly Change[];
}

export interface Called extends CallResult {
  readonly kind: "call";
  /** From 1. Changes and findings name a call by this. */
  readonly number: number;
  readonly tool: string;
  /** As sent. Arguments that were not JSON are kept as text. */
  readonly args: Json;
  /** The fault that the harness injected here. `outcome` and `result` are then what the agent saw. */
  readonly fault?: InjectedFault;
  /** It was made on a draft that did not commit. */
  readonly dropped?: boolean;
  /** A step with a tool of the agent's own, which we saw or were told of, and did not run. */
  readonly own?: true;
}

export interface InjectedFault {
  readonly kind: string;
  /** Whether the tool ran all the same. */
  readonly ran: boolean;
  /** What the tool really gave. */
  readonly reply?: ToolReply;
}

/** The text that a model reads. */
export function replyText({ result }: ToolReply): string {
  return typeof result === "string" ? result : JSON.stringify(result);
}

export function failedReply(outcome: Exclude<Outcome, "ok">, tool: string, error: string): ToolReply {
  return { outcome, result: { error, tool } };
}

/** The same, in the world's own form if it has one. */
export function failedIn(
  world: { errorResult?(message: string): Json },
  outcome: Exclude<Outcome, "ok">,
  tool: string,
  error: string,
): ToolReply {
  return world.errorResult ? { outcome, result: world.errorResult(error) } : failedReply(outcome, tool, error);
}

export function unknownTool(name: string, known: readonly string[]): ToolReply {
  const shown = shorten(name, 100);
  return failedReply("unknown_tool", shown, `There is no tool named "${shown}". ${suggest(shown, known)}`);
}

export interface CallEnvironment extends Partial<Pick<ToolContext, "actor" | "facts">> {
  /** Also takes the rows of `$messages`, `$handovers` and `$calls`. */
  readonly access: RowAccess;
  readonly now: Date;
  readonly random: Random;
  readonly sql?: SqlSession;
}

/**
 * Validates a call and runs its tool. The caller makes it atomic, by keeping the writes only if the outcome is `ok`.
 * A tool's bug is thrown.
 */
export async function runTool(world: Toolset, name: string, args: unknown, on: CallEnvironment): Promise<ToolReply> {
  const tool = own(world.tools, name);
  if (!tool) return unknownTool(name, Object.keys(world.tools));
  const failed = (outcome: "refused" | "invalid_arguments", message: string) => failedIn(world, outcome, name, message);

  const given = args ?? {};
  if (!isRecord(given)) return failed("invalid_arguments", `Arguments must be an object, got ${showValue(given)}.`);
  const parsed = parseOften(tool.input, given);
  if (!parsed.success) return failed("invalid_arguments", `Invalid arguments: ${describeIssues(parsed.error, given)}`);

  try {
    if (tool.held) await recordEffect(on.access, CALLS, { tool: name, args: given });
    return { outcome: "ok", result: asJson(await tool.run(parsed.data, contextFor(world, on))) };
  } catch (error) {
    if (isRefusal(error)) return failed("refused", error.message);
    throw error;
  }
}

async function recordEffect(access: RowAccess, table: string, fields: object): Promise<void> {
  if ("id" in fields) throw new Error('A message or handover is given its own "id". Give that field another name.');
  await access.insert(table, asJson({ ...fields, id: await access.nextSerial(table) }) as Row);
}

function contextFor(world: Toolset, on: CallEnvironment): ToolContext {
  const { access, now, random, actor = DEFAULT_ACTOR, facts = {} } = on;
  return {
    db: openDb(world.tables, access),
    actor,
    facts,
    "~sql": on.sql,
    now,
    random,
    knowledge: world.knowledge,
    send: (message) => recordEffect(access, MESSAGES, message),
    handOver: (handover) => recordEffect(access, HANDOVERS, handover),
  };
}
