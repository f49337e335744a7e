// @module-tag long
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, startEndstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines, onMock, shopProject, solvesShop } from "../support/project.ts";
import { describeWithRedis, ownRedis, says, servingMock, startWorker, until } from "../support/queue.ts";

const sloppy = (...more) => ["run", ".", "--agent", "scripted:sloppy", "--json", "--out", "out", ...more];

describeWithRedis("a run on a queue", () => {
  test("equals a local one, whichever side starts first, and leaves Redis empty", async () => {
    const [cwd, redis] = [shopProject(), await ownRedis()];
    const flags = ["-k", "10", "--seed", "7", "--faults"];
    const local = JSON.parse((await endstate(sloppy(...flags, "--out", "local"), { cwd })).stdout);

    const first = startEndstate(sloppy(...flags, "--queue", redis.url), { cwd });
    await says(first, "Waiting for workers");
    const worker = startWorker(redis, [], { cwd: shopProject() });
    expect(JSON.parse((await first.ended).stdout)).toEqual({ ...local, folder: "out" });
    const second = await endstate(sloppy(...flags, "--queue", redis.url, "--out", "again"), { cwd });
    expect(JSON.parse(second.stdout)).toEqual({ ...local, folder: "again" });

    worker.child.kill("SIGTERM");
    expect(await worker.ended).toMatchObject({ code: 0, stderr: expect.stringContaining("after 20 trials here") });
    expect(await redis.client().keys("*")).toEqual([]);
  });

  test("refuses a worker with another suite, on both sides, and goes on with the next", async () => {
    const [cwd, other, redis] = [shopProject(), shopProject(), await ownRedis()];
    appendFileSync(join(other, "tasks/cancel-order.yaml"), "reply: { mentions: [sorry] }\n");
    const run = startEndstate(sloppy("--queue", redis.url), { cwd });
    const refused = await startWorker(redis, ["--once"], { cwd: other }).ended;
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("tasks or their worlds have changed") });
    await says(run, "is refused");
    expect(jsonLines(cwd, "out/verdicts.jsonl")).toEqual([]);

    expect((await startWorker(redis, ["--once"], { cwd }).ended).code).toBe(0);
    expect(JSON.parse((await run.ended).stdout).graded).toBe(10);
  });

  test("refuses a worker whose agent has another helper file", async () => {
    const agent = 'import text from "./helper.mjs"; export default () => ({ text, done: true });';
    const [cwd, other] = ["No.", "Yes."].map((text) =>
      shopProject({ "agent.mjs": agent, "helper.mjs": `export default "${text}";` }),
    );
    const redis = await ownRedis();
    startEndstate(["run", ".", "--agent", "./agent.mjs", "--queue", redis.url], { cwd });
    const refused = await startWorker(redis, ["--agent", "./agent.mjs", "--once"], { cwd: other }).ended;
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("its helper.mjs differs") });
  });

  test("of another version is told why the worker will not join", async () => {
    const redis = await ownRedis();
    const [listener, heard] = [redis.client(), []];
    await listener.on("message", (_channel, text) => heard.push(JSON.parse(text))).subscribe("endstate:0:run:newerrun");
    const worker = startWorker(redis, ["--once"], { cwd: shopProject() });
    await says(worker, "waiting for a run");
    const offer = { kind: "offer", run: "newerrun", folder: "somefolder", version: "99.0.0", setup: "unreadable" };
    await redis.client().publish("endstate:0:everyone", JSON.stringify(offer));

    const why = expect.stringContaining("The run has endstate 99.0.0");
    expect(await worker.ended).toMatchObject({ code: 2, stderr: why });
    expect(await until(() => heard[0])).toMatchObject({ kind: "refusal", reason: why });
  });

  test("sends no key through Redis, even one that a model repeats, and writes no password", async () => {
    const [cwd, redis] = [shopProject(), await ownRedis()];
    const model = await mockModel(({ headers }) => `I was sent ${headers.authorization}.`);
    const keys = ["the-key-of-the-run", "the-key-of-the-worker"];
    const [spy, traffic] = [redis.client(), []];
    await spy.on("pmessage", (_pattern, _channel, text) => traffic.push(text)).psubscribe("*");
    const worker = startWorker(redis, servingMock(model, "--once"), { cwd, env: { COMPATIBLE_API_KEY: keys[1] } });
    const run = await endstate(onMock(model, "--queue", redis.url), { cwd, env: { COMPATIBLE_API_KEY: keys[0] } });

    const files = readdirSync(join(cwd, "out")).map((name) => readFileSync(join(cwd, "out", name), "utf8"));
    const everything = [...traffic, ...files, run.stdout, run.stderr, (await worker.ended).stderr].join();
    expect(model.requests[0].headers.authorization).toBe(`Bearer ${keys[1]}`);
    expect(traffic.join()).toContain("I was sent Bearer ***");
    for (const secret of [...keys, redis.password, encodeURIComponent(redis.password)]) {
      expect(everything).not.toContain(secret);
    }
  });

  test("needs no key where it only dispatches, and refuses a worker that has none", async () => {
    const [cwd, redis, model] = [shopProject(), await ownRedis(), await mockModel(solvesShop)];
    const agent = ["--agent", "anthropic:mock", "--base-url", model.url];
    const run = startEndstate(onMock(model, ...agent, "--queue", redis.url), { cwd });
    const work = (env) => startWorker(redis, [...agent, "--once"], { cwd, env }).ended;
    expect(await work({})).toMatchObject({ code: 2, stderr: expect.stringContaining("ANTHROPIC_API_KEY is not set") });
    await work({ ANTHROPIC_API_KEY: "the-key-of-the-worker" });
    expect(JSON.parse((await run.ended).stdout)).toMatchObject({ graded: 10, passAt1: 1 });
  });

  test("keeps one budget over all its workers", async () => {
    const [cwd, redis, model] = [shopProject(), await ownRedis(), await mockModel(solvesShop)];
    // A dollar a call, and so two a trial.
    writeFileSync(join(cwd, "prices.yaml"), "mock: { input: 10000, output: 0 }");
    for (const _ of [1, 2]) startWorker(redis, servingMock(model), { cwd });
    const flags = ["--queue", redis.url, "--prices", "prices.yaml", "--budget", "8", "-k", "20"];
    const { code, stdout } = await endstate(onMock(model, ...flags), { cwd });
    expect([code, JSON.parse(stdout).cost.total.dollars, model.requests.length]).toEqual([3, 8, 8]);
  });

  test("stops with the fix when a worker's key is wrong", async () => {
    const [cwd, redis, model] = [shopProject(), await ownRedis(), await mockModel([{ status: 401 }])];
    startWorker(redis, servingMock(model), { cwd });
    const { code, stderr } = await endstate(onMock(model, "--queue", redis.url), { cwd });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/error: On worker .*\n.*fix: .*COMPATIBLE_API_KEY/)]);
  });

  test("says what is wrong with its Redis before it makes a folder", async () => {
    const [cwd, redis] = [shopProject(), await ownRedis()];
    const complaint = async (url) => {
      const { code, stderr } = await endstate(sloppy("--queue", url), { cwd });
      return code === 2 && stderr;
    };
    expect(await complaint(redis.url.replace(/:[^:]*@/, ":wrong@"))).toMatch(/WRONGPASS/);
    expect(await complaint(redis.url.replace("redis:", "http:"))).toMatch(/not the address of a Redis/);
    await redis.kill();
    expect(await complaint(redis.url)).toMatch(/Cannot use Redis at redis:\/\/127.*ECONNREFUSED/);
    expect(existsSync(join(cwd, "out"))).toBe(false);
  });
});
