import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { asJson, mostCharacters } from "../../src/base/json.ts";
import { parseOften } from "../../src/world/parse.ts";

const anything = fc.anything({
  key: fc.oneof(fc.string(), fc.constantFrom("__proto__", "toJSON", "7")),
  withBoxedValues: true,
  withDate: true,
  withMap: true,
  withNullPrototype: true,
  withSparseArray: true,
  stringUnit: "binary",
});

test("a tool's result is what JSON text would give back, and its length is never underrated", () => {
  const holds = (value) => {
    const text = JSON.stringify(value) ?? "null";
    expect(asJson(value)).toStrictEqual(JSON.parse(text));
    expect(JSON.stringify(asJson(value))).toBe(text);
    expect(mostCharacters(asJson(value))).toBeGreaterThanOrEqual(text.length);
  };
  fc.assert(fc.property(anything, holds), {
    seed: 1,
    numRuns: 300,
    examples: [[-0], [["\0\0", -1.2345678901234567e-6]]],
  });
});

test("a result that holds itself is refused", () => {
  const loop = { list: [] };
  loop.list.push(loop, loop);
  expect(() => asJson(loop)).toThrow(/circular/);
});

test("a schema answers its thousandth value as it does its first", () => {
  const schema = z.object({
    id: z.string().min(1),
    count: z.coerce.number().default(1),
    tags: z.array(z.enum(["a", "b"])).nullish(),
  });
  const fields = { id: fc.constantFrom("", "x", 1), count: fc.constantFrom("2", "y", undefined), extra: fc.integer() };
  const values = fc.record({ ...fields, tags: fc.constantFrom(null, ["a"], ["c"]) }, { requiredKeys: [] });
  const holds = (value) => {
    const [often, once] = [parseOften(schema, value), schema.safeParse(value)];
    expect(JSON.stringify([often.data, often.error?.issues])).toBe(JSON.stringify([once.data, once.error?.issues]));
  };
  fc.assert(fc.property(values, holds), { seed: 1, numRuns: 400 });
});
