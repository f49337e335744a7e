// @module-tag long
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { describeWithShared, shared } from "../support/needs.ts";
import { jsonLines, onMock, shopProject, solvesShop } from "../support/project.ts";

async function figures(cwd, ...args) {
  const { code, stdout, stderr } = await endstate([...args, "--json"], { cwd });
  return { code, stderr, ...(stdout && JSON.parse(stdout)) };
}

function edit(cwd, from, to, file = "tasks/late-parcel.yaml") {
  writeFileSync(join(cwd, file), readFileSync(join(cwd, file), "utf8").replaceAll(from, to));
}

async function solvedShop() {
  const [cwd, model] = [shopProject(), await mockModel(solvesShop)];
  await endstate(onMock(model, "-k", "2", "--judge", "none"), { cwd });
  return { cwd, model };
}

test("a corrected task changes the verdicts without a call to the agent, and the run can go on", async () => {
  const { cwd, model } = await solvedShop();
  const [calls, before] = [model.requests.length, jsonLines(cwd, "out/verdicts.jsonl")];
  edit(cwd, "status: hold", "status: open");

  expect(await figures(cwd, "regrade", "out")).toMatchObject({
    code: 0,
    graded: 4,
    passAt1: 0.5,
    stderr: expect.stringContaining("2 verdicts changed"),
  });
  expect(model.requests).toHaveLength(calls);
  expect(jsonLines(cwd, "out/verdicts.jsonl").slice(0, 4)).toEqual(before);
  expect(readFileSync(join(cwd, "out/before-regrade-1.json"), "utf8")).toContain('"status":"hold"');
  expect(await figures(cwd, ...onMock(model, "-k", "3", "--judge", "none", "--resume"))).toMatchObject({
    code: 0,
    graded: 6,
    passAt1: 0.5,
  });
});

test("a task that now starts from other rows is named and left alone", async () => {
  const { cwd } = await solvedShop();
  edit(cwd, "ORD-2210", "ORD-9");
  expect(await figures(cwd, "regrade", "out", "--require", "pass@1=1")).toMatchObject({
    code: 3,
    passAt1: 1,
    requirements: [{ met: false }],
    stderr: expect.stringMatching(/Left as they were.*late-parcel/),
  });
});

test("another judge reads the stored replies, and its outage loses no verdict", async () => {
  const { cwd } = await solvedShop();
  edit(cwd, "mentions: [ORD-2210]", "rubrics: [Is it kind?]");
  const judgedBy = async (answer) =>
    figures(cwd, "regrade", "out", "--judge", "compatible:j", "--base-url", (await mockModel([answer])).url);

  expect(await judgedBy("Hard to say.")).toMatchObject({ code: 3, graded: 4, passAt1: 1 });
  expect(await figures(cwd, "report", "out", "--require", "pass@1=1")).toMatchObject({ code: 1, notRegraded: 4 });
  const { code, judge, byTask, notRegraded } = await judgedBy("No. It is curt.");
  expect(notRegraded).toBe(0);
  expect([code, judge.name, byTask[1]]).toMatchObject([0, "compatible:j", { id: "late-parcel", failed: 2 }]);
  expect(await figures(cwd, "regrade", "out")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--base-url"),
  });
});

test("a person's ruling needs a reason, keeps the original, outlasts a regrade, and is set against the checker", async () => {
  const { cwd } = await solvedShop();
  const rule = (trial, verdict, ...more) =>
    figures(cwd, "regrade", "out", "--overrule", verdict, "--task", "late-parcel", "--trial", trial, ...more);
  expect((await rule("1", "fail")).code).toBe(2);
  expect((await rule("9", "fail", "--reason", "Rude.")).stderr).toContain("numbered 1 to 2");
  await rule("1", "fail", "--reason", "Rude.", "--by", "lead");
  await rule("2", "pass", "--reason", "Fine.");

  expect(await figures(cwd, "regrade", "out")).toMatchObject({
    passAt1: 0.75,
    agreement: { rulings: 2, agreed: 1, falsePasses: 1 },
  });
  const lines = jsonLines(cwd, "out/verdicts.jsonl").filter(({ task, trial }) => task === "late-parcel" && trial === 1);
  expect([lines[0].status, lines.at(-1)]).toMatchObject([
    "pass",
    { status: "fail", ruling: { by: "lead", reason: "Rude." } },
  ]);
});

describeWithShared("regrading official tasks", () => {
  test("from stored changes gives the verdicts that the live state gave, under faults too", async () => {
    const cwd = scratch();
    const run = await figures(
      cwd,
      "run",
      shared("thinkingbox-data"),
      "--agent",
      "scripted:sloppy",
      "-k",
      "1",
      "--faults",
      "--out",
      "out",
    );
    const again = await figures(cwd, "regrade", "out");
    expect(run.failed).toBeGreaterThan(50);
    expect({ ...again, stderr: "" }).toEqual({ ...run, stderr: "" });
  });
});
