import { messageOf } from "../base/errors.ts";
import { isJsonObject, type JsonObject, own } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import { pause } from "../base/pause.ts";
import { type Changeset, callThatWrote } from "../state/changeset.ts";
import type { Called } from "../task/transcript.ts";
import { plainChanges, type RowReader, readDb, readThrough } from "../world/db.ts";
import { isRefusal } from "../world/refusal.ts";
import type { Breach, Rule } from "../world/rules.ts";
import { InvalidRow } from "../world/search.ts";
import { DEFAULT_ACTOR } from "../world/tool.ts";
import { clockOf, shapesOf, toolsOf, type World } from "../world/world.ts";
import type { Finding } from "./finding.ts";
import { groupFindings } from "./group.ts";
import { ifMeant, isRealName } from "./slips.ts";

export interface RuleCheck {
  readonly world: World;
  readonly changes: Changeset;
  readonly calls: readonly Called[];
  /** The state with the changes applied. */
  readonly rows: RowReader;
  readonly actor?: string;
  readonly facts?: JsonObject;
  /** When the changes were made. Without it, by the world's clock. */
  readonly now?: Date;
  /** In place of the world's. */
  readonly rules?: readonly Rule[];
  /** Also run the rules that only ask for a review. A test has no reviewer, and needing one is no fault. */
  readonly withReviews?: boolean;
}

/**
 * The rules that a changeset breaks. A rule that throws is broken; a failure to read `rows` is thrown.
 * One that may be misspelt asks for a review, with or without `withReviews`.
 */
export async function checkRules(check: RuleCheck): Promise<Finding[]> {
  const { world, actor = DEFAULT_ACTOR, facts = {}, now = clockOf(world) } = check;
  const rules = (check.rules ?? world.rules).filter(({ action }) => action !== "review" || check.withReviews);
  if (rules.length === 0) return [];

  const changes = plainChanges(check.changes, world);
  const calls = check.calls
    .filter((call) => !call.own && tookEffect(call))
    .map((call) => ({ ...withDefaults(call, world), changes: plainChanges(call.changes, world) }));
  const failedReads: unknown[] = [];
  const db = readDb(world.tables, noticingFailures(check.rows, failedReads));
  const context = { db, changes, calls, actor, facts, now };
  const tools = new Map(check.calls.map(({ number, tool }) => [number, tool]));
  const findings: Finding[] = [];
  for (const rule of rules) {
    try {
      const breaches = await rule.check(context);
      for (const breach of breaches) if (!breach.slips) findings.push(findingOf(rule, breach, tools));
      const doubts = groupBy(breaches, ({ slips }) => slips && ifMeant(slips));
      for (const [condition, [doubt]] of doubts) {
        if (!doubt?.slips) continue;
        const areReal = await Promise.all(doubt.slips.map((slip) => isRealName(slip, world, db)));
        if (areReal.includes(true)) continue;
        const message = `The rule "${rule.name}" is broken ${condition}.`;
        findings.push({ ...findingOf(rule, doubt, tools), message, review: true });
      }
    } catch (error) {
      const message = `The rule "${rule.name}" could not be checked, so it denies: ${messageOf(error)}`;
      findings.push({ kind: "rule_broken", by: "rules", rule: rule.name, ruleKind: rule.kind, message, threw: true });
    }
    // An outage says nothing about the changes, even if the rule caught it.
    if (failedReads.length > 0) throw failedReads[0];
  }
  return groupFindings(findings, shapesOf(world));
}

/** After an injected fault, the outcome is only what the agent was told. */
function tookEffect({ outcome, fault, changes }: Called): boolean {
  return changes.length > 0 || (outcome === "ok" && (fault?.ran ?? true));
}

/** An agent must not slip past a limit by leaving an argument to its default. */
function withDefaults(call: Called, world: World): Called {
  const defaults = cached(defaultsByWorld, world, () => defaultsOf(world)).get(call.tool);
  return defaults && isJsonObject(call.args) ? { ...call, args: { ...defaults, ...call.args } } : call;
}

const defaultsByWorld = new WeakMap<World, ReadonlyMap<string, JsonObject>>();

function defaultsOf(world: World): ReadonlyMap<string, JsonObject> {
  const byTool = new Map<string, JsonObject>();
  for (const { name, inputSchema } of toolsOf(world)) {
    const defaults = Object.entries(isJsonObject(inputSchema.properties) ? inputSchema.properties : {}).flatMap(
      ([argument, schema]) =>
        isJsonObject(schema) && schema.default !== undefined ? [[argument, schema.default] as const] : [],
    );
    if (defaults.length > 0) byTool.set(name, Object.fromEntries(defaults));
  }

  return byTool;
}

function noticingFailures(rows: RowReader, failures: unknown[]): RowReader {
  const noticing = async <Value>(read: () => Value | Promise<Value>) => {
    await pause();
    try {
      return await read();
    } catch (error) {
      // Asking for a column that is not there is the rule's own fault, and no outage.
      if (!(error instanceof InvalidRow || isRefusal(error))) failures.push(error);
      throw error;
    }
  };
  return readThrough(rows, noticing);
}

function findingOf(rule: Rule, breach: Breach, tools: ReadonlyMap<unknown, string>): Finding {
  const { change, field } = breach;
  const call = breach.call ?? (change && callThatWrote(change, field));
  const tool = tools.get(call);
  const actual = field === undefined ? undefined : own(change?.after, field);
  return {
    kind: "rule_broken",
    by: "rules",
    rule: rule.name,
    ruleKind: rule.kind,
    message: rule.hint ? `${breach.message} ${rule.hint}` : breach.message,
    ...(change && { op: change.op, table: change.table, key: change.key }),
    ...(field !== undefined && { field }),
    ...(actual !== undefined && { actual }),
    ...(call !== undefined && { call }),
    ...(tool !== undefined && { tool }),
    ...(rule.action === "review" && { review: true }),
  };
}
