import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import type { Locate, Path } from "../base/files/document.ts";
import { type Json, type JsonObject, own } from "../base/json.ts";
import { cached } from "../base/maps.ts";
import { suggest } from "../base/words.ts";
import { CALLS, HANDOVERS, MESSAGES, SCHEMA } from "../state/changeset.ts";
import { keyOf } from "../state/rows.ts";
import type { Key, RowOf } from "../world/db.ts";
import { fixForEffectField, fixForEffectValue } from "../world/effect-names.ts";
import { readAs, showPath } from "../world/issues.ts";
import type { Table, Tables } from "../world/table.ts";
import type { World } from "../world/world.ts";
import { type Effect, isMatcher, MATCHER_KEYS, type Matcher, refsOf, splitRef } from "./effect.ts";
import { isComparedByMeaning, type Refuse, readKey, readValues } from "./effect-values.ts";
import { readRequestEffect } from "./request-syntax.ts";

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
    | { readonly request: string; readonly with?: JsonObject }
    | { readonly handover: string | true; readonly with?: JsonObject }
  );

const MOST_TIMES = 100_000;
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
  request: z.string().optional().describe("A writing request goes to this service."),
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

const EFFECT_KEYS = `An effect has the keys ${Object.keys(effectSchema.shape).join(", ")}.`;
const VERBS = ["insert", "update", "delete", "send", "request", "handover"] as const;
const OPTIONS = {
  insert: ["with", "as"],
  update: ["key", "where", "with"],
  delete: ["key", "where"],
  send: ["with"],
  request: ["with"],
  handover: ["with"],
};

interface EffectList {
  readonly world: World;
  readonly use: "expect" | "allow";
  /** Says where a path inside the list stands. */
  readonly locate: Locate;
  /** The expected effects whose names an allowed effect may refer to. */
  readonly named?: readonly Effect[];
  /** Is given each update or delete that has neither `key` nor `times`, with where it was written. */
  readonly uncounted?: Map<Effect, string>;
}

interface WrittenExpectation {
  readonly expect?: readonly unknown[] | { readonly anyOf: readonly (readonly unknown[])[] };
  readonly allow?: readonly unknown[];
}

/** Checks written effects against their world. A table, field or value that could never match is an error. */
export function readExpectation({ expect: written, allow = [] }: WrittenExpectation, world: World, locate: Locate) {
  const uncounted = new Map<Effect, string>();
  const within = (...prefix: Path) => ({ world, locate: (path: Path) => locate([...prefix, ...path]) });
  const expected = (list: readonly unknown[], ...path: Path) =>
    readEffects(list, { ...within("expect", ...path), use: "expect", uncounted });
  const expect =
    written &&
    ("anyOf" in written ? written.anyOf.map((list, at) => expected(list, "anyOf", at)) : [expected(written)]);
  return {
    expect,
    uncounted,
    allow: [
      ...readEffects(allow, { ...within("allow"), use: "allow", named: expect?.flat() ?? [] }),
      ...allowedBy(world),
    ],
  };
}

const allowedByWorld = new WeakMap<World, readonly Effect[]>();

/** What a world allows in all its tasks. */
export function allowedBy(world: World): readonly Effect[] {
  const place = `World "${world.name}"`;
  const { allow = [] } = world;
  if (!Array.isArray(allow)) {
    throw new EndstateError("bad_world", `${place}: \`allow\` is not a list.`, {
      hint: 'Write it as in a task, such as [{ insert: "sessions" }].',
    });
  }
  const locate = (path: Path) => `${place}, ${showPath(["allow", ...path])}`;
  return cached(allowedByWorld, world, () => readEffects(allow, { world, use: "allow", locate }));
}

