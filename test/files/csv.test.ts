import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { csvRows, EndstateError, table, z } from "../../src/index.ts";
import { endstate, scratch } from "../support/cli.ts";

const orders = table({ row: z.object({ id: z.string(), guest_name: z.string(), total: z.number() }) });
const ROWS = [
  { id: "007", guest_name: "Zoë; Jr, B", total: 1250.5 },
  { id: "008", guest_name: "", total: -3 },
];
const PLAIN = 'id,guest_name,total\n007,"Zoë; Jr, B",1250.5\n008,,-3\n';

const read = (content, of = orders, options = {}) =>
  csvRows(of, join(scratch({ "rows.csv": content }), "rows.csv"), options);

function column(field, cells, options = {}) {
  const text = cells.map((cell, at) => `${at};${cell}\n`).join("");
  const of = table({ row: z.object({ id: z.number(), value: field }) });
  return read(`id;value\n${text}`, of, options).map(({ value }) => value);
}

const SAVED = {
  plain: PLAIN,
  "with a mark and CRLF": `\uFEFF${PLAIN.replaceAll("\n", "\r\n")}`,
  "as UTF-16 with tabs": Buffer.from("\uFEFFid\tguest_name\ttotal\n007\tZoë; Jr, B\t1,250.50\n008\t\t(3)", "utf16le"),
  "by a German Excel": 'sep=;\nID;Guest Name;Total;\n007;"Zoë; Jr, B";1.250,50 €;\n;;;\n008;;-3,00 €;\n',
  "under a title": `"Orders, March",,\n\n${PLAIN}\n,,\nid,guest_name,total\n`,
};

test.each(Object.entries(SAVED))("a sheet saved %s gives the same rows", (_, content) => {
  expect(read(content)).toEqual(ROWS);
});

test.each([
  [z.number(), ["1,250", "3.5"], [1250, 3.5]],
  [z.number(), ["1,250", "3,5"], [1.25, 3.5]],
  [z.number(), ["0.125", "1\u00a0250", "1.5E+3", "$-4", "7-", "12,34,567"], [0.125, 1250, 1500, -4, -7, 1234567]],
  [z.iso.date(), ["01/02/2026", "13/02/2026"], ["2026-02-01", "2026-02-13"]],
  [z.iso.date(), ["1/2/2026", "2/13/2026"], ["2026-01-02", "2026-02-13"]],
  [z.iso.date(), ["3.3.2026", "2 Mar 2026", "March 4, 2026"], ["2026-03-03", "2026-03-02", "2026-03-04"]],
  [z.iso.datetime(), ["2026-03-02 12:05 AM UTC"], ["2026-03-02T00:05:00Z"]],
  [z.boolean(), ["TRUE", "no", "1"], [true, false, true]],
  [z.enum(["open", "shut"]), ["Open"], ["open"]],
  [z.array(z.number()), ["[1, 2]"], [[1, 2]]],
  [z.number().nullable(), [""], [null]],
  [z.string().default("x"), [""], [undefined]],
])("a cell takes its field's type (%#)", (field, cells, values) => expect(column(field, cells)).toEqual(values));

test.each([
  [z.number(), ["2", "1.250"], 'rows.csv:3: value: "1.250" could be 1.25 or 1250.'],
  [z.number(), ["1.5", "1,5", "1,250"], "could be 1250 or 1.25"],
  [z.number(), ["12%"], "is not a number"],
  [z.number(), ["9007199254740993"], "is not a number"],
  [z.number(), [""], "value is required"],
  [z.iso.date(), ["01/02/2026"], "could be 2026-02-01 or 2026-01-02"],
  [z.iso.date(), ["30.02.2026"], "is not a date"],
  [z.iso.date(), ["13/02/26"], "is not a date"],
  [z.iso.datetime(), ["2026-03-02 09:00"], "rows.csv:2: value: "],
])("nothing is guessed (%#)", (field, cells, message) => expect(() => column(field, cells)).toThrow(message));

test("an option settles what a column leaves open", () => {
  expect(column(z.number(), ["1.250"], { decimal: "," })).toEqual([1250]);
  expect(column(z.iso.date(), ["01/02/2026"], { dates: "month-first" })).toEqual(["2026-01-02"]);
  expect(read("id,guest_name,total,Notes\n1,a,2,x", orders, { skip: ["notes"] })).toEqual([
    { id: "1", guest_name: "a", total: 2 },
  ]);
});

test.each([
  ["id,guest_name,totl\n1,a,2", 'rows.csv:1: the table has no field "totl"'],
  ["id,guest_name,total\n1,a,2,50", 'rows.csv:2: "50" is in column 4'],
  ["id,guest_name,total\n1,a,2\n,Total,2", "rows.csv:3: the key id is empty"],
  ['id,guest_name,total\n1,"a,2\n', "broken CSV"],
  ["id,ID,total\n", "two columns are named id"],
  ["1,a,2", "no header row"],
  [Buffer.from("id,guest_name,total\n1,Zoë,2", "latin1"), "rows.csv:2: this is not UTF-8"],
])("a broken file is refused with its line (%#)", (content, message) => expect(() => read(content)).toThrow(message));

test("a damaged file gives rows or a clear error", () => {
  const edit = fc.tuple(fc.nat(PLAIN.length), fc.nat(4), fc.constantFrom(...'",;\t\n\r .e-\0', "sep=", ""));
  const property = fc.property(fc.array(edit, { maxLength: 4 }), (edits) => {
    const text = edits.reduce((all, [at, cut, piece]) => all.slice(0, at) + piece + all.slice(at + cut), PLAIN);
    try {
      for (const row of read(text)) orders.row.parse(row);
    } catch (error) {
      expect(error).toBeInstanceOf(EndstateError);
    }
  });
  fc.assert(property, { numRuns: 300 });
});

test.each(["ts", "mjs"])("a path starts at a .%s config, from whatever folder it is run", async (extension) => {
  const project = scratch({
    "data/my orders.CSV": PLAIN,
    [`endstate.config.${extension}`]: `import { csvRows, defineWorld, table, tool, z } from "endstate";
      const orders = table({ row: z.object({ id: z.string(), guest_name: z.string(), total: z.number() }) });
      const all = tool({ description: "List.", tables: { orders }, input: z.object({}), run: (_, { db }) => db.orders.find() });
      const seed = { orders: csvRows(orders, "data/my orders.CSV") };
      const tasks = [{ id: "look", user: { says: "Hi" }, expect: [] }];
      export default { worlds: [defineWorld({ name: "shop", tables: { orders }, tools: { all }, seed })], tasks };`,
    "calls.jsonl": '{"task": "look", "steps": [{"tool": "all"}]}',
  });
  const { stdout, stderr } = await endstate(["replay", project, join(project, "calls.jsonl"), "--json"]);
  expect(stdout, stderr).not.toBe("");
  expect(JSON.parse(stdout).steps[0].result).toEqual(ROWS);
});
