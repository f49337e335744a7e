import { EndstateError } from "../base/errors.ts";
import { type Json, type JsonObject, own } from "../base/json.ts";
import { cached } from "../base/maps.ts";
import { checkOptions } from "../base/options.ts";
import { suggest } from "../base/words.ts";
import { EFFECT_TABLES } from "../state/changeset.ts";
import type { Backend, Discovered, WorldContent } from "./backend.ts";
import { checkOutside } from "./check-outside.ts";
import { type Claim, checkClaimOptions, mistakeInClaims } from "./claims.ts";
import type { NewRowOf, RowOf } from "./db.ts";
import { ignoredIn, mistakeInIgnore } from "./ignore.ts";
import { linkOf } from "./links.ts";
import { unknownRuleName } from "./rules/names.ts";
import type { Rule } from "./rules.ts";
import type { Outside } from "./services.ts";
import type { FieldPath, TableShapes, Tables } from "./table.ts";
import { listTools, type Passage, TOOL_NAME, type ToolListing, type Tools } from "./tool.ts";

/** What a suite supplies, so that several suites can share one world's tables and tools. */
export interface WorldSetup<Of extends Tables = Tables> extends Outside {
  /** The rows that every task starts from. */
  readonly seed?: { readonly [Name in keyof Of]?: readonly NewRowOf<Of[Name]>[] };
  /** The agent's instructions. */
  readonly policy?: string;
  /** Passages that tools can search. */
  readonly knowledge?: readonly Passage[];
  /** The time in every trial, as ISO 8601 text. Without it, tools see the real time. */
  readonly now?: string;
  readonly rules?: readonly Rule[];
  /**
   * What is compared only where a task names it, by table: `true` for the whole table, or fields and paths inside
   * them, such as `metadata.request_id`. Under `"*"` are fields of every table.
   */
  readonly ignore?: {
    readonly [Name in keyof Of | "*"]?: Name extends keyof Of
      ? true | readonly FieldPath<keyof RowOf<Of[Name]> & string>[]
      : readonly string[];
  };
  /** What may happen in every task, written as a task's `allow` is. */
  readonly allow?: readonly JsonObject[];
  /** Where the state lives. The default is memory. */
  readonly backend?: Backend;
}

export interface WorldOptions<Of extends Tables, With extends Tools> extends WorldSetup<Of> {
  readonly name: string;
  /** A SQL backend finds these itself. */
  readonly tables?: Of;
  readonly tools?: With;
  /** What each kind of claim in a reply needs as evidence. */
  readonly claims?: readonly Claim[];
  /** What the agent reads when a call fails. The default is `{ error, tool }`. */
  errorResult?(message: string): Json;
}

/** What `defineWorld` and `setUpWorld` return. */
export interface World<Of extends Tables = Tables, With extends Tools = Tools> extends WorldContent<Of, With> {
  readonly backend?: Backend;
}

// OpenEnv and ThinkingBox use these names to control an episode, so no agent may hold a tool called so.
export const RESERVED_TOOL = /^(reset|step|state|close|__reserved__.*)$/;

const OPTIONS = [
  "name",
  "tables",
  "tools",
  "claims",
  "errorResult",
  "seed",
  "policy",
  "knowledge",
  "now",
  "rules",
  "ignore",
  "allow",
  "backend",
  "services",
  "passThrough",
];

/**
 * Declares a world: tables, the tools that change them, and how it is set up.
 *
 * @example
 * ```ts
 * import { defineWorld, table, z } from "endstate";
 *
 * export const shop = defineWorld({
 *   name: "shop",
 *   tables: { orders: table({ row: z.object({ id: z.string(), total: z.number() }) }) },
 *   seed: { orders: [{ id: "ORD-1", total: 40 }] },
 *   policy: "Refund an order that came broken.",
 *   now: "2026-03-02T09:00:00Z",
 *   services: { payments: { url: "https://api.stripe.com", routes: { "POST /v1/refunds": { id: "re_1" } } } },
 * });
 * ```
 */
export function defineWorld<Of extends Tables = Tables, With extends Tools = Tools>(
  options: WorldOptions<Of, With>,
): World<Of, With> {
  checkOptions("defineWorld", options, OPTIONS);
  const { tables = {} as Of, tools = {} as With, seed = {}, ignore = {}, policy = "" } = options;
  const { knowledge = [], rules = [], claims = [] } = options;
  return checked({ ...options, tables, tools, seed, ignore, policy, knowledge, rules, claims });
}

/**
 * The same tables and tools, with other seed rows, policy, clock, rules or backend.
 *
 * @example
 * ```ts
 * import { setUpWorld } from "endstate";
 * import { builtinWorld } from "endstate/generate";
 *
 * export const strict = setUpWorld(await builtinWorld("retail"), { policy: "Give no refunds." });
 * ```
 */
