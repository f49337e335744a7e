import { z } from "zod";
import { EndstateError, messageOf } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import { cached } from "../base/maps.ts";
import { checkOptions } from "../base/options.ts";
import type { Random } from "../base/random.ts";
import type { Db } from "./db.ts";
import type { Tables } from "./table.ts";

/** The names that every provider takes. */
export const TOOL_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** Who acts, when neither the host nor the test says. */
export const DEFAULT_ACTOR = "agent";

/** A passage of the world's knowledge base. */
export interface Passage {
  readonly source: string;
  readonly text: string;
}

/** A message out of the system. Other fields, such as a payment's amount, are kept and compared too. */
export type OutgoingMessage = JsonObject & {
  /** Such as `email`, `sms`, `payment` or `webhook`. */
  readonly channel: string;
  readonly to: string;
};

/** One statement, as the `pg` driver takes it. */
export interface SqlQuery {
  readonly text: string;
  readonly values?: readonly unknown[];
  readonly rowMode?: string;
  readonly types?: unknown;
}

/** The transaction that a call runs in, on Postgres. */
export interface SqlSession {
  /** With `recover`, a statement that fails leaves the transaction usable. */
  run(query: SqlQuery, recover: boolean): Promise<unknown>;
  /** The tool has asked for more than READ COMMITTED. */
  isolate?(): void;
}

/** What a tool's `run` is given beside its arguments. */
export interface ToolContext<Of extends Tables = Tables> {
  readonly db: Db<Of>;
  /** Whose permissions apply. It is `"agent"` in a test. */
  readonly actor: string;
  /** What the host knows of this request, such as who is signed in. Empty in a test. */
  readonly facts: JsonObject;
  /** For `sqlTool`. */
  readonly "~sql"?: SqlSession;
  /** The world's clock. */
  readonly now: Date;
  /** Seeded by the task, so that a replay makes the same draws. */
  readonly random: Random;
  /** The world's knowledge base. It is the same list on every call, so it can key a search index. */
  readonly knowledge: readonly Passage[];
  /** Records a message as an effect. Nothing is sent in a test; the gate sends it after the commit. */
  send(message: OutgoingMessage): Promise<void>;
  /** Records that the case goes to a person. */
  handOver(handover: { readonly to: string; readonly reason?: string }): Promise<void>;
}

/** What `tool` takes. */
export interface ToolOptions<Of extends Tables, Input extends z.ZodType> {
  /** What the model is told. */
  readonly description: string;
  /** The tables that `db` is typed from. Each must be one of the world's. */
  readonly tables?: Of;
  /** Gives the arguments' type, their validation and the schema that the model sees. */
  readonly input: Input;
  /** The JSON Schema to show in place of the one that `input` gives. */
  readonly inputSchema?: JsonObject;
  /** Says that the tool never writes. */
  readonly readOnly?: boolean;
  /** A successful call ends the conversation, as a transfer to a person does. */
  readonly endsConversation?: boolean;
  /** Returns text or JSON for the agent. Throw a `Refusal` to decline; any other throw is a bug, and no verdict. */
  run(args: z.output<Input>, context: ToolContext<Of>): unknown;
}

/** What `tool` returns. */
export interface Tool<Input extends z.ZodType = z.ZodType> extends Omit<ToolOptions<Tables, Input>, "run"> {
  /** Its work lies outside the tables, so each call is recorded as a row of `$calls`. */
  readonly held?: boolean;
  run(args: unknown, context: ToolContext): unknown;
}

/** Tools by the names that an agent calls them by. */
export type Tools = Readonly<Record<string, Tool>>;

/** Tools, with all of a world that a call needs. */
export interface Toolset<Of extends Tables = Tables, With extends Tools = Tools> {
  readonly tables: Of;
  readonly tools: With;
  readonly knowledge: readonly Passage[];
  errorResult?(message: string): Json;
}

const OPTIONS = ["description", "tables", "input", "inputSchema", "readOnly", "endsConversation", "run"];

/**
 * Declares a tool. A call is atomic: if it throws, nothing that it wrote stays.
 *
 * @example
 * ```ts
 * import { Refusal, table, tool, z } from "endstate";
 *
 * const orders = table({ row: z.object({ id: z.string(), status: z.enum(["placed", "cancelled"]) }) });
 *
 * export const cancel_order = tool({
 *   description: "Cancel an order that has not shipped.",
 *   tables: { orders },
 *   input: z.object({ id: z.string() }),
 *   async run({ id }, { db }) {
 *     const order = await db.orders.get(id);
 *     if (order?.status !== "placed") throw new Refusal(`${id} is not an open order.`);
 *     return db.orders.update(id, { status: "cancelled" });
 *   },
 * });
 * ```
 */
export function tool<Input extends z.ZodType, Of extends Tables = Tables>(
  options: ToolOptions<Of, Input>,
): Tool<Input> {
  checkOptions("tool", options, OPTIONS);
  // The sandbox passes arguments that `input` accepted, and defineWorld checks that the world has `tables`.
  return options as unknown as Tool<Input>;
}

/** A tool as an agent sees it. */
export interface ToolListing {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly readOnly?: boolean;
}

const listings = new WeakMap<Tools, readonly ToolListing[]>();

/** The same list comes back for the same tools, so it can key a cache. */
export function listTools(tools: Tools): readonly ToolListing[] {
  return cached(listings, tools, () =>
    Object.entries(tools).map(([name, { description, input, inputSchema, readOnly }]) => ({
      name,
      description,
      inputSchema: inputSchema ?? jsonSchemaOf(name, input),
      ...(readOnly && { readOnly }),
    })),
  );
}

function jsonSchemaOf(name: string, input: z.ZodType): JsonObject {
  try {
    const { $schema: _dialect, ...schema } = z.toJSONSchema(input, { io: "input", override: dropSafeIntegerBounds });
    return schema as JsonObject;
  } catch (cause) {
    throw new EndstateError("bad_world", `The input of tool "${name}" has no JSON Schema: ${messageOf(cause)}.`, {
      hint: "A model can send only JSON. Take dates as strings and money as numbers.",
      cause,
    });
  }
}

/** Zod bounds every integer by ±2^53, which costs tokens and tells a model nothing. */
function dropSafeIntegerBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}
