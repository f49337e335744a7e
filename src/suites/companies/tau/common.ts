// What the domains of τ-bench and τ²-bench share.
import { type Json, type JsonObject, Refusal, type Tool, tool, z } from "../../../task/authoring.ts";
import { printFloat } from "../compat/index.ts";
import { evaluate, roundToCents } from "./arithmetic.ts";

/** 1 is τ-bench, and 2 is τ²-bench. */
export type Version = 1 | 2;

export const userId = z.string().describe("The customer's user id, such as ana_ruiz_1234");

export function existing<Found>(what: string, found: Found | undefined): Found {
  if (found === undefined) throw new Refusal(`${what} not found`);
  return found;
}

/** τ-bench does not name the user in a user's record. */
export const shownUser = (user: object, version: Version) => (version === 1 ? { ...user, user_id: undefined } : user);

/** An argument that is shown as `schema` but stored as it was sent. To refuse a wrong type could turn a failure into a pass. */
export function unchecked(schema: z.ZodType): z.ZodType<Json> {
  const { $schema: _dialect, ...shown } = z.toJSONSchema(schema, { io: "input" });
  return z
    .unknown()
    .meta(shown)
    .transform((value, context) => {
      if (value === undefined) context.addIssue({ code: "custom", message: "required", input: value });
      return value as Json;
    });
}

/** For arguments that only τ²-bench checks. */
export const checkedSince2 = (version: Version, schema: z.ZodType<Json>) =>
  version === 1 ? unchecked(schema) : schema;

/** τ²-bench answers with every field of a record, also those that are not set. */
export function withUnsetFields(version: Version, fields: readonly string[], inner: Tool): Tool {
  if (version === 1) return inner;
  const nulls = Object.fromEntries(fields.map((field) => [field, null]));
  const filled = (record: JsonObject) => ({ ...record, ...nulls, ...record });
  return {
    ...inner,
    async run(args, context) {
      const result = (await inner.run(args, context)) as JsonObject | JsonObject[];
      return Array.isArray(result) ? result.map(filled) : filled(result);
    },
  };
}

export const errorResult = (version: Version) => (message: string) =>
  `Error: ${version === 1 ? message : message.charAt(0).toUpperCase() + message.slice(1)}`;

const calculate = tool({
  description: "Work out a sum, to two decimal places.",
  readOnly: true,
  input: z.strictObject({ expression: z.string().describe("Numbers, + - * / and brackets, such as (120 + 30) * 2") }),
  run: ({ expression }) => printFloat(roundToCents(evaluate(expression))),
});

const think = tool({
  description: "Write down your reasoning. The customer does not see it, and it fetches and changes nothing.",
  readOnly: true,
  input: z.strictObject({ thought: z.string() }),
  run: () => "",
});

const transfer = (version: Version) =>
  tool({
    description:
      "Hand the customer over to a person. Use it only when they ask for one, or when the other tools cannot deal " +
      "with the request.",
    // In τ²-bench it is the customer who then ends the conversation.
    endsConversation: version === 1,
    input: z.strictObject({
      summary: unchecked(z.string().describe("What the customer needs, for the person taking over")),
    }),
    async run({ summary }, { handOver }) {
      await handOver({ to: "human agents", reason: typeof summary === "string" ? summary : JSON.stringify(summary) });
      return "Transfer successful";
    },
  });

/** A domain's own tools and those that every domain has, in the order of their names. */
export function withCommonTools(version: Version, tools: Readonly<Record<string, Tool>>): Record<string, Tool> {
  const all = { ...tools, calculate, ...(version === 1 && { think }), transfer_to_human_agents: transfer(version) };
  return Object.fromEntries(Object.entries(all).sort(([a], [b]) => (a < b ? -1 : 1)));
}
