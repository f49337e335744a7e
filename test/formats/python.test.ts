import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EndstateError } from "../../src/base/errors.ts";
import { testsInPython } from "../../src/suites/thinkingbox/py-tests.ts";
import { mergeInit } from "../../src/suites/thinkingbox/task.ts";
import { testsInYaml } from "../../src/suites/thinkingbox/yaml-tests.ts";

const readAll = (tests) => Object.fromEntries([...tests].map(([name, read]) => [name, read()]));
const readPython = (source) => readAll(testsInPython(source, "bikes.py"));

const pyTest = (yaml, body = "validate_database(x)", name = "test_a") =>
  `def ${name}(x: TestContext, judge: Judge):\n    """!\n${yaml.replace(/^/gm, "    ")}\n    """\n\n    ${body}\n`;
const only = (...parts) => readPython(pyTest(...parts)).test_a;

const MODULE = String.raw`from harness import TestContext  # it's "quoted

"""!
scenario: bikes
tags: [shop]
"""

PROMPT = """\
def test_in_a_string(x, judge):
    '''!
    query: no
    '''
"""

def helper(
x,
    text=")",
):
    """Not a test."""

${pyTest("query: first\ntags: [late]")}
'''!
scenario: boats
'''
async ${pyTest("query: async", "pass", "test_async")}
class Group:
    def test_method(x):
        """!
        query: method
        """

${pyTest("query: replaced", "pass", "second")}
${pyTest("query: second", "pass", "second")}`;

describe("a .py file of tests", () => {
  test("yields its top-level tests, each over the defaults above it", () => {
    expect(Object.entries(readPython(MODULE)).map(([name, { fields }]) => [name, fields])).toEqual([
      ["test_a", { scenario: "bikes", query: "first", tags: ["shop", "late"] }],
      ["second", { scenario: "boats", query: "second", tags: ["shop"] }],
    ]);
  });

  test.each([
    ["a \\n that puts text at column 0", String.raw`query: "one\ntwo\n\n# three\nfour: x"`, "one two\n# three four: x"],
    ["a doubled backslash in double quotes", String.raw`query: "a\\nb \\"c\\""`, 'a\nb "c"'],
    ["a doubled backslash in a block", `query: |-\n  a\\\\nb`, "a\\nb"],
    ["numeric and unknown escapes", "query: caf\\xe9 \\u20ac\\101 \\U0001F6B2 \\d", "café €A 🚲 \\d"],
    ["no-break spaces", "query: |-\n  \u00a0a\n  \u00a0", "\u00a0a\n\u00a0"],
    ["three single quotes", "query: '''hi'' there'", "'hi' there"],
    ["kept blank lines, whose spaces go", "query: |2+\n    a\n         \n  b  \nuser_context: x", "  a\n\nb  \n"],
    ["what YAML 1.1 would take for a float", "query: E1234567", "E1234567"],
  ])("reads %s as Python does", (_, yaml, query) => {
    expect(only(yaml).fields.query).toBe(query);
  });

  test("keeps the escapes of a raw docstring", () => {
    expect(readPython(pyTest("query: a\\nb").replace('"""!', 'r"""!')).test_a.fields.query).toBe("a\\nb");
  });

  test("names lines of the file, whatever escapes come before them", () => {
    const yaml = 'query: "a\\nb\\nc"\ninit:\n  bikes: 1';
    expect(only(yaml).locate(["init", "bikes"])).toBe("bikes.py:5");
    expect(() => only(`${yaml}\n bad: [`)).toThrow(/^bikes\.py:6: broken YAML/);
    expect(() => only(`${yaml}\nqeury: x`)).toThrow(/^bikes\.py:6: test_a has the unknown key "qeury"/);
    expect(() => readPython('x = 1\ny = """open')).toThrow(/^bikes\.py:2: broken Python/);
  });

  test.each([
    ["# the usual\n    validate_database(x)", "state"],
    ["validate_database(\n        x,\n    )\n    validate_rubrics_yesno(x, judge)  # both", "state and rubrics"],
  ])("knows the body %j", (body, checks) => {
    expect(only("query: q", body).checks).toBe(checks);
  });

  test.each([
    "pass",
    "# validate_database(x)",
    "validate_rubrics_yesno(x, judge)",
    "validate_database(x); assert False",
    "validate_database(x)\n\n# note\n    assert 'refund' in x.response",
    "if x.response:\n        validate_database(x)",
    "validate_database(other)",
  ])("will not grade the body %j", (body) => {
    expect(only("query: q", body).checks).toEqual({ ungradable: expect.any(String) });
  });

  test("will not grade a decorated test", () => {
    expect(readPython(`@retry(3)\n${pyTest("query: q")}`).test_a.checks.ungradable).toMatch(/decorator/);
  });

  test("gives tests or a clear error, however it is damaged", () => {
    const piece = fc.constantFrom(...`'\\\n(]#!\0`, '"""', ": ", "\\x", "\\U99999999", "*a", "- ");
    const edits = fc.array(fc.tuple(fc.nat(MODULE.length), fc.nat(12), piece), { maxLength: 5 });
    const property = fc.property(edits, (changes) => {
      const damaged = changes.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), MODULE);
      try {
        for (const { locate } of Object.values(readPython(damaged)))
          expect(locate(["query"])).toMatch(/^bikes\.py:\d+$/);
      } catch (error) {
        expect(error).toBeInstanceOf(EndstateError);
        expect(error.message).toMatch(/^bikes\.py:\d+: /);
      }
    });
    fc.assert(property, { numRuns: 2000 });
  });
});

test.each([
  ["def check(x, judge):\n    validate_database(x)\n__tb_test_fn = check", "state"],
  [
    "def a(x):\n    validate_database(x)\ndef b(x):\n    assert 0\n__tb_test_fn = b",
    { ungradable: expect.any(String) },
  ],
  ["", { ungradable: expect.any(String) }],
  [undefined, undefined],
])("a .yaml test is graded by the function that its test_code binds: %j", (test_code, checks) => {
  const text = JSON.stringify({ test_cases: [{ uid: "a", query: "q", test_code }] });
  expect(readAll(testsInYaml(text, "bikes.yaml")).a.checks).toEqual(checks);
});

test("a test's init merges maps, joins lists, and otherwise wins", () => {
  const scenario = { list: ["s"], map: { kept: 1, lost: 2 }, empty: null };
  expect(mergeInit(scenario, { list: ["s", "t"], map: { lost: null }, empty: [3] })).toEqual({
    list: ["s", "s", "t"],
    map: { kept: 1, lost: null },
    empty: [3],
  });
});