export function setUpWorld<Of extends Tables, With extends Tools>(
  world: World<Of, With>,
  setup: WorldSetup<NoInfer<Of>>,
): World<Of, With> {
  checkOptions("setUpWorld", setup, OPTIONS);
  return checked({ ...world, ...setup });
}

function checked<Of extends Tables, With extends Tools>(world: World<Of, With>): World<Of, With> {
  const refuse = (problem: string, hint: string) => {
    throw new EndstateError("bad_world", `World "${world.name}": ${problem}.`, { hint });
  };
  if (typeof world.name !== "string" || !world.name) refuse("it has no name", "Pass `name` to defineWorld.");
  const isTime = (text: string) =>
    /^\d{4}-\d\d-\d\d(T.*(Z|[+-]\d\d:\d\d))?$/.test(text) && !Number.isNaN(Date.parse(text));
  if (world.now !== undefined && !isTime(world.now)) {
    refuse(`its clock "${world.now}" is not a time with a zone`, "Write `now` like 2026-03-02T09:00:00Z.");
  }
  for (const name of Object.keys(world.tools)) {
    if (!TOOL_NAME.test(name)) refuse(`"${name}" cannot name a tool`, "Use up to 64 letters, digits, _ and -.");
    if (RESERVED_TOOL.test(name)) refuse(`the tool name "${name}" is reserved`, "Give the tool another name.");
  }
  checkOutside(world);
  for (const claim of world.claims) checkClaimOptions(claim);
  // A backend's tables are known only once it is prepared, and are checked then.
  if (world.backend?.prepare && !world.discovered) return world;
  const used = Object.values(world.tools).flatMap((tool) => Object.keys(tool.tables ?? {}));
  const referenced = Object.values(world.tables).flatMap((table) =>
    Object.values(table.references ?? {}).flatMap((target) =>
      target ? referenceTarget(target, world.tables).table : [],
    ),
  );
  for (const name of [...Object.keys(world.seed), ...used, ...referenced]) {
    if (!own(world.tables, name)) refuse(`it has no table "${name}"`, suggest(name, Object.keys(world.tables)));
  }
  const named = { ...world, toolNames: toolNamesOf(world), listings: () => toolsOf(world) };
  const unknown =
    mistakeInIgnore(world.ignore, world.tables) ??
    unknownRuleName(world.rules, named) ??
    mistakeInClaims(world.claims, named);
  if (unknown) refuse(unknown.problem, unknown.hint);
  return world;
}

/** The world with what its backend found. The backend has already merged in what the world declares of a table. */
export function withDiscovered(world: World, discovered: Discovered): World {
  return checked({ ...world, discovered, tables: { ...world.tables, ...discovered.tables } });
}

/** Reads `"table"` or `"table.field"`. A table's own name may hold a dot, as `billing.invoices` does. */
export function referenceTarget(target: string, shapes: TableShapes): { table: string; field: string | undefined } {
  const dot = target.lastIndexOf(".");
  if (own(shapes, target) || dot === -1) return { table: target, field: own(shapes, target)?.key[0] };
  return { table: target.slice(0, dot), field: target.slice(dot + 1) };
}

const shapesByWorld = new WeakMap<World, TableShapes>();

/** How each table of the world is compared, messages and handovers included. */
export function shapesOf(world: World): TableShapes {
  return cached(shapesByWorld, world, () => readShapes(world));
}

function readShapes(world: World): TableShapes {
  const targets = Object.values(world.tables).flatMap(({ references = {} }) => Object.values(references).map(String));
  const declared = Object.entries(world.tables).map(([name, table]) => {
    const { row, newKey: _, "~open": _open, "~stored": stored, ...shape } = table;
    const columns = Object.keys(row.shape).map((field) => ({ name: field, references: shape.references?.[field] }));
    const link = !stored && linkOf({ name, columns, key: shape.key }, targets);
    return [name, { ...shape, ...(link && { link }), ...ignoredIn(name, table, world.ignore) }];
  });
  return { ...EFFECT_TABLES, ...Object.fromEntries(declared) };
}

/** The world with that name or, given none, the only one. */
export function worldAmong(worlds: readonly World[], name: string | undefined): World | undefined {
  return name === undefined && worlds.length === 1 ? worlds[0] : worlds.find((one) => one.name === name);
}

/** Every tool that an agent is offered in this world. */
export function toolsOf(world: World): readonly ToolListing[] {
  const served = world.discovered?.tools;
  return served ? [...listTools(world.tools), ...served] : listTools(world.tools);
}

export function toolNamesOf({ tools, discovered }: Pick<World, "tools" | "discovered">): string[] {
  return [...Object.keys(tools), ...(discovered?.tools?.map(({ name }) => name) ?? [])];
}

export function clockOf(world: World): Date {
  return world.now === undefined ? new Date() : new Date(world.now);
}
