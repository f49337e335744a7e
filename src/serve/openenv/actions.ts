import { z } from "zod";
import { isRecord } from "../../base/json.ts";

const object = z.record(z.string(), z.unknown());

const toolCall = z.strictObject({
  name: z.string().min(1),
  arguments: object.nullish(),
  call_id: z.string().min(1),
  parse_error: z.string().nullish(),
  metadata: object.nullish(),
});

/** The typed client sends every field with every action, so all share one shape and the rules come after. */
const fields = z.strictObject({
  type: z.enum(["list_tools", "call_tool", "submit_message"]),
  tool_name: z.string().nullish(),
  arguments: object.nullish(),
  call_id: z.string().nullish(),
  parallel_tool_calls: z.array(toolCall).nullish(),
  content: z.string().nullish(),
  terminal_tool_calls: z.array(toolCall).nullish(),
  tool_calls_before_content: z.boolean().nullish(),
  metadata: object.nullish(),
});

export const action = fields
  .extend({ type: z.enum([...fields.shape.type.options, "_finish"]), reason: z.string().nullish() })
  .superRefine((given, context) => {
    const refuse = (field: string, message: string) => context.addIssue({ code: "custom", path: [field], message });
    const batch = given.parallel_tool_calls ?? [];
    if (given.type === "call_tool" && batch.length === 0 && !given.tool_name) refuse("tool_name", "expected a name");
    if (given.type === "call_tool" && batch.length > 0) {
      if (given.tool_name || given.call_id || Object.keys(given.arguments ?? {}).length > 0) {
        refuse("parallel_tool_calls", "expected no tool_name, arguments or call_id beside a batch");
      }
      if (new Set(batch.map(({ call_id }) => call_id)).size < batch.length) {
        refuse("parallel_tool_calls", "expected a different call_id for each call");
      }
    }
    if (given.type === "submit_message" && typeof given.content !== "string" && !given.terminal_tool_calls?.length) {
      refuse("content", "expected text, unless there are terminal_tool_calls");
    }
  });

export type Action = z.output<typeof action>;
export type ToolCall = z.output<typeof toolCall>;

/** Only ThinkingBox's client sends this key, and it rejects the fields that the other clients need. */
export function isFromThinkingBox(given: unknown): boolean {
  return isRecord(given) && "parallel_tool_calls" in given;
}

/** Keys that are not named here are dropped. So `dataset` and `config`, which are paths, are never opened. */
export const resetData = z.object({
  test_uid: z.string().nullish(),
  episode_id: z.string().nullish(),
  seed: z.number().nullish().catch(undefined),
});

export type ResetData = z.output<typeof resetData>;

const text = z.string().optional();

const observation = z.looseObject({
  kind: z.enum(["reset", "tools", "tool", "tool_batch", "user", "terminal", "error"]),
  task_uid: text,
  system_error: z.boolean(),
  steps_taken: z.number(),
  messages: z.array(object).optional(),
  task: text,
  system_instructions: text,
  bot_instructions: text,
  tools: z.array(z.object({ name: z.string(), description: z.string(), input_schema: object })).optional(),
  tool_name: text,
  call_id: text,
  tool_result: text,
  tool_error: z.enum(["tool_not_found", "invalid_args", "execution_error"]).optional(),
  tool_results: z.array(object).optional(),
  response: text,
  user_message: text,
  finish_reason: text,
  reward_type: z.enum(["pass", "fail", "system_error"]).optional(),
  test_summary: object.optional(),
});

const state = z.looseObject({
  episode_id: z.string().nullable(),
  step_count: z.number(),
  task_uid: z.string().nullable(),
  system_error: z.boolean(),
  status: z.enum(["idle", "active", "done", "error"]),
});

export type Observation = z.output<typeof observation>;
export type State = z.output<typeof state>;

/** What `GET /schema` gives. `_finish` is the harness's, so it is left out of what may be shown to a model. */
export function schemas() {
  const shown = { action: fields, observation, reset_observation: observation, state };
  return Object.fromEntries(
    Object.entries(shown).map(([name, schema]) => [name, z.toJSONSchema(schema, { io: "input" })]),
  );
}
