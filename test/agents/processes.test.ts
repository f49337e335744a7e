// @module-tag long
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startEndstate } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";
import { CALL_OVER_MCP, isRunning, nodeCommand, ONLY_CANCEL, runArguments, runShop } from "./support.ts";

// Solves cancel-order, and on late-parcel does what the test says.
const takeTurn = (misdeed) => `import { spawn } from "node:child_process";
import { renameSync, writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
${CALL_OVER_MCP}
function startChildren(...detached) {
  const stubborn = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 200_000)";
  const children = detached.map((detached) => spawn(process.execPath, ["-e", stubborn], { detached, stdio: "inherit" }));
  for (const child of children) child.unref();
  writeFileSync("pids.new", JSON.stringify([process.pid, ...children.map(({ pid }) => pid)]));
  renameSync("pids.new", "pids");
}
async function takeTurn({ message, mcpUrl }) {
  if (message.includes("kettle")) await callOverMcp(mcpUrl, "cancel_order", { id: "ORD-1001" });
  else { ${misdeed} }
  return "That is all.";
}`;
const filesFor = (misdeed) => ({
  "agent.mjs": `${takeTurn(misdeed)}\nexport default takeTurn;`,
  "program.mjs": `${takeTurn(misdeed)}\nconsole.log(await takeTurn(await json(process.stdin)));`,
});
const AGENTS = { module: "./agent.mjs", command: nodeCommand("program.mjs") };
const ONLY_LATE = ["--task", "late-parcel"];
const FLOOD = `for (;;) await new Promise((resolve) => process.stdout.write("x".repeat(65_000) + "\\n", resolve));`;
const SPIN = "startChildren(false, true); for (;;);";

const stillRunning = (cwd) => JSON.parse(readFileSync(join(cwd, "pids"), "utf8")).filter(isRunning);
const unfinished = ({ findings }) => findings.find(({ kind }) => kind === "unfinished")?.message;

test.each([
  ["module", "throws", "throw new Error('boom');", /crashed: boom \(at .*agent\.mjs:\d+/],
  ["module", "leaves a rejection unhandled", "Promise.reject(new Error('stray'));", /crashed: stray/],
  ["module", "exits", "process.exit(0);", /exited with code 0/],
  ["module", "floods its output", FLOOD, /printed more than 16 MB/],
  ["command", "throws", "throw new Error('boom');", /exited with code 1\. Error: boom/],
  ["command", "floods its output", FLOOD, /printed more than 16 MB/],
  ["command", "never stops talking", "return 'x'.repeat(2e6);", /the limit is a million/],
])("a %s that %s loses that trial alone, with no second roll", async (kind, _, misdeed, reason) => {
  const { code, verdicts, transcripts, stderr } = await runShop(AGENTS[kind], { files: filesFor(misdeed) });
  expect([code, verdicts["cancel-order"].status, transcripts.length]).toEqual([0, "pass", 2]);
  expect(unfinished(verdicts["late-parcel"])).toMatch(reason);
  expect(stderr.length).toBeLessThan(300_000);
});

test("a module in an endless loop is ended at the time limit, with all that it started", async () => {
  const { cwd, verdicts } = await runShop(AGENTS.module, {
    files: filesFor(SPIN),
    args: [...ONLY_LATE, "--max-seconds", "3"],
  });
  expect(unfinished(verdicts["late-parcel"])).toBe("The agent took more than 3 seconds.");
  expect(stillRunning(cwd)).toEqual([]);
});

test("a command's turn ends when it exits, though a child holds its output open, and the child is ended", async () => {
  const { cwd, transcripts } = await runShop(AGENTS.command, {
    files: filesFor("startChildren(false);"),
    args: ONLY_LATE,
  });
  expect(transcripts[0].entries.at(-1).text).toBe("That is all.");
  expect(stillRunning(cwd)).toEqual([]);
});

test.runIf(process.platform === "linux")(
  "a child in a session of its own is ended after its parent has crashed",
  async () => {
    // The calls give endstate turns of its event loop, however busy the machine is.
    const misdeed = `startChildren(true);
    for (let i = 0; i < 5; i++) {
      await new Promise((resolve) => setTimeout(resolve, 100));
      await callOverMcp(mcpUrl, "get_order", { id: "ORD-2210" });
    }
    process.exit(1);`;
    const { cwd } = await runShop(AGENTS.command, { files: filesFor(misdeed), args: ONLY_LATE });
    expect(stillRunning(cwd)).toEqual([]);
  },
);

test.each([
  ["SIGINT", SPIN],
  ["SIGKILL", "startChildren(false); for (;;);"],
])("%s to endstate leaves no process of the agent's", async (signal, misdeed) => {
  const cwd = shopProject(filesFor(misdeed));
  const { child, ended } = startEndstate(runArguments(AGENTS.command, ...ONLY_LATE), { cwd });
  await expect.poll(() => existsSync(join(cwd, "pids"))).toBe(true);
  child.kill(signal);
  await ended;
  await expect.poll(() => stillRunning(cwd)).toEqual([]);
});

test("a key that the agent prints as it dies reaches neither the terminal nor the run folder", async () => {
  const files = { "program.mjs": "throw new Error('bad key ' + process.env.MY_API_KEY)" };
  const env = { MY_API_KEY: "a-key-that-is-made-up" };
  const { stderr, verdicts } = await runShop(AGENTS.command, { files, args: ONLY_CANCEL, env });
  expect(unfinished(verdicts["cancel-order"])).toContain("bad key ***");
  expect(stderr).not.toContain(env.MY_API_KEY);
});
