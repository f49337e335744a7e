// @module-tag long
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { lockFolder } from "../../src/run/lock.ts";
import { bin, endstate, scratch, startEndstate } from "../support/cli.ts";
import { killer } from "../support/kills.mjs";
import { describeIf } from "../support/needs.ts";
import { jsonLines, onMock, shopProject } from "../support/project.ts";
import { describeWithRedis, holdingModel, ownRedis, until } from "../support/queue.ts";

// Each kill throws unless every verdict and transcript equals that of an unbroken run. One that came too late is made again.
test("a run that is killed at random moments and resumed equals an unbroken one", async () => {
  const kill = await killer(scratch(), seededRandom("run").next);
  for (let landed = 0; landed < 3; ) if (await kill.run()) landed++;
});

describeWithRedis("a run on a queue", () => {
  test.each(["worker", "redis"])("equals an unbroken one after its %s is killed at a random moment", async (victim) => {
    const [kill, redis] = [await killer(scratch(), seededRandom(victim).next), await ownRedis()];
    while (!(await kill[victim](redis)));
  });
});

function withRoomFor(blocks, args, cwd, redirect = "") {
  const limited = ["-c", `ulimit -f ${blocks} && exec "$@" ${redirect}`, "sh", process.execPath, bin, ...args];
  return spawnSync("/bin/sh", limited, { cwd, encoding: "utf8", env: { JITI_FS_CACHE: "false" } });
}

describeIf(process.platform !== "win32", "needs a limit on file size")("a full disk", () => {
  test("leaves no half of a project in the way of the next init", async () => {
    const cwd = scratch();
    expect(withRoomFor(1, ["init"], cwd)).toMatchObject({ status: 2, stderr: expect.stringContaining("Free some") });
    expect((await endstate(["init"], { cwd })).code).toBe(0);
  });

  test("is named when it cuts the output short", () => {
    const { status, stderr } = withRoomFor(0, ["list", "--json"], shopProject(), "> tasks.json");
    expect([status, stderr]).toEqual([2, expect.stringContaining("Cannot write the output: the disk is full")]);
  });

  test.each([
    ["as the folder is made", 1, "suite.json"],
    ["in the middle of a line", 64, "transcripts.jsonl"],
  ])("%s stops the run with the fix, and the folder resumes", async (_when, blocks, file) => {
    const cwd = shopProject();
    const args = ["run", ".", "--agent", "scripted:sloppy", "-k", "100", "--json", "--out"];
    const { status, stderr } = withRoomFor(blocks, [...args, "out"], cwd);
    expect([status, stderr]).toEqual([
      2,
      expect.stringContaining(`${file}: the disk is full.\n  fix: Free some space`),
    ]);

    const resumed = JSON.parse((await endstate([...args, "out", "--resume"], { cwd })).stdout);
    expect({ ...resumed, folder: "whole" }).toEqual(JSON.parse((await endstate([...args, "whole"], { cwd })).stdout));
    expect(jsonLines(cwd, "out/verdicts.jsonl")).toHaveLength(200);
  });
});

describeIf(existsSync("/proc/self/stat"), "needs Linux")("a folder's lock", () => {
  const lockIn = (folder) => readdirSync(folder).find((name) => name.endsWith(".lock"));

  test("is taken from a killed run that its parent has not collected", async () => {
    const [cwd, model] = [shopProject(), await holdingModel()];
    const neglectful = ["-c", '"$@" & exec sleep 600', "sh", process.execPath, bin, ...onMock(model)];
    const parent = spawn("sh", neglectful, { cwd, stdio: "ignore" });
    onTestFinished(() => void parent.kill());
    await until(() => model.held.length > 0);
    const out = join(cwd, "out");
    const pid = Number(lockIn(out).split("-")[2]);
    expect(() => lockFolder(out)).toThrow(`process ${pid}`);

    process.kill(pid, "SIGKILL");
    await until(() => readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z "));
    lockFolder(out)();
    expect(lockIn(out)).toBeUndefined();
  });

  test("is taken from a killed run whose process id another program now has", async () => {
    const [cwd, model] = [shopProject(), await holdingModel()];
    const { child, ended } = startEndstate(onMock(model), { cwd });
    await until(() => model.held.length > 0);
    child.kill("SIGKILL");
    await ended;
    const out = join(cwd, "out");
    renameSync(join(out, lockIn(out)), join(out, lockIn(out).replace(`-${child.pid}-`, `-${process.ppid}-`)));
    lockFolder(out)();
    expect(lockIn(out)).toBeUndefined();
  });
});