function readEffects(written: readonly unknown[], list: EffectList): Effect[] {
  const effects = written.map((input, at) => {
    const locate: Locate = (path) => list.locate([at, ...path]);
    const refuse: Refuse = (path, problem, hint) => {
      throw new EndstateError("bad_task", `${locate(path)}: ${problem}`, { hint });
    };
    const parsed = readAs(effectSchema, input, { locate, hint: EFFECT_KEYS, code: "bad_task" });
    const { times, as } = parsed;
    if (as !== undefined && (times !== undefined || list.use === "allow")) {
      refuse(["as"], "`as` can name only a single expected row.", "Leave out `as`, or expect the row once.");
    }
    const effect = readEffect(parsed, list.world, refuse);
    sources.set(effect, { written: parsed, place: () => list.locate([at]) });
    if (effect.op !== "insert" && (effect.key ?? parsed.key ?? times) === undefined) {
      list.uncounted?.set(effect, list.locate([at]));
    }
    if (effect.key === undefined) return { effect, times, refuse };
    if (list.use === "expect" && (times ?? 1) > 1) {
      refuse(["times"], "a key names one row, and only its end state counts.", "Leave out `times`, or use `where`.");
    }
    // One row has one change at most, so a limit would add nothing.
    return { effect, times: undefined, refuse };
  });

  const named = new Map((list.named ?? effects.map(({ effect }) => effect)).map((effect) => [effect.as, effect]));
  const seen = new Set<string>();
  for (const { effect, refuse } of effects) {
    checkRefs(effect, named, list.world, refuse);
    const identity = effect.as ?? (effect.key === undefined ? undefined : `${effect.table} ${effect.key}`);
    if (identity === undefined || list.use === "allow") continue;
    if (seen.has(identity)) refuse([], `"${identity}" is expected twice.`, "A row ends in one state: join the two.");
    seen.add(identity);
  }
  return effects.flatMap(({ effect, times }) => {
    if (list.use === "expect")
      return Array.from({ length: times ?? 1 }, (_, at) => (at === 0 ? effect : copyOf(effect)));
    return times === undefined ? effect : copyOf(effect, { atMost: times });
  });
}

/** An effect as its author wrote it, and where. The copies that `times` makes have one source. */
export interface EffectSource {
  readonly written: WrittenEffect;
  place(): string;
}

const sources = new WeakMap<Effect, EffectSource>();

export const sourceOf = (effect: Effect | undefined) => effect && sources.get(effect);

function copyOf(effect: Effect, fields?: Partial<Effect>): Effect {
  const [copy, source] = [{ ...effect, ...fields }, sources.get(effect)];
  if (source) sources.set(copy, source);
  return copy;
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
    const table = verb === "send" ? MESSAGES : HANDOVERS;
    const hint = target !== true && verb === "send" && fixForEffectValue(table, "channel", target, world, true);
    if (hint) refuse([verb], `nothing sends on the channel "${target}".`, hint);
    // A value for a field that is never there fails plainly. Under `not`, it would pass whatever is sent.
    for (const [field, pattern] of Object.entries(fields)) {
      const fix = isMatcher(pattern) && pattern.not !== undefined && fixForEffectField(table, field, world);
      if (fix) refuse(["with", field], `no ${verb === "send" ? "message" : "handover"} has "${field}".`, fix);
    }
    return { op: "insert", table, with: fields };
  }

  const name = String(target);
  if (verb === "request") return readRequestEffect(name, written.with ?? {}, world, refuse);
  const table = own(world.tables, name);
  if (!table && name !== SCHEMA && name !== CALLS) {
    refuse([verb], `world "${world.name}" has no table "${name}".`, suggest(name, Object.keys(world.tables)));
  }
  if (verb === "update" && table?.key.length === 0) {
    const hint = "A changed row of a table without a key is a `delete` and an `insert`. For a view, name its table.";
    refuse([verb], `${name} has no key, so no row of it can be seen to be updated.`, hint);
  }
  const fields = written.with && readValues(written.with, table, ["with"], refuse);
  const picked =
    written.key === undefined ? { key: keyIn(verb, fields, table) } : readKey(written.key, name, table, refuse);
  const { key } = picked;
  const where = (written.where || picked.where) && {
    ...readValues(written.where ?? {}, table, ["where"], refuse),
    ...picked.where,
  };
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
  const literal = table.key.every(
    (field) => ["string", "number"].includes(typeof fields[field]) && !isComparedByMeaning(table, field),
  );
  return literal ? keyOf(fields, table.key) : undefined;
}

function checkRefs(effect: Effect, named: ReadonlyMap<unknown, Effect>, world: World, refuse: Refuse): void {
  for (const ref of refsOf(effect)) {
    const { name, field } = splitRef(ref);
    const target = named.get(name);
    if (!target)
      refuse(["with"], `no expected row is named "${name}".`, `Add \`as: ${name}\` to the insert that makes it.`);
    const fields = Object.keys(own(world.tables, target.table)?.row.shape ?? {});
    if (field !== undefined && !fields.includes(field) && !own(world.tables, target.table)?.["~open"]) {
      refuse(["with"], `${target.table} has no field "${field}".`, suggest(field, fields));
    }
  }
}
