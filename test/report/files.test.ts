// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { report } from "../../src/cli/actions/report.ts";
import { scratch } from "../support/cli.ts";
import { writeRun, wrongStatus } from "../support/runs.ts";

async function written(format, folder, options = {}) {
  const file = join(scratch(), "report");
  const io = { screen: { width: 100, color: false }, print() {}, note() {} };
  await report([folder], { [format]: file, ...options }, io);
  return readFileSync(file, "utf8");
}

/** A run with `text` in every place that a user or a model can reach. */
function runSaying(text) {
  const findings = [
    { ...wrongStatus, table: text, key: text, actual: text, message: text },
    { kind: "reply", by: "text", message: text },
  ];
  const trials = [
    { status: "fail", findings, asked: text, said: text },
    { status: "error", error: text },
    { status: "fail", source: "ruling", ruling: { by: text, reason: text } },
  ];
  const manifest = { agent: { name: text, kind: "custom" }, suite: { name: text } };
  const task = { trials, world: text, tags: [text, `kind:${text}`] };
  return writeRun({ [text]: task, other: "PPP" }, { manifest, usage: [{ model: text, input: 1 }] });
}

const pieces = [
  ...[
    "<img src=x>",
    "</failure>",
    "]]>",
    "&amp;",
    "[a](https://example.com)",
    "https://example.com",
    "www.example.com",
  ],
  ...["```", "~~~", "`", "|", "\\", "# ", "**", "\n", "\r\n", "\n\n", "\0", "\u001b[2J", "\ud83d", "\uffff", "\t"],
  ...["=1+1", "+", "-", "@SUM(A1)", '"', "'", ",", ";", " "],
];
const anyText = fc
  .array(fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...pieces) }, fc.string({ unit: "binary" })), {
    minLength: 1,
  })
  .map((parts) => parts.join(""));
const forAnyText = (holds) =>
  fc.assert(fc.asyncProperty(anyText, holds), { seed: 5, numRuns: 80, examples: pieces.map((piece) => [piece]) });

/** Throws on anything that is not well-formed XML 1.0. */
function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(xml).close();
  return elements;
}

test("JUnit has a case for each task and each requirement, and totals that add up", async () => {
  const xml = await written("junit", writeRun({ a: "PP", b: "PF" }), { require: ["pass@1>=50%,pass^2>=1"] });
  expect(elementsOf(xml).filter(({ tag }) => !tag.startsWith("propert"))).toMatchObject([
    { tag: "testsuites", tests: "4", failures: "2", errors: "0", time: "0.040" },
    { tag: "testsuite", name: "shop", tests: "2", failures: "1" },
    { tag: "testcase", classname: "shop", name: "a", time: "0.020" },
    { tag: "testcase", name: "b" },
    { tag: "failure", message: `1 of 2 passed · trial 2 failed like this. ${wrongStatus.message}` },
    { tag: "testsuite", name: "requirements", tests: "2", failures: "1" },
    { tag: "testcase", name: "pass@1>=50%" },
    { tag: "testcase", name: "pass^2>=1" },
    { tag: "failure", message: "it is 50.00%" },
  ]);
});

test("JUnit is well-formed and has the same elements, whatever was said", async () => {
  const tagsFor = async (text) => elementsOf(await written("junit", runSaying(text))).map(({ tag }) => tag);
  const plain = await tagsFor("plain");
  expect(plain).toContain("error");
  await forAnyText(async (text) => {
    expect(await tagsFor(text)).toEqual(plain);
  });
});

test("Markdown renders to no link, image or tag of anyone else's making", async () => {
  const markdown = new MarkdownIt({ html: true, linkify: true });
  const tagsFor = async (text) => markdown.render(await written("markdown", runSaying(`x${text}x`))).match(/<\/?\w+/g);
  const plain = await tagsFor("plain");
  expect(plain).toEqual(expect.arrayContaining(["<table", "<h4", "<pre"]));
  await forAnyText(async (text) => {
    expect(await tagsFor(text)).toEqual(plain);
  });
});

test("CSV has a row for each trial", async () => {
  const rows = parse(await written("csv", writeRun({ a: "PFE" })), { columns: true });
  expect(rows).toMatchObject([
    { task: "a", trial: "1", status: "pass", agent_kind: "script", calls: "1", faults: "0", findings: "" },
    { status: "fail", signatures: "tickets.status is solved, should be hold" },
    { status: "error", error: "The provider answered 500." },
  ]);
});

test("no CSV cell starts like a formula, with a comma or a semicolon as the separator", async () => {
  await forAnyText(async (text) => {
    const csv = await written("csv", runSaying(text));
    const rows = parse(csv);
    expect(rows).toHaveLength(7);
    for (const cell of [...rows.flat(), ...csv.split(/[;\n]/)]) expect(cell).not.toMatch(/^[\s"]*[=+\-@]/);
  });
});
