import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import * as compat from "../../src/suites/companies/compat/index.ts";
import { defineWorld, z } from "../../src/task/authoring.ts";
import { listTools } from "../../src/world/tool.ts";
import { bareTask } from "../support/tasks.ts";

const { boolean, compatTable, compatTool, date, dateTime, decimal, float, integer, list, optional } = compat;

// biome-ignore format: a table
const FIELDS = [
  { name: "integer", field: integer(),
    accepts: [[7, 7], [true, 1], [" 7 ", 7], ["+7", 7], ["-07", -7], ["7.00", 7], ["7_000", 7000], ["-0", 0]],
    rejects: [7.5, "7.5", "7.", "7e2", "7,000", "7__0", "_7", "$7", "", null, [7]] },
  { name: "float", field: float(),
    accepts: [[false, 0], [" 7.50 ", 7.5], ["7.", 7], [".7", 0.7], ["7e2", 700], ["7_000", 7000], ["NaN", Number.NaN], ["-inf", -Infinity]],
    rejects: ["7,000", "$7", "7 USD", "0x7", ".", "", null] },
  { name: "decimal", field: decimal(),
    accepts: [[7, "7"], [7.5, "7.5"], ["7.50", "7.50"], [" 07 ", "7"], [".7", "0.7"], ["7e2", "7E+2"], ["-0.00", "-0.00"], [0.00007, "0.00007"], ["0.00000075", "7.5E-7"]],
    rejects: [true, "nan", "inf", Infinity, "7,000", ""] },
  { name: "boolean", field: boolean(),
    accepts: [[1, true], [0, false], ["YES", true], ["t", true], ["Off", false], ["0", false]],
    rejects: [2, "", " true", "1.0", null, ["true"]] },
  { name: "date-time", field: dateTime(),
    accepts: [["2024-02-29", "2024-02-29T00:00:00"], ["2024-03-01_08:15", "2024-03-01T08:15:00"], ["2024-03-01t08:15z", "2024-03-01T08:15:00Z"],
      ["2024-03-01T08:15:00.000-00:00", "2024-03-01T08:15:00Z"], ["2024-03-01 08:15:09,12345678+0530", "2024-03-01T08:15:09.123456+05:30"],
      [86400.5, "1970-01-02T00:00:00.500000Z"], ["86400", "1970-01-02T00:00:00Z"], [1709280900250, "2024-03-01T08:15:00.250000Z"]],
    rejects: ["2023-02-29", "2024-13-01", "2024-03-01T24:00", "2024-03-01T08", "2024-03-01T08:15+05", "2024-03-01T08:15 Z", " 2024-03-01", "2024-03-01Z", "3/1/2024", true, 1e18] },
  { name: "date", field: date(),
    accepts: [["2024-03-01", "2024-03-01"], ["2024-03-01T00:00:00-05:00", "2024-03-01"]],
    rejects: ["2024-03-01T00:00:01", "2024-03-01T00:00:00.5"] },
];

describe.each(FIELDS)("a $name field", ({ field, accepts, rejects }) => {
  test("converts the spellings that the benchmark accepts, and reads its own values back unchanged", () => {
    expect(accepts.map(([given]) => [given, field.parse(given)])).toEqual(accepts);
    for (const [, stored] of accepts) expect(field.parse(stored)).toBe(stored);
  });

  test("rejects the rest", () => {
    expect([...rejects, undefined].filter((given) => field.safeParse(given).success)).toEqual([]);
  });
});

test("a model is shown plain types, with their bounds and defaults", () => {
  const input = z.strictObject({
    size: integer({ minimum: 1 }).describe("How many"),
    rush: compat.withDefault(boolean(), false),
    price: optional(float()),
  });
  expect(listTools({ order: compatTool({ description: "", input, run() {} }) })[0].inputSchema).toEqual({
    type: "object",
    additionalProperties: false,
    required: ["size"],
    properties: {
      size: { type: "integer", minimum: 1, description: "How many" },
      rush: { type: "boolean", default: false },
      price: { anyOf: [{ type: "number" }, { type: "null" }], default: null },
    },
  });
  expect(input.safeParse({ size: "0" }).success).toBe(false);
});

test("floats print as in Python, and read back as the same number", () => {
  const values = [12, -0, 0.1 + 0.2, 0.0001, 0.000025, 1e15, 1e16, 1.5e300, -Infinity];
  expect(values.map(compat.printFloat).join(" ")).toBe(
    "12.0 -0.0 0.30000000000000004 0.0001 2.5e-05 1000000000000000.0 1e+16 1.5e+300 -Infinity",
  );
  fc.assert(
    fc.property(fc.double(), (value) => Object.is(Number(compat.printFloat(value)), value)),
    { seed: 1 },
  );
});

test("text sorts by code point", () => {
  expect(["😀", "\uff21", "a", "ab", "B", ""].sort(compat.byCodePoint)).toEqual(["", "B", "a", "ab", "\uff21", "😀"]);
});

describe("a small world", () => {
  const tables = {
    loaves: compatTable({
      row: z.object({
        id: integer(),
        name: z.string().min(1),
        grams: float(),
        price: optional(decimal()),
        seeds: list(z.string()),
        remark: optional(z.string()),
      }),
      ignore: ["remark"],
    }),
    ovens: compatTable({ row: z.object({ label: z.string() }), key: "label" }),
  };
  const bake = compatTool({
    description: "Bakes a loaf.",
    tables,
    input: z.object({ name: z.string() }),
    run: ({ name }, { db }) => db.loaves.insert({ id: 3, name, grams: 1 }),
  });
  const seed = {
    loaves: [
      { id: 2, name: "Pão\t🥖", grams: 500, price: "3.10", seeds: ["rye", "Poppy"], remark: "burnt" },
      { id: 11, name: "</bun>\x7f", grams: "2e-5" },
    ],
    ovens: [{ label: "west" }, { label: "east" }],
  };
  const world = defineWorld({ name: "bakery", tables, tools: { bake }, seed });
  const official = { world, scenario: "bakery", tables: { loaves: { name: "shop_loaves" }, ovens: { name: "Ovens" } } };

  test("hashes as the benchmark would print it, and differently after a write", async () => {
    const text = String.raw`{"Ovens":[{"label":"west"},{"label":"east"}],"shop_loaves":[{"grams":2e-05,"id":11,"name":"</bun>\u007f","price":null,"seeds":[]},{"grams":500.0,"id":2,"name":"P\u00e3o\t\ud83e\udd56","price":"3.10","seeds":["Poppy","rye"]}]}`;
    const expected = createHash("sha256").update(text).digest("hex");
    const sandbox = await openSandbox(bareTask(world));
    expect(await compat.stateHash(official, sandbox.rows)).toBe(expected);
    await sandbox.call("bake", { name: "roll" }, 1);
    expect(await compat.stateHash(official, sandbox.rows)).not.toBe(expected);
  });

  test("refuses an invalid row, and leaves nulls out of a result", async () => {
    const sandbox = await openSandbox(bareTask(world));
    expect((await sandbox.call("bake", { name: "" }, 1)).outcome).toBe("refused");
    expect((await sandbox.call("bake", { name: "roll" }, 2)).result).toEqual({
      id: 3,
      name: "roll",
      grams: 1,
      seeds: [],
    });
  });

  test("compares its lists without regard to order, as the hash does", () => {
    expect(tables.loaves.unordered).toEqual(["seeds"]);
  });
});
