import { randomUUID } from "node:crypto";
import { z } from "zod";
import { EndstateError, messageOf } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import type { Tool } from "../world/tool.ts";

export interface SendContext {
  /** The same on every attempt at one effect. Pass it on as the receiver's idempotency key. */
  readonly id: string;
  /** Aborted when the attempt has taken too long. */
  readonly signal: AbortSignal;
}

/** Carries an effect to the outside world. */
export interface Sender<Payload> {
  /** Returning means that the receiver took it. A `Refusal` means that it never will; any other throw is retried. */
  send(payload: Payload, context: SendContext): unknown;
  /** Asks the receiver whether it has the effect. Without this, the effect is at best `accepted`. */
  verify?(payload: Payload, context: SendContext & { readonly result?: Json }): boolean | Promise<boolean>;
}

/** What `existingTool` takes. */
export interface ExistingToolOptions<Args> extends Pick<Sender<Args>, "verify"> {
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
 * Wraps a tool that the gate cannot see into. A call is held, checked by its arguments and run after the commit.
 * In a test it is only recorded. A `readOnly` tool runs at once in both.
 */
export function existingTool<Args = JsonObject>(options: ExistingToolOptions<Args>): ExistingTool {
  checkOptions("existingTool", options, ["description", "input", "readOnly", "run", "verify"]);
  const { description, input, readOnly, run, verify } = options;
  const outside: Sender<unknown> = { send: run, verify };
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
