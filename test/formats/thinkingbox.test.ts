import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect, test } from "vitest";
import { startingState } from "../../src/sandbox/start.ts";
import { compatTable, decimal, float, optional } from "../../src/suites/companies/compat/index.ts";
import { readSuite } from "../../src/suites/thinkingbox/index.ts";
import { testsInPython } from "../../src/suites/thinkingbox/py-tests.ts";
import { readPatch } from "../../src/suites/thinkingbox/rows.ts";
import { parseYaml } from "../../src/suites/thinkingbox/yaml.ts";
import { testsInYaml } from "../../src/suites/thinkingbox/yaml-tests.ts";
import { defineWorld, z } from "../../src/task/authoring.ts";
import { scratch } from "../support/cli.ts";
import { describeWithShared, shared } from "../support/needs.ts";
import { bareTask } from "../support/tasks.ts";
import { loadThinkingBox } from "../support/thinkingbox.ts";

test("a patch row replaces a seed row whole, and a decimal keeps its spelling", () => {
  const row = z.object({ id: z.string(), fee: decimal(), km: optional(float()) });
  const seed = { rentals: [{ id: "a", fee: "1", km: 9 }] };
  const world = defineWorld({ name: "bikes", tables: { rentals: compatTable({ row }) }, seed });
  const official = { world, scenario: "bikes_v1", tables: { rentals: { name: "shop_rentals" } } };
  const text =
    "shop_rentals: [{id: b, fee: 300, km: 2.0}, {id: a, fee: 300.00}, {id: c, fee: 4.50}, {id: d, fee: '4.50'}]";
  const { value, locate } = parseYaml(text, "bikes.yaml");

  expect(startingState(bareTask(world, { given: readPatch(official, value, locate) })).rows("rentals")).toEqual([
    { id: "a", fee: "300.0", km: null },
    { id: "b", fee: "300", km: 2 },
    { id: "c", fee: "4.5", km: null },
    { id: "d", fee: "4.50", km: null },
  ]);
});

