import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { isJsonList, type Json, type JsonObject, own } from "../base/json.ts";
import { showValue, suggest } from "../base/words.ts";
import type { Locate, Path } from "../files/document.ts";
import { CALLS, HANDOVERS, MESSAGES, SCHEMA } from "../state/changeset.ts";
import { keyOf, keyText } from "../state/rows.ts";
import type { Key, RowOf } from "./db.ts";
import { type Effect, isMatcher, MATCHER_KEYS, type Matcher, matchersIn, splitRef } from "./effect.ts";
import { describeIssues } from "./issues.ts";
import type { Table, Tables } from "./table.ts";
import type { World } from "./world.ts";

type Values<Stored> = { readonly [Field in keyof Stored]?: Stored[Field] | Matcher };

interface Counted {
  /** In `expect`, how many such changes there must be; the default is 1. In `allow`, the most there may be. */
  readonly times?: number;
}

type RowEffect<Name, Stored> =
  | { readonly insert: Name; readonly with?: Values<Stored>; readonly as?: string }
  | { readonly update: Name; readonly key?: Key; readonly where?: Values<Stored>; readonly with?: Values<Stored> }
  | { readonly delete: Name; readonly key?: Key; readonly where?: Values<Stored> };

/** An effect as tasks write it. */
export type EffectInput<Of extends Tables = Tables> = Counted &
  (
    | { [Name in keyof Of & string]: RowEffect<Name, RowOf<Of[Name]>> }[keyof Of & string]
    | { readonly insert: typeof CALLS; readonly with?: { readonly tool?: string; readonly args?: Json } }
    | { readonly send: string | true; readonly with?: JsonObject }
    | { readonly handover: string | true; readonly with?: JsonObject }
  );

const MOST_TIMES = 1000;
const values = z.record(z.string(), z.json());
const keyPart = z.union([z.string(), z.number()]);

export const effectSchema = z.strictObject({
  insert: z.string().optional().describe("The table that gets a new row."),
  update: z.string().optional().describe("The table in which a row changes."),
  delete: z.string().optional().describe("The table that loses a row."),
  send: z
    .union([z.string(), z.literal(true)])
    .optional()
    .describe("A message goes out on this channel, or on any."),
  handover: z
    .union([z.string(), z.literal(true)])
    .optional()
    .describe("The case goes to this team, or to any."),
  key: z
    .union([keyPart, z.array(keyPart)])
    .optional()
    .describe("The key of the row to update or delete."),
  where: values.optional().describe("Picks the row to update or delete by the values that it had before."),
  with: values.optional().describe(`The values that the row is left with. Matchers: ${MATCHER_KEYS.join(", ")}.`),
  as: z
    .string()
    .regex(/^[\w-]+$/)
    .optional()
    .describe("Names the inserted row, so that { ref: name } can point at it."),
  times: z.int().min(1).max(MOST_TIMES).optional().describe("How many such changes are expected, or at most allowed."),
});

export type WrittenEffect = z.output<typeof effectSchema>;

const bound = z.union([z.number(), z.string().regex(/^\d{4}-\d\d-\d\d/, "expected a number or an ISO date")]);
const matcherSchema = z.looseObject({
  any: z.literal(true).optional(),
  generated: z.literal(true).optional(),
  oneOf: z.array(z.unknown()).min(1).optional(),
  min: bound.optional(),
  max: bound.optional(),
  pattern: z.string().refine(compiles, "expected a regular expression").optional(),
  ref: z.string().optional(),
});

function compiles(pattern: string): boolean {
  try {
    return new RegExp(pattern) instanceof RegExp;
  } catch {
    return false;
  }
}

const VERBS = ["insert", "update", "delete", "send", "handover"] as const;
const OPTIONS = {
  insert: ["with", "as"],
  update: ["key", "where", "with"],
  delete: ["key", "where"],
  send: ["with"],
  handover: ["with"],
};

export interface EffectList {
  readonly world: World;
  readonly use: "expect" | "allow";
  /** Says where a path inside the list stands. */
  readonly locate: Locate;
  /** The expected effects whose names an allowed effect may refer to. */
  readonly named?: readonly Effect[];
}

type Refuse = (path: Path, problem: string, hint: string) => never;

/** Checks written effects against their world. A table, field or value that could never match is an error. */
export function readEffects(written: readonly unknown[], list: EffectList): Effect[] {
  const effects = written.map((input, at) => {
    const refuse: Refuse = (path, problem, hint) => {
      throw new EndstateError("bad_task", `${list.locate([at, ...path])}: ${problem}`, { hint });
    };
    const parsed = effectSchema.safeParse(input);
    if (!parsed.success) {
      const hint = `An effect has the keys ${Object.keys(effectSchema.shape).join(", ")}.`;
      return refuse([], describeIssues(parsed.error, input), hint);
    }
    const { times, as } = parsed.data;
    if (as !== undefined && (times !== undefined || list.use === "allow")) {
      refuse(["as"], "`as` can name only a single expected row.", "Leave out `as`, or expect the row once.");
    }
    return { effect: readEffect(parsed.data, list.world, refuse), times, refuse };
  });

  const named = list.named ?? effects.map(({ effect }) => effect);
  const seen = new Set<string>();
  for (const { effect, refuse } of effects) {
    checkRefs(effect, named, list.world, refuse);
    const identity = effect.as ?? (effect.key === undefined ? undefined : `${effect.table} ${effect.key}`);
    if (identity === undefined || list.use === "allow") continue;
    if (seen.has(identity)) refuse([], `"${identity}" is expected twice.`, "A row ends in one state: join the two.");
    seen.add(identity);
  }
  return effects.flatMap(({ effect, times }) => {
    if (list.use === "expect") return Array.from({ length: times ?? 1 }, () => ({ ...effect }));
    return times === undefined ? effect : { ...effect, atMost: times };
  });
}

