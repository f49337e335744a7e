import { onTestFinished, vi } from "vitest";
import { scratch, startEndstate } from "./cli.ts";
import { mockModel } from "./mock-model.ts";
import { describeIf } from "./needs.ts";
import { solvesShop } from "./project.ts";
import { HAS_REDIS, NO_REDIS, startRedis } from "./redis.mjs";

export const describeWithRedis = describeIf(HAS_REDIS, NO_REDIS);

export async function ownRedis() {
  const redis = await startRedis(scratch());
  onTestFinished(redis.kill);
  return redis;
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 20 });
export const says = ({ output }, text) => until(() => output.stderr.includes(text));

export const startWorker = (redis, flags, options) =>
  startEndstate(["worker", ".", "--queue", redis.url, ...flags], options);
export const servingMock = ({ url }, ...more) => ["--agent", "compatible:mock", "--base-url", url, ...more];

/** A model that solves the shop's tasks, and holds back each trial's second answer until `release` is called. */
export async function holdingModel() {
  const held = [];
  let holding = true;
  const model = await mockModel(async (request) => {
    if (holding && request.results.length > 0) await new Promise((resolve) => held.push(resolve));
    return solvesShop(request);
  });
  const release = () => {
    holding = false;
    for (const resolve of held) resolve();
  };
  return { ...model, held, release };
}