/** Writes a converted .yaml file back in the .py form. Every fifth brief gets `\n` escapes that end at column 0. */
function asPython(yaml) {
  const functions = yaml
    .split(/^- uid: \S+\.py:/m)
    .slice(1)
    .map((entry, at) => {
      const [name, , ...lines] = entry.replace(/\n$/, "").split("\n");
      let docstring = lines
        .map((line) => line && `  ${line}`)
        .join("\n")
        .replaceAll("\\", "\\\\")
        .replaceAll('"""', '\\"\\"\\"');
      const brief = load(`${lines.join("\n")}\n`).user_context;
      if (at % 5 === 0 && !/ \n|\n |[\\"]/.test(brief)) {
        const folded = brief.replace(/\n+/g, (breaks) => "\\n".repeat(breaks.length + 1)).replace(/\\n$/, "\\n ");
        docstring = docstring.replace(
          /^ {4}user_context:[\s\S]*?(?=^ {4}init:)/m,
          () => `    user_context: "${folded}"\n`,
        );
      }
      const rubrics = /^ {6}rubrics_yesno:/m.test(entry) ? "    validate_rubrics_yesno(x, judge)\n" : "";
      return `def ${name}(x: TestContext, judge: Judge):\n    """!\n${docstring}\n    """\n\n    validate_database(x)\n${rubrics}`;
    });
  const helpers = "def validate_database(x):\n    assert x.effects\n";
  return [`"""!\n${/scenario: \w+/.exec(yaml)[0]}\n"""\n`, helpers, ...functions].join("\n\n");
}

describeWithShared("a ThinkingBox checkout", () => {
  const data = (...path) => join(shared("thinkingbox-data"), ...path);
  const LIST = "releases/thinkingbox_bench_v1/testlist_thinkingbox_bench_v1.yaml";
  const FILE = "sandbox_external_retail_group1";
  const FOLDER = "dataset/test_case/sandbox_external_retail";
  const retail = { world: ["retail"] };
  const released = load(readFileSync(data(LIST), "utf8"));

  function checkout(files) {
    const scenario = "dataset/scenario/sandbox_external_retail.yaml";
    const root = scratch({ [scenario]: readFileSync(data(scenario)), ...files });
    symlinkSync(data("servers"), join(root, "servers"), "junction");
    return root;
  }

  const pyTest = (name, yaml, body = "validate_database(x)") =>
    `def ${name}(x, judge):\n    """!\n    scenario: sandbox_external_retail\n    query: Hi\n    ${yaml}\n    """\n    ${body}\n`;

  test("has the same 507 tests in the .py form as in the .yaml form", () => {
    const files = readdirSync(data("dataset/test_case"), { recursive: true }).filter((name) => name.endsWith(".yaml"));
    let [compared, withRubrics, trapped] = [0, 0, 0];
    for (const file of files) {
      const yaml = readFileSync(data("dataset/test_case", file), "utf8");
      const python = asPython(yaml);
      trapped += python.match(/user_context: ".*\\n/g)?.length ?? 0;
      const fromPython = testsInPython(python, "tests.py");
      for (const [uid, read] of testsInYaml(yaml, file)) {
        const { fields, checks } = fromPython.get(uid.split(":")[1])();
        expect(fields, uid).toStrictEqual(read().fields);
        compared++;
        if (checks === "state and rubrics") withRubrics++;
      }
    }
    expect({ compared, withRubrics }).toEqual({ compared: 507, withRubrics: 30 });
    expect(trapped).toBeGreaterThan(13);
  });

  test("gives the listed tests in the list's order, and opens no other file", async () => {
    const listed = released.slice(0, 98).toReversed().slice(1);
    const root = checkout({
      [LIST]: dump([...listed, ...released.slice(98)]),
      [`${FOLDER}/${FILE}.py`]: asPython(readFileSync(data(FOLDER, `${FILE}.yaml`), "utf8")),
      "dataset/test_case/airline_tau_bench.py": "(((",
    });
    const content = ({ id, given, user, solution, reply, limits }) => ({ id, given, user, solution, reply, limits });
    const [fromPython, fromYaml] = await Promise.all([root, data()].map((folder) => loadThinkingBox(folder, retail)));

    expect(fromYaml.tasks.map(({ id }) => id)).toEqual(released.slice(0, 98));
    expect(fromPython.tasks.map(content)).toEqual(fromYaml.tasks.toReversed().slice(1).map(content));
    expect(fromPython.tasks[0].limits).toEqual({ turns: 11 });
    expect(fromPython.tasks[0].world.knowledge.length).toBeGreaterThan(0);
    const found = [root, join(root, "dataset"), scratch()].map((source) => readSuite({ source, world: ["retail"] }));
    expect((await Promise.all(found)).map(Boolean)).toEqual([true, true, false]);
  });

  test("names each test that it cannot grade, and grades the rest", async () => {
    const rubrics = "init: {sandbox_external_retail: {rubrics_yesno: [Polite?]}}";
    const tests = [
      pyTest("state_only", rubrics),
      pyTest("judged", rubrics, "validate_database(x)\n    validate_rubrics_yesno(x, judge)"),
      pyTest("custom", "", "assert x.response"),
      pyTest("resumed", "history: 'a:0:'"),
      pyTest("elsewhere", "").replace("sandbox_external_retail", "cloud_drive"),
    ];
    const { tasks, ungradable } = await loadThinkingBox(checkout({ "dataset/test_case/mine.py": tests.join("\n") }));

    expect(tasks.map(({ id, reply }) => [id, reply.rubrics])).toEqual([
      ["mine.py:state_only", []],
      ["mine.py:judged", ["Polite?"]],
    ]);
    expect(ungradable).toEqual([
      { id: "mine.py:custom", reason: "its body is custom Python (assert x.response)" },
      { id: "mine.py:resumed", reason: "it starts from a recorded history" },
      { id: "mine.py:elsewhere", reason: "its scenario cloud_drive is not one of the benchmark's" },
    ]);
  });

  test.each([
    ["an unknown table", "{zendesk_tikets: []}", /mine\.py:7: .* no table "zendesk_tikets"/],
    ["an invalid row", "{zendesk_tickets: [{id: 5}]}", /mine\.py:7: Not a valid row of zendesk_tickets/],
    ["rows that are no list", "{zendesk_tickets: 5}", /mine\.py:7: .*zendesk_tickets: expected array/],
  ])("stops at %s, with its line", async (_, patch, message) => {
    const yaml = `init:\n      sandbox_external_retail:\n        data_patch: ${patch}`;
    await expect(loadThinkingBox(checkout({ "dataset/test_case/mine.py": pyTest("a", yaml) }))).rejects.toThrow(
      message,
    );
  });

  test("reads a chosen task as it does among all the others, and no other", async () => {
    const settled = ({ world, grading, origin, locate, ...rest }) => ({ ...rest, place: locate(["solution", 0]) });
    const { tasks } = await loadThinkingBox(data(), { world: ["travel"] });
    const some = [tasks[0], tasks[41], tasks.at(-1)];
    const task = some.map(({ id }) => id.split(":")[1]);

    expect((await loadThinkingBox(data(), { task })).tasks.map(settled)).toEqual(some.map(settled));
    expect((await loadThinkingBox(data(), { ids: [some[1].id] })).tasks.map(settled)).toEqual([settled(some[1])]);
    expect((await loadThinkingBox(data(), { task, wholeWorlds: true })).tasks).toHaveLength(tasks.length);
  });

  test("reads a chosen test whole, whatever comments, kept line breaks and anchors lie around it", () => {
    const yaml = `test_cases:
- uid: anchored
  init: &shared {a: 1}
- uid: skipped
# A comment in the first column.
  query: No.
- uid: chosen
  init: *shared
  query: |+
    Hi.

- uid: last
  query: No.
`;
    const tests = testsInYaml(yaml, "t.yaml", (uid) => uid === "chosen");

    expect([...tests.keys()]).toEqual(["anchored", "chosen"]);
    expect(tests.get("chosen")().fields).toEqual({ init: { a: 1 }, query: "Hi.\n\n" });
    expect(tests.get("chosen")().locate(["init"])).toBe("t.yaml:8");
  });

  test("stops at a listed test that is missing", async () => {
    const root = checkout({ [LIST]: "- mine.py:a\n- mine.py:b\n", "dataset/test_case/mine.py": pyTest("a", "") });
    await expect(loadThinkingBox(root)).rejects.toThrow(/\.yaml:2: the listed test mine\.py:b is not in its file/);
  });

  test("suggests a world for a misspelt one", async () => {
    await expect(loadThinkingBox(data(), { world: ["retial"] })).rejects.toMatchObject({
      hint: 'Did you mean "retail"?',
    });
  });
});
