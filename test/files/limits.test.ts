// @module-tag long
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseDocument, readDocument } from "../../src/base/files/document.ts";
import { readJson } from "../../src/base/files/json.ts";
import { parseJsonLine } from "../../src/base/files/lines.ts";
import { endstate, scratch } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines, onMock, shopProject } from "../support/project.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const tooLarge = (words) => expect.objectContaining({ code: "too_large", message: expect.stringContaining(words) });
const yaml = (text) => () => parseDocument(text, "a.yaml").value;

/** Each level holds the one before it, as `wrap` writes it. */
const levels = (count, wrap) =>
  Array.from({ length: count }, (_, at) => `l${at}: &l${at} ${at ? wrap(`*l${at - 1}`) : "lol"}`).join("\n");

test("a file past the size limit is refused", () => {
  const file = join(scratch({ "a.yaml": "" }), "a.yaml");
  truncateSync(file, 256 * 2 ** 20 + 1);
  expect(() => readDocument(file)).toThrow(tooLarge("256 MB"));
});

test("values nested too deep are refused in YAML, JSON and JSON lines", () => {
  expect(yaml(nested(90))()).toHaveLength(1);
  expect(yaml(nested(100_000))).toThrow(tooLarge("a.yaml:1: the values are nested more than 100 deep"));
  expect(() => readJson(join(scratch({ "a.json": nested(100_000) }), "a.json"))).toThrow(tooLarge("200 deep"));
  const line = (depth) => () => parseJsonLine({ text: nested(depth), number: 7, complete: true }, "a.jsonl");
  expect(line(200)()).toHaveLength(1);
  expect(line(201)).toThrow(tooLarge("a.jsonl:7"));
});

test("aliases work, until they stand for too much", () => {
  expect(yaml("a: &row { x: 1 }\nb: { <<: *row, y: 2 }")()).toEqual({ a: { x: 1 }, b: { x: 1, y: 2 } });
  expect(yaml(levels(30, (alias) => `[${Array(10).fill(alias)}]`))).toThrow(tooLarge("10 million characters"));
  expect(yaml(`a: &a ${"x".repeat(1e6)}\nb: [${Array(20).fill("*a")}]`)).toThrow(tooLarge("10 million characters"));
  expect(yaml(levels(500, (alias) => `[${alias}]`))).toThrow(tooLarge("100 deep"));
  expect(yaml("&self [*self]")).toThrow(tooLarge("100 deep"));
  expect(yaml(`a: &a 1\nb: [${Array(10_001).fill("*a")}]`)).toThrow(tooLarge("10,000 aliases"));
});

const DEEP = `{"id": ${nested(50_000)}}`;

async function expectToldAndFailed(cwd, args) {
  const { stdout, stderr } = await endstate([...args, "--task", "late-parcel", "-k", "1"], { cwd });
  expect(JSON.parse(stdout), stderr).toMatchObject({ graded: 1, errors: 0, passAt1: 0 });
  const [{ entries }] = jsonLines(cwd, "out", "transcripts.jsonl");
  expect(entries.find(({ kind }) => kind === "call")).toMatchObject({
    outcome: "invalid_arguments",
    result: { error: expect.stringContaining("nested more than 100 deep") },
  });
}

test("a model whose arguments are nested too deep is told so, and the fault is its own", async () => {
  const model = await mockModel([{ calls: [{ tool: "get_order", raw: DEEP }] }, "Sorry."]);
  await expectToldAndFailed(shopProject(), onMock(model));
});

test("so is an agent of the user's", async () => {
  const agent = `export default async ({ call }) => (await call("get_order", JSON.parse('${DEEP}')), "Sorry.");`;
  const cwd = shopProject({ "agent.mjs": agent });
  await expectToldAndFailed(cwd, ["run", ".", "--agent", "./agent.mjs", "--out", "out", "--json"]);
});

test("a result past the limit is replaced by a request to ask for less", async () => {
  const cwd = scratch({
    "endstate.config.ts": `import { defineWorld, tool, z } from "endstate";
      const dump = tool({ description: "Dump.", input: z.object({}), run: () => "x".repeat(1_000_001) });
      export default { worlds: [defineWorld({ name: "big", tools: { dump } })], tasks: [{ id: "a", user: { says: "Hi" }, expect: [] }] };`,
  });
  const model = await mockModel([{ calls: [{ tool: "dump", args: {} }] }, "Sorry."]);
  await endstate(onMock(model, "-k", "1"), { cwd });
  expect(model.requests.at(-1).results[0]).toContain("the limit is 1000000");
});
