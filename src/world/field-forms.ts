import { z } from "zod";

export type Form = z.core.JSONSchema.BaseSchema;

/** The JSON Schema of a table's field: one for each alternative, if it is a union. */
export function formsOf(field: z.core.$ZodType, io?: "input"): Form[] {
  const spread = (form: Form): Form[] => (form.anyOf ?? form.oneOf)?.flatMap(spread) ?? [form];
  return spread(z.toJSONSchema(field, { io, unrepresentable: "any" }));
}
