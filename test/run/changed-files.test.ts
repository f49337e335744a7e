// @module-tag long
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";

const AGENT = `import { appendFileSync } from "node:fs";
for (const file of ["agent.log", "memory.json", "new-notes.txt"]) appendFileSync(file, " ");
console.log(JSON.stringify({ text: "No.", done: true }));`;

const FILES = {
  "bot/main.mjs": AGENT,
  "bot/helper.py": "LIMIT = 1",
  "bot/tone.txt": "Be kind.",
  "prompts/refunds.md": "Refund nothing.",
  ".env": "MODEL=small\nMODEL_API_KEY=one",
  "README.md": "An agent.",
  "bot/main.test.mjs": "// A test.",
  "bot/test_helper.py": "# A test.",
  "agent.log": "started",
  "memory.json": "{}",
  "stdout.json": "",
};

const argsFor = (agent, ...more) => ["run", ".", "--agent", agent, "--task", "cancel-order", "-k", "1", ...more];
const edit = (cwd, ...names) => names.map((name) => appendFileSync(join(cwd, name), "\n"));
const LAUNCHED = "cmd:node --no-warnings bot/main.mjs";

test("a resume names the source, prompts and config that changed, and passes over logs, docs and data", async () => {
  const cwd = shopProject(FILES);
  const run = (...more) => endstate(argsFor(LAUNCHED, ...more), { cwd });
  await run();
  edit(
    cwd,
    "bot/main.test.mjs",
    "bot/test_helper.py",
    "README.md",
    "agent.log",
    "memory.json",
    "new-notes.txt",
    "stdout.json",
    "tasks/late-parcel.yaml",
  );
  writeFileSync(join(cwd, ".env"), "MODEL=small\nMODEL_API_KEY=two");
  expect((await run("--resume", "-k", "2")).code).toBe(0);

  edit(cwd, "bot/helper.py", "bot/tone.txt", "endstate.config.ts");
  writeFileSync(join(cwd, "prompts/new.md"), "Refund all.");
  writeFileSync(join(cwd, ".env"), "MODEL=large\nMODEL_API_KEY=two");
  const { code, stderr } = await run("--resume", "-k", "3");
  const names = ".env, bot/helper.py, bot/tone.txt, endstate.config.ts, prompts/new.md have changed";
  expect([code, stderr.replaceAll("\\", "/")]).toEqual([2, expect.stringContaining(names)]);
});

test("a file outside the project counts when the agent lies beside it, or imports it", async () => {
  const shared = scratch({ "reply.mjs": "export default 'No.'" });
  const home = scratch({ "tone.md": "Be kind." });
  const from = relative(home, join(shared, "reply.mjs")).replaceAll("\\", "/");
  writeFileSync(join(home, "agent.mjs"), `import text from "${from}"; export default () => ({ text, done: true });`);
  const [cwd, args] = [shopProject(), argsFor(join(home, "agent.mjs"), "--out", "out", "--resume")];
  expect((await endstate(args, { cwd })).code).toBe(0);
  edit(shared, "reply.mjs");
  rmSync(join(home, "tone.md"));
  expect((await endstate(args, { cwd })).stderr).toMatch(/(reply\.mjs|tone\.md), .*(reply\.mjs|tone\.md) have changed/);
});

test("with a script or a model, only the config and what it names count", async () => {
  const cwd = shopProject({ ...FILES, "limits.ts": "export {};" });
  appendFileSync(join(cwd, "endstate.config.ts"), 'import "./limits.js";');
  const args = argsFor("scripted:solver", "--out", "out", "--resume");
  await endstate(args, { cwd });
  edit(cwd, "bot/main.mjs", "limits.ts");
  expect((await endstate(args, { cwd })).stderr).toContain("out: limits.ts has changed.");
});

test("--allow-changes resumes, and every report says so from then on", async () => {
  const cwd = shopProject(FILES);
  const args = argsFor(LAUNCHED, "--out", "out", "--resume");
  await endstate(args, { cwd });
  edit(cwd, "bot/helper.py");
  const allowed = await endstate([...args, "-k", "2", "--allow-changes"], { cwd });
  expect([allowed.code, allowed.stdout]).toEqual([0, expect.stringContaining("helper.py")]);

  const formats = ["junit", "markdown", "csv"];
  const later = await endstate([...args, "-k", "3", "--json", ...formats.flatMap((name) => [`--${name}`, name])], {
    cwd,
  });
  expect(JSON.parse(later.stdout)).toMatchObject({ graded: 3, changedFiles: [join("bot", "helper.py")] });
  for (const name of formats) expect(readFileSync(join(cwd, name), "utf8"), name).toContain("helper.py");
});

test("what the agent wrote does not count after a kill either", async () => {
  const killsSecondTrial = `import { statSync } from "node:fs";
if (process.env.KILL && statSync("memory.json").size > 3) process.kill(process.ppid, "SIGKILL");`;
  const cwd = shopProject({ ...FILES, "bot/main.mjs": `${AGENT}\n${killsSecondTrial}` });
  const args = argsFor(LAUNCHED, "-k", "3", "--concurrency", "1", "--out", "out", "--resume", "--json");
  expect((await endstate(args, { cwd, env: { KILL: "1" } })).code).toBe(null);
  // Killed again, before any trial of the resume has ended.
  expect((await endstate(args, { cwd, env: { KILL: "1" } })).code).toBe(null);
  expect(JSON.parse((await endstate(args, { cwd })).stdout)).toMatchObject({ graded: 3 });
});

test("a text that is edited while the run goes on is not taken for the agent's data", async () => {
  const cwd = shopProject({ ...FILES, "bot/main.mjs": `${AGENT}\nappendFileSync("bot/tone.txt", " Be brief.");` });
  const args = argsFor(LAUNCHED, "--out", "out", "--resume");
  await endstate(args, { cwd });
  expect((await endstate([...args, "-k", "2"], { cwd })).stderr).toContain("tone.txt has changed");
});
