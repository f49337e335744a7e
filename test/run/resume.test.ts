// @module-tag long
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, startEndstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines, onMock, shopProject, solvesShop } from "../support/project.ts";

const trialsIn = (cwd) => jsonLines(cwd, "out/verdicts.jsonl").map(({ task, trial }) => `${task} ${trial}`);
const scripted = (...more) => ["run", ".", "--agent", "scripted:sloppy", "--json", ...more];

/** A model that solves the shop's tasks, and leaves its nth request unanswered. `stuck` resolves when that comes. */
async function stallingAt(nth) {
  let [count, arrived] = [0, () => {}];
  const stuck = new Promise((resolve) => {
    arrived = resolve;
  });
  const model = await mockModel((request) => (++count === nth ? new Promise(() => arrived()) : solvesShop(request)));
  return { ...model, stuck };
}

test.each([
  ["SIGINT", 3],
  ["SIGKILL", null],
])("%s loses no finished trial and no spending, and a resume runs each other trial once", async (signal, code) => {
  const [cwd, model] = [shopProject(), await stallingAt(8)];
  const args = onMock(model, "-k", "4", "--concurrency", "1");
  const { child, ended } = startEndstate(args, { cwd });
  await model.stuck;
  child.kill(signal);
  expect((await ended).code).toBe(code);
  expect(trialsIn(cwd)).toHaveLength(3);

  const resumed = await endstate([...args, "--resume"], { cwd });
  expect(JSON.parse(resumed.stdout)).toMatchObject({ planned: 8, graded: 8, passAllK: 1 });
  expect([resumed.code, trialsIn(cwd).length, new Set(trialsIn(cwd)).size]).toEqual([0, 8, 8]);
  // Two calls a trial, and the one that was answered in the trial that was abandoned.
  expect(jsonLines(cwd, "out/usage.jsonl")).toHaveLength(17);
  expect(JSON.parse(resumed.stdout).cost.total.tokens).toMatchObject({ input: 1700, output: 170 });
});

test("a second run cannot write a folder that is in use", async () => {
  const [cwd, model] = [shopProject(), await stallingAt(1)];
  startEndstate(onMock(model), { cwd });
  await model.stuck;
  const { code, stderr } = await endstate(onMock(model, "--resume"), { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining("is writing to out")]);
});

test("a run that is extended, past a half-written line, equals one that was never stopped", async () => {
  const cwd = shopProject();
  await endstate(scripted("-k", "3"), { cwd });
  const first = readdirSync(join(cwd, "endstate-runs")).find((name) => name !== ".gitignore");
  appendFileSync(join(cwd, "endstate-runs", first, "verdicts.jsonl"), '{"task":"late-parcel","tri');
  const extended = JSON.parse((await endstate(scripted("-k", "10", "--resume"), { cwd })).stdout);
  const unbroken = JSON.parse((await endstate(scripted("-k", "10", "--out", "out"), { cwd })).stdout);

  expect(extended.folder).toContain(first);
  expect({ ...extended, folder: "out" }).toEqual(unbroken);
});

test("a resume with anything else that affects a verdict is refused, and the folder is left as it was", async () => {
  const cwd = shopProject();
  await endstate(scripted("--out", "out"), { cwd });
  const stored = () => readdirSync(join(cwd, "out")).map((name) => readFileSync(join(cwd, "out", name), "utf8"));
  const before = stored();
  const refusal = async (...flags) => {
    const { code, stderr } = await endstate(scripted("--out", "out", ...flags), { cwd });
    return code === 2 && stderr;
  };

  expect(await refusal()).toMatch(/already holds a run/);
  expect(await refusal("--resume", "--seed", "2")).toMatch(/seed changed from 1 to 2/);
  expect(await refusal("--resume", "--agent", "scripted:solver")).toMatch(/agent was scripted:sloppy/);
  appendFileSync(join(cwd, "tasks/cancel-order.yaml"), "reply: { mentions: [sorry] }\n");
  expect(await refusal("--resume")).toMatch(/tasks or their worlds have changed/);
  expect(stored()).toEqual(before);
});

test("errors are never scored, keep CI from turning green, and are tried again on a resume", async () => {
  let down = true;
  const model = await mockModel((request) =>
    down && request.messages[0].text.includes("kettle") ? { finish: "error", text: "" } : solvesShop(request),
  );
  const [cwd, args] = [shopProject(), onMock(model, "-k", "2", "--require", "passAt1>=0.5")];
  const broken = await endstate(args, { cwd });
  expect(broken.code).toBe(3);
  expect(JSON.parse(broken.stdout)).toMatchObject({
    planned: 4,
    graded: 2,
    errors: 2,
    bounds: { passAt1: { low: 0.5, high: 1 } },
  });

  down = false;
  const mended = await endstate([...args, "--resume"], { cwd });
  expect([mended.code, JSON.parse(mended.stdout)]).toMatchObject([0, { graded: 4, errors: 0, passAllK: 1 }]);
});

test("--fail-fast leaves a task at its first failure", async () => {
  const flags = ["--agent", "scripted:idle", "-k", "20", "--fail-fast", "--concurrency", "1"];
  const { code, stdout } = await endstate(scripted(...flags), { cwd: shopProject() });
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { graded: 2, passAllK: 0, passAt1: null }]);
});
