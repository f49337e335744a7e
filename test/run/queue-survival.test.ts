// @module-tag long
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { endstate, startEndstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines, onMock, shopProject, solvesShop } from "../support/project.ts";
import { describeWithRedis, holdingModel, ownRedis, says, servingMock, startWorker, until } from "../support/queue.ts";

/** A run of 8 trials, whose one worker is in the middle of two. Each has had one of its two calls answered. */
async function midRun() {
  const [cwd, redis, model] = [shopProject(), await ownRedis(), await holdingModel()];
  const args = onMock(model, "-k", "4", "--queue", redis.url);
  const addWorker = () => startWorker(redis, servingMock(model, "--concurrency", "2"), { cwd });
  const [run, worker] = [startEndstate(args, { cwd }), addWorker()];
  await until(() => model.held.length === 2 && jsonLines(cwd, "out/usage.jsonl").length === 2);

  async function expectWhole({ ended }, calls, attempts = 8) {
    const { code, stdout } = await ended;
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { graded: 8, passAllK: 1 }]);
    const lines = (name) => jsonLines(cwd, `out/${name}.jsonl`).length;
    expect([lines("verdicts"), lines("transcripts"), lines("usage")]).toEqual([8, attempts, calls]);
    const client = redis.client();
    await until(async () => (await client.dbsize()) === 0);
  }
  return { cwd, args, redis, model, run, worker, addWorker, expectWhole };
}

describeWithRedis("a run on a queue", () => {
  test.each(["SIGKILL", "SIGTERM"])("loses no trial and no spending with a worker's %s", async (signal) => {
    const { model, run, worker, addWorker, expectWhole } = await midRun();
    worker.child.kill(signal);
    await says(run, "2 trials will start again");
    model.release();
    addWorker();
    await expectWhole(run, 18);
  });

  test.each(["empty", "from an old snapshot"])(
    "repeats no call when Redis is killed and comes back %s",
    async (how) => {
      const { redis, model, run, expectWhole } = await midRun();
      if (how !== "empty") await redis.client().save();
      await redis.kill();
      await says(run, "Lost Redis");
      // The two trials end while there is nowhere to report them.
      model.release();
      await sleep(500);
      await redis.start();
      await expectWhole(run, 16);
      expect(model.requests).toHaveLength(16);
    },
  );

  test("queues a job again that Redis lost while it waited", async () => {
    const [cwd, redis, model] = [shopProject(), await ownRedis(), await mockModel(solvesShop)];
    const [run, client] = [startEndstate(onMock(model, "--queue", redis.url), { cwd }), redis.client()];
    await until(async () => (await client.keys("*:wait")).length > 0);
    await client.flushall();
    startWorker(redis, servingMock(model), { cwd });
    expect(JSON.parse((await run.ended).stdout).graded).toBe(10);
    expect(model.requests).toHaveLength(20);
  });

  test("that is killed and resumed gets its workers back", async () => {
    const { cwd, args, model, run, expectWhole } = await midRun();
    run.child.kill("SIGKILL");
    await run.ended;
    const resumed = startEndstate([...args, "--resume"], { cwd });
    await says(resumed, "joined");
    model.release();
    await expectWhole(resumed, 18);
  });

  test("that is resumed counts the calls that were answered while it was dead", async () => {
    const { cwd, args, redis, model, run } = await midRun();
    run.child.kill("SIGKILL");
    await run.ended;
    const [published, client] = [await redis.published(), redis.client()];
    await until(async () => (await client.pubsub("CHANNELS", "*:run:*")).length === 0);
    model.release();
    await until(() => published.filter((text) => text.includes('"kind":"result"')).length === 2);
    const { stdout } = await endstate([...args, "--resume"], { cwd });
    expect(JSON.parse(stdout).cost.agent.calls).toBe(model.requests.length);
  });

  test("that is interrupted calls off its workers, and can be finished without them", async () => {
    const { cwd, model, run, worker, expectWhole } = await midRun();
    run.child.kill("SIGINT");
    expect((await run.ended).code).toBe(3);
    await says(worker, "The run has ended, after 0 trials");
    model.release();
    await expectWhole({ ended: endstate(onMock(model, "--resume"), { cwd }) }, 18, 10);
  });

  test("holds back every worker when one is told to wait", async () => {
    const [cwd, redis] = [shopProject(), await ownRedis()];
    const model = await mockModel([{ status: 429, headers: { "retry-after": "600" } }]);
    const workers = [1, 2].map(() => startWorker(redis, servingMock(model, "--concurrency", "1"), { cwd }));
    for (const worker of workers) await says(worker, "waiting for a run");
    const published = await redis.published();
    const run = startEndstate(onMock(model, "--queue", redis.url, "--concurrency", "1"), { cwd });
    await until(
      () =>
        published.some((text) => text.includes('"kind":"pause"')) && run.output.stderr.match(/joined/g)?.length === 2,
    );
    run.child.kill("SIGINT");
    await run.ended;

    // Now each worker gets a trial, though only one of them has met the provider.
    const [spy, granted] = [redis.client(), []];
    spy.on("pmessage", (_pattern, channel, text) => JSON.parse(text).granted && granted.push(channel));
    await spy.psubscribe("*:worker:*");
    startEndstate(onMock(model, "--queue", redis.url, "--resume"), { cwd });
    await until(() => new Set(granted).size === 2);
    await sleep(1000);
    expect(model.requests).toHaveLength(1);
  });
});
