import { z } from "zod";

/** To compile a schema costs about as much as this many parses. */
const USES_BEFORE_COMPILING = 100;

const known = new WeakMap<z.ZodType, { uses: number; parser: z.ZodType }>();

/** `schema.safeParse`, for rows and arguments, whose schemas a run uses thousands of times. */
export function parseOften<Schema extends z.ZodType>(schema: Schema, value: unknown) {
  const entry = known.get(schema) ?? { uses: 0, parser: schema };
  if (entry.uses++ === 0) known.set(schema, entry);
  // Or zod would generate code for it twice.
  if (entry.uses < USES_BEFORE_COMPILING) return schema.safeParse(value, { jitless: true });
  // Only the copy of zod that made a schema is sure to know what it means.
  if (entry.uses === USES_BEFORE_COMPILING && schema._zod.version === z.core.version) entry.parser = z.compile(schema);
  return (entry.parser as Schema).safeParse(value);
}
