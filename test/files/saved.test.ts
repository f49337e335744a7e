// @module-tag long
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseDocument } from "../../src/base/files/document.ts";
import { readLines } from "../../src/base/files/lines.ts";
import { endstate, scratch } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";

const SAVED = {
  "with CRLF and a mark": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  "with bare CRs": (text) => text.replaceAll("\n", "\r"),
  "as UTF-16": (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
};

async function linesOf(content) {
  const lines = [];
  for await (const { number, text } of readLines(join(scratch({ "a.jsonl": content }), "a.jsonl"))) {
    lines.push([number, text]);
  }
  return lines;
}

test.each(Object.entries(SAVED).slice(0, 2))(
  "a project and its run, saved %s, resume with nothing lost",
  async (_, saved) => {
    const cwd = shopProject();
    const run = (...more) =>
      endstate(["run", ".", "--agent", "scripted:solver", "--out", "out", "--json", ...more], { cwd });
    await run("-k", "1");
    const verdicts = () => readFileSync(join(cwd, "out/verdicts.jsonl"), "utf8");
    const before = verdicts();
    const inRun = ["manifest.json", "verdicts.jsonl", "transcripts.jsonl"].map((name) => `out/${name}`);
    for (const name of ["endstate.config.ts", "tasks/late-parcel.yaml", ...inRun]) {
      writeFileSync(join(cwd, name), saved(readFileSync(join(cwd, name), "utf8")));
    }

    const { stdout, stderr } = await run("-k", "2", "--resume");

    expect(stdout, stderr).not.toBe("");
    expect(JSON.parse(stdout)).toMatchObject({ graded: 4, passAt1: 1 });
    expect(verdicts().replace(/[\r\n\uFEFF]/g, "")).toContain(before.replaceAll("\n", ""));
  },
);

test("tasks and results saved as UTF-16 are read, and a file that Node loads or a run appends to is refused", async () => {
  const cwd = shopProject();
  const run = (...more) => endstate(["run", ".", "--agent", "scripted:solver", "--out", "out", ...more], { cwd });
  const save = (name) => writeFileSync(join(cwd, name), SAVED["as UTF-16"](readFileSync(join(cwd, name), "utf8")));
  save("tasks/late-parcel.yaml");
  expect((await run("-k", "1")).code).toBe(0);
  save("out/verdicts.jsonl");
  const before = readFileSync(join(cwd, "out/verdicts.jsonl"));

  expect((await run("-k", "2", "--resume")).stderr).toContain("verdicts.jsonl:1: this is not UTF-8 text");
  expect(readFileSync(join(cwd, "out/verdicts.jsonl"))).toEqual(before);
  expect(JSON.parse((await endstate(["report", "out", "--json"], { cwd })).stdout)).toMatchObject({ graded: 2 });
  save("endstate.config.ts");
  expect((await run()).stderr).toContain("endstate.config.ts:1: this is not UTF-8 text");
});

test("a line separator inside a JSON string does not end the line", async () => {
  expect(await linesOf('"a\u2028b"\n\n"c"')).toEqual([
    [1, '"a\u2028b"'],
    [3, '"c"'],
  ]);
});

test("a CRLF that falls between two chunks is one line break", async () => {
  const long = "x".repeat(2 ** 20 - 1);
  expect((await linesOf(`${long}\r\nb\r\n`))[1]).toEqual([2, "b"]);
});

test("lines in a legacy code page are refused, not changed", async () => {
  await expect(linesOf(Buffer.from('"a"\n"Zoë"\n', "latin1"))).rejects.toThrow("a.jsonl:2: this is not UTF-8 text");
});

test.each([
  ["```yaml\nid: a\n```\n", "``` lines"],
  ['// why\n{\n  "id": "a",\n  "user": {}\n}', "Delete the comment"],
  ["user:\n\tsays: a\n", "not tabs"],
  ["id:\u00a0a\nuser:\n  says: b\n", "no-break space"],
])("a slip of pasting is named (%#)", (text, hint) => {
  expect(() => parseDocument(text, "a.yaml")).toThrow(expect.objectContaining({ hint: expect.stringContaining(hint) }));
});

test.each(Object.entries(SAVED))("lines for play, saved %s, can be piped in", async (_, saved) => {
  const input = saved("cancel_order id=ORD-1001\n/say Adiós.\n");
  const { code, stdout } = await endstate(["play", "--task", "cancel-order"], { cwd: shopProject(), input });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Adiós.*✓ pass/s)]);
});
