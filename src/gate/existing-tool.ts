import { randomUUID } from "node:crypto";
import { z } from "zod";
import { EndstateError, messageOf } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import type { Tool } from "../world/tool.ts";
import { SENDER_OPTIONS, type SendContext, type Sender } from "./outbox/sender.ts";

/** What `existingTool` takes. */
export interface ExistingToolOptions<Args> extends Omit<Sender<Args>, "send"> {
  readonly description: string;
  /** A zod schema, or a JSON Schema. */
  readonly input: z.ZodType<Args> | JsonObject;
  /** Says that it changes nothing, so it runs at once. */
  readonly readOnly?: boolean;
  run(args: Args, context: SendContext): unknown;
}

export interface ExistingTool extends Tool {
  readonly outside: Sender<unknown>;
}

/**
 * Wraps a tool that the gate cannot see into. A call is held, checked by its arguments and run after the commit,
 * at most once unless it is `idempotent`. In a test it is only recorded. A `readOnly` tool runs at once in both.
 *
 * @example
 * ```ts
 * import { z } from "endstate";
 * import { existingTool } from "endstate/gate";
 *
 * declare const billing: { refund(order: string, amount: number, idempotencyKey: string): Promise<object> };
 *
 * export const refund = existingTool({
 *   description: "Refund an order.",
 *   input: z.object({ order: z.string(), amount: z.number().positive() }),
 *   idempotent: true,
 *   run: ({ order, amount }, { id }) => billing.refund(order, amount, id),
 * });
 * ```
 */
export function existingTool<Args = JsonObject>(options: ExistingToolOptions<Args>): ExistingTool {
  checkOptions("existingTool", options, ["description", "input", "readOnly", "run", ...SENDER_OPTIONS]);
  const { description, input, readOnly, run, ...hooks } = options;
  const outside: Sender<unknown> = { ...hooks, send: run };
  return {
    description,
    readOnly,
    outside,
    held: !readOnly,
    ...(isZod(input) ? { input } : { input: validatorOf(input), inputSchema: input }),
    run: readOnly ? (args) => runNow(outside, args, randomUUID()) : () => HELD,
  };
}

const HELD = { status: "held", note: "This call is queued. It will run once the request is committed." };

export function runNow(outside: Sender<unknown>, args: unknown, id: string): unknown {
  return outside.send(args, { id, signal: new AbortController().signal });
}

export function isExistingTool(tool: Tool | undefined): tool is ExistingTool {
  return tool !== undefined && "outside" in tool;
}

const isZod = (input: z.ZodType | JsonObject): input is z.ZodType => "_zod" in input;

function validatorOf(schema: JsonObject): z.ZodType {
  try {
    return z.fromJSONSchema(schema);
  } catch (cause) {
    throw new EndstateError("bad_world", `A tool's JSON Schema cannot be checked: ${messageOf(cause)}.`, {
      hint: "Give `input` as a zod schema. The gate holds no call whose arguments it cannot validate.",
      cause,
    });
  }
}