function readEffect(written: WrittenEffect, world: World, refuse: Refuse): Effect {
  const [verb, another] = VERBS.filter((name) => written[name] !== undefined);
  if (!verb || another) {
    return refuse([], `an effect needs exactly one of ${VERBS.join(", ")}.`, "Start each effect with its own `-`.");
  }
  const stray = (["key", "where", "with", "as"] as const).find(
    (option) => written[option] !== undefined && !OPTIONS[verb].includes(option),
  );
  if (stray) refuse([stray], `\`${verb}\` takes no \`${stray}\`.`, `It takes ${OPTIONS[verb].join(", ")}.`);

  const target = written[verb] ?? true;
  if (verb === "send" || verb === "handover") {
    const first = target === true ? {} : { [verb === "send" ? "channel" : "to"]: target };
    const fields = readValues({ ...first, ...written.with }, undefined, ["with"], refuse);
    return { op: "insert", table: verb === "send" ? MESSAGES : HANDOVERS, with: fields };
  }

  const name = String(target);
  const table = own(world.tables, name);
  if (!table && name !== SCHEMA && name !== CALLS) {
    refuse([verb], `world "${world.name}" has no table "${name}".`, suggest(name, Object.keys(world.tables)));
  }
  if (verb === "update" && table?.key.length === 0) {
    const hint = "A changed row of a table without a key is a `delete` and an `insert`. For a view, name its table.";
    refuse([verb], `${name} has no key, so no row of it can be seen to be updated.`, hint);
  }
  const fields = written.with && readValues(written.with, table, ["with"], refuse);
  const where = written.where && readValues(written.where, table, ["where"], refuse);
  const key = written.key === undefined ? keyIn(verb, fields, table) : keyText([written.key].flat());
  return {
    op: verb,
    table: name,
    ...(key !== undefined && { key }),
    ...(where && { where }),
    ...(fields && { with: fields }),
    ...(written.as !== undefined && { as: written.as }),
  };
}

/** A key cannot change, so an update that names it among its values means that row. */
function keyIn(op: Effect["op"], fields: JsonObject | undefined, table: Table | undefined): string | undefined {
  if (op !== "update" || !fields || !table?.key.length) return undefined;
  const literal = table.key.every((field) => ["string", "number"].includes(typeof fields[field]));
  return literal ? keyOf(fields, table.key) : undefined;
}

function readValues(written: JsonObject, table: Table | undefined, path: Path, refuse: Refuse): JsonObject {
  const entries = Object.entries(written).map(([field, value]) => {
    for (const matcher of matchersIn(value)) {
      const parsed = matcherSchema.safeParse(matcher);
      if (!parsed.success) refuse([...path, field], describeIssues(parsed.error, matcher), "Correct the matcher.");
    }
    if (!table) return [field, value];
    const schema = own(table.row.shape, field);
    if (!schema) {
      const hint = suggest(field, Object.keys(table.row.shape));
      return refuse([...path, field], `the table has no field "${field}".`, hint);
    }
    // These are compared by what they mean, so any spelling will do.
    if (table.decimals?.includes(field) || table.instants?.includes(field)) return [field, value];
    const asStored = (literal: Json): Json => {
      if (matchersIn(literal).length > 0) return literal;
      const parsed = z.safeParse(schema, literal);
      if (parsed.success) return parsed.data as Json;
      const hint = `Write a value of the field's type, in quotes if it is text, or a matcher: ${MATCHER_KEYS.join(", ")}.`;
      const problem = describeIssues(parsed.error, literal);
      return refuse([...path, field], `${field} can never be ${showValue(literal)}: ${problem}`, hint);
    };
    if (!isMatcher(value)) return [field, asStored(value)];
    const oneOf = isJsonList(value.oneOf) && { oneOf: value.oneOf.map(asStored) };
    return [field, { ...value, ...oneOf, ...(value.not != null && { not: asStored(value.not) }) }];
  });
  return Object.fromEntries(entries);
}

function checkRefs(effect: Effect, named: readonly Effect[], world: World, refuse: Refuse): void {
  for (const { ref } of matchersIn([...Object.values(effect.with ?? {}), ...Object.values(effect.where ?? {})])) {
    if (ref === undefined) continue;
    const { name, field } = splitRef(ref);
    const target = named.find(({ as }) => as === name);
    if (!target)
      refuse(["with"], `no expected row is named "${name}".`, `Add \`as: ${name}\` to the insert that makes it.`);
    const fields = Object.keys(own(world.tables, target.table)?.row.shape ?? {});
    if (field !== undefined && !fields.includes(field)) {
      refuse(["with"], `${target.table} has no field "${field}".`, suggest(field, fields));
    }
  }
}
