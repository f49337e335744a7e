// Tests under Node's test runner and under pytest, from the runner's start to its end.
import assert from "node:assert";
import { fileURLToPath } from "node:url";
import { growthRows } from "../support/growth.mjs";
import { effectsOf, project } from "../support/library/project.mjs";
import { BIN, measureTree } from "../support/measure.mjs";

const PYTHON = process.env.ENDSTATE_TEST_PYTEST;
const EXPECT = JSON.stringify(effectsOf(1));

async function nodeTest(n, tasks, tests) {
  const text = `import { after, test } from "node:test";
    import { testSuite } from "${import.meta.resolve("endstate/testing")}";
    import agent from "${new URL("../support/library/agent.mjs", import.meta.url)}";
    const library = testSuite(".");
    after(() => library.close());
    ${tests}`;
  const cwd = project({ tasks, files: { "test.mjs": text } });
  const { stdout, cpuMs } = await measureTree([process.execPath, "--test-reporter=tap", "test.mjs"], { cwd });
  assert.match(stdout, new RegExp(`^# pass ${n}$`, "m"));
  return cpuMs;
}

async function pytest(n, tasks, lines) {
  const files = {
    "test_library.py": ["import re, pytest", ...lines].join("\n"),
    "pytest.ini": `[pytest]\nendstate_command = "${process.execPath}" "${BIN}"`,
  };
  const env = {
    PYTHONPATH: fileURLToPath(new URL("../../python/src", import.meta.url)),
    PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
  };
  const command = [PYTHON, "-m", "pytest", "-q", "-p", "pytest_endstate.plugin"];
  const { stdout, cpuMs } = await measureTree(command, { cwd: project({ tasks, files }), env });
  assert.match(stdout, new RegExp(`^${n} passed`, "m"));
  return cpuMs;
}

const lacks = !PYTHON && "needs a Python with pytest in ENDSTATE_TEST_PYTEST";

export default () =>
  growthRows([
    {
      name: "assertPasses, once for each task",
      size: 100,
      unit: "tests",
      cost: (n) =>
        nodeTest(
          n,
          n,
          "for (const id of await library.taskIds()) test(id, () => library.assertPasses(id, { agent }));",
        ),
    },
    {
      name: "assertChanges",
      size: 200,
      unit: "tests",
      cost: (n) =>
        nodeTest(
          n,
          1,
          `const lend = ({ call }) => call("lend", { book: 1 });
          for (let at = 0; at < ${n}; at++) test("lends", () => library.assertChanges({ expect: ${EXPECT} }, lend));`,
        ),
    },
    {
      name: "pytest's assert_passes, once for each task",
      size: 40,
      unit: "tests",
      lacks,
      cost: (n) =>
        pytest(n, n, [
          "def agent(turn):",
          "    turn.call('lend', {'book': int(re.search('[0-9]+', turn.message)[0])})",
          "    return 'I have lent it to you.'",
          "def test_task(endstate, endstate_task):",
          "    endstate.assert_passes(endstate_task, agent=agent)",
        ]),
    },
    {
      name: "pytest's assert_changes",
      size: 50,
      unit: "tests",
      lacks,
      cost: (n) =>
        pytest(n, 1, [
          `@pytest.mark.parametrize('at', range(${n}))`,
          "def test_lends(endstate, at):",
          `    with endstate.assert_changes(expect=${EXPECT}) as sandbox:`,
          "        sandbox.call('lend', {'book': 1})",
        ]),
    },
  ]);
