import { expect, test } from "vitest";
import { parametersOf, parseArguments } from "../../src/cli/play/arguments.ts";
import { complete } from "../../src/cli/play/complete.ts";
import { z } from "../../src/task/authoring.ts";

const inputSchema = z.toJSONSchema(
  z.object({
    id: z.string(),
    count: z.number(),
    note: z.string().nullable(),
    state: z.enum(["open", "on hold"]),
    item: z.object({ tags: z.array(z.string()) }),
  }),
);
const parse = (text) => parseArguments(text, parametersOf(inputSchema));

test.each([
  ["", {}],
  ["id=42 count=42", { id: "42", count: 42 }],
  ["id=null note=null", { id: "null", note: null }],
  ["id=O'Neil note=a=b", { id: "O'Neil", note: "a=b" }],
  [`note="it's \\"late\\" }" id='a "b"'`, { note: `it's "late" }`, id: 'a "b"' }],
  ['item={"tags": ["a b", "]"]} id=1', { item: { tags: ["a b", "]"] }, id: "1" }],
  ["{id: A-1, item: {tags: [x]}}", { id: "A-1", item: { tags: ["x"] } }],
])("the arguments %s are read by their types", (text, args) => {
  expect(parse(text)).toEqual(args);
});

test.each([
  ["note=two words", "does not begin with name="],
  ['note="open', "is not closed"],
  ["cuont=1", 'no "cuont"'],
  ['{"id": ', "cannot be read"],
])("the arguments %s are refused", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test.each([
  ["fi", ["file "]],
  ["/un", ["/undo "]],
  ["/tools f", ["file "]],
  ["file id=1 i", ["item="]],
  ["file state=", ["state=open", 'state="on hold"']],
])("Tab completes %s", (line, options) => {
  const session = { seat: { conversation: { tools: [{ name: "file", inputSchema }] } } };
  expect(complete(session, line)[0]).toEqual(options);
});
