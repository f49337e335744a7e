import { z } from "zod";
import { isRecord } from "../../base/json.ts";
import { showValue } from "../../base/words.ts";
import { mistakesIn } from "../requests.ts";
import { explain } from "../service.ts";
import { action, resetData } from "./actions.ts";
import type { Registered } from "./registry.ts";
import { answerRpc, type Caller } from "./rpc.ts";

/** At most one frame to send, and whether the socket closes after it. */
export interface Answer {
  readonly frame?: object;
  readonly close?: boolean;
}

const envelope = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("reset"), data: resetData.nullish() }),
  z.strictObject({ type: z.literal("step"), data: z.record(z.string(), z.unknown()) }),
  z.strictObject({ type: z.literal("state") }),
  z.strictObject({ type: z.literal("mcp"), data: z.record(z.string(), z.unknown()) }),
  z.strictObject({ type: z.literal("close") }),
]);

const TYPES: readonly unknown[] = envelope.options.map(({ shape }) => shape.type.value);

export function errorFrame(code: string, message: string, extras: object = {}): object {
  return { type: "error", data: { message, code, ...extras } };
}

/** Answers one frame of `/ws`. `message` is undefined if it was not JSON. */
export async function answerFrame(message: unknown, caller: Caller & { readonly own: Registered }): Promise<Answer> {
  if (message === undefined) return { frame: errorFrame("INVALID_JSON", "The frame is not JSON.") };
  if (!isRecord(message)) return { frame: errorFrame("SESSION_ERROR", "A frame must be a JSON object."), close: true };
  if (!TYPES.includes(message.type)) {
    const type = typeof message.type === "object" ? "not text" : showValue(message.type);
    return { frame: errorFrame("UNKNOWN_TYPE", `The frame's type is ${type}. Use one of ${TYPES.join(", ")}.`) };
  }
  try {
    const parsed = envelope.safeParse(message);
    return parsed.success ? await perform(parsed.data, caller) : invalid(parsed.error, message);
  } catch (error) {
    return { frame: errorFrame("EXECUTION_ERROR", explain(error)) };
  }
}

async function perform(
  frame: z.output<typeof envelope>,
  caller: Caller & { readonly own: Registered },
): Promise<Answer> {
  const { environment } = caller.own;
  const answer = async (type: string, work: () => Promise<object>) => ({
    frame: { type, data: await environment.session.handle(work) },
  });
  switch (frame.type) {
    case "reset":
      return answer("observation", () => environment.reset(frame.data ?? {}));
    case "step": {
      const parsed = action.safeParse(frame.data);
      if (!parsed.success) return invalid(parsed.error, frame.data);
      return answer("observation", () => environment.step(parsed.data));
    }
    case "state":
      return answer("state", () => environment.state());
    case "mcp":
      return { frame: { type: "mcp", data: await answerRpc(frame.data, caller) } };
    case "close":
      return { close: true };
  }
}

function invalid(error: z.core.$ZodError, value: unknown): Answer {
  const errors = mistakesIn(error, value);
  return { frame: errorFrame("VALIDATION_ERROR", `Invalid frame: ${errors[0]?.msg}.`, { errors }) };
}
