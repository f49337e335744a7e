import { isJsonList, isJsonObject, type Json, type Leaf, leavesOf, own, withLeaf } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import type { Random } from "../../base/random.ts";
import type { Task } from "../../task/task.ts";
import type { Call } from "../../world/call.ts";
import { SQL_TOOL } from "../../world/steps.ts";
import { toolsOf } from "../../world/world.ts";

export type SlipKind = "wrong_value" | "extra_effect" | "missing_effect";

/** What a suite's solutions do. A value or a call from another task is a likelier mistake than a random one. */
export interface Habits {
  readonly values: ReadonlyMap<string, readonly Leaf[]>;
  readonly calls: ReadonlyMap<string, readonly Call[]>;
}

const argumentId = (task: Task, tool: string, path: readonly string[]) => [task.world.name, tool, ...path].join("\0");

export function habitsOf(suite: readonly Task[]): Habits {
  const values = new Map<string, Leaf[]>();
  const calls = new Map<string, Call[]>();

  for (const task of suite) {
    for (const call of task.solution?.calls ?? []) {
      if (!own(task.world.tools, call.tool)?.readOnly) cached(calls, task.world.name, () => []).push(call);
      for (const [path, value] of argumentsOf(call))
        cached(values, argumentId(task, call.tool, path), () => []).push(value);
    }
  }
  return { values, calls };
}

interface Material {
  readonly task: Task;
  /** For each call of the solution, whether it changed anything. */
  readonly wrote: readonly boolean[];
  readonly habits: Habits;
  readonly random: Random;
}

const BORROWED_CALLS = 8;

/** Edits of the solution that may turn out to be a slip of this kind. */
export function candidateSlips(kind: SlipKind, material: Material): Call[][] {
  const { task, wrote, habits, random } = material;
  const calls = task.solution?.calls ?? [];
  const writes = [...calls.entries()].filter(([at]) => wrote[at]);
  switch (kind) {
    case "missing_effect":
      // Stopping early also drops the calls that depend on a dropped one.
      return writes.flatMap(([at]) => [calls.toSpliced(at, 1), calls.slice(0, at)]);
    case "extra_effect": {
      const others = habits.calls.get(task.world.name) ?? [];
      const borrowed = Array.from({ length: Math.min(BORROWED_CALLS, others.length) }, () => random.pick(others));
      return [...writes.map(([, call]) => call), ...borrowed].map((call) => [...calls, call]);
    }
    case "wrong_value":
      return writes.flatMap(([at, call]) =>
        argumentsOf(call).flatMap(([path, value]) => {
          const isSql = call.tool === SQL_TOOL && path[0] === "sql";
          const others = isSql
            ? withOtherLiterals(String(value), material)
            : [otherValue(call.tool, path, value, material)];
          return others.map((other) => calls.with(at, { ...call, args: withLeaf(call.args, path, other) }));
        }),
      );
  }
}

const LITERAL = /'(?:[^']|'')*'|(?<![\w$.])\d+(?:\.\d+)?\b/g;

/** The statement with each of its literals changed in turn. A text becomes one that the suite's SQL has elsewhere. */
function withOtherLiterals(sql: string, { task, habits, random }: Material): string[] {
  const statements = habits.values.get(argumentId(task, SQL_TOOL, ["sql"])) ?? [];
  const seen = `${sql} ${random.pick([sql, ...statements])}`.match(LITERAL) ?? [];
  return [...sql.matchAll(LITERAL)].flatMap(({ 0: literal, index }) => {
    const others = literal.startsWith("'")
      ? [`${literal.slice(0, -1)}1'`, ...seen.filter((text) => text.startsWith("'") && text !== literal).slice(-2)]
      : [Number(literal) * 2 || 5];
    return others.map((other) => sql.slice(0, index) + other + sql.slice(index + literal.length));
  });
}

function otherValue(tool: string, path: readonly string[], value: Leaf, { task, habits, random }: Material): Leaf {
  if (typeof value === "boolean") return !value;
  if (typeof value === "number") return value === 0 ? random.pick([5, 10, 15]) : value * 2;
  const seen = habits.values.get(argumentId(task, tool, path)) ?? [];
  const others = seen.filter((other) => other !== value);
  if (others.length > 0) return random.pick(others);
  const schema = toolsOf(task.world).find(({ name }) => name === tool)?.inputSchema;
  const choices = choicesAt(schema, path).filter((choice) => choice !== value);
  return choices.length > 0 ? random.pick(choices) : `${value}1`;
}

function choicesAt(schema: Json | undefined, path: readonly string[]): string[] {
  if (!isJsonObject(schema)) return [];
  if (isJsonList(schema.anyOf)) return schema.anyOf.flatMap((option) => choicesAt(option, path));
  const [step, ...rest] = path;
  if (step === undefined) return isJsonList(schema.enum) ? schema.enum.filter((one) => typeof one === "string") : [];
  return choicesAt(isJsonObject(schema.properties) ? own(schema.properties, step) : schema.items, rest);
}

const argumentsOf = ({ args }: Call) => leavesOf(args).filter(([path]) => !path.includes("$result"));
