// @module-tag long
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { HttpFailure } from "../../src/model/http.ts";
import { withRetries } from "../../src/model/retry.ts";
import { onPause, Throttle, throttleFor } from "../../src/model/throttle.ts";
import { callScope } from "../support/mock-model.ts";

// These run on a simulated clock, so they count requests and never measure the machine.
beforeEach(() => {
  vi.useFakeTimers({ loopLimit: 1e6 });
  vi.spyOn(Math, "random").mockImplementation(seededRandom("jitter").next);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const now = () => performance.now();
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const tooMany = (headers = {}) => new HttpFailure("slow down", 429, headers);

async function call(send, throttle = new Throttle(), scope = callScope()) {
  return withRetries(send, () => 10, throttle, scope);
}

async function settle(work) {
  const start = now();
  const timed = work.then((result) => ({ result, seconds: (now() - start) / 1000 }));
  await vi.runAllTimersAsync();
  return timed;
}

/** Makes `calls` calls from `trials` loops at once. */
async function load(send, trials, calls) {
  const throttle = new Throttle();
  let left = calls;
  let lost = 0;
  async function loop() {
    while (left-- > 0) if ("failure" in (await call(send, throttle))) lost++;
  }
  const { seconds } = await settle(Promise.all(Array.from({ length: trials }, loop)));
  return { seconds, lost };
}

// A limiter gives the milliseconds until it would take a request, or 0 as it takes one.
function bucket(perSecond, burst) {
  let [tokens, at] = [burst, now()];
  return () => {
    [tokens, at] = [Math.min(burst, tokens + ((now() - at) * perSecond) / 1000), now()];
    if (tokens < 1) return ((1 - tokens) * 1000) / perSecond;
    tokens--;
    return 0;
  };
}

function fixedWindow(perSecond, ms) {
  let [used, ends] = [0, now() + ms];
  return () => {
    while (now() >= ends) [used, ends] = [0, ends + ms];
    return used++ < (perSecond * ms) / 1000 ? 0 : ends - now();
  };
}

function slidingWindow(perSecond, ms) {
  const taken = [];
  return () => {
    while (taken[0] <= now() - ms) taken.shift();
    if (taken.length >= (perSecond * ms) / 1000) return taken[0] + ms - now();
    taken.push(now());
    return 0;
  };
}

const HEADERS = {
  "whole seconds": (ms) => ({ "retry-after": String(Math.ceil(ms / 1000)) }),
  milliseconds: (ms) => ({ "retry-after-ms": String(Math.ceil(ms)) }),
  nothing: () => ({}),
};

describe.each(Object.keys(HEADERS))("under a rate limit that states its wait in %s", (form) => {
  test.each([
    ["a deep bucket", 50, () => bucket(50, 50), 64, 100],
    ["a shallow bucket", 50, () => bucket(50, 5), 64, 100],
    ["a bucket, with 500 trials at once", 100, () => bucket(100, 100), 500, 1000],
    ["a bucket, with few trials and an instant model", 40, () => bucket(40, 40), 16, 2],
    ["a slow bucket", 2, () => bucket(2, 10), 32, 5000],
    ["a window of a second", 50, () => fixedWindow(50, 1000), 64, 100],
    ["a sliding second", 50, () => slidingWindow(50, 1000), 64, 100],
    ["a sliding minute", 5, () => slidingWindow(5, 60_000), 64, 3000],
    ["a distant bucket", 50, () => bucket(50, 50), 256, 2000, 200],
  ])("%s is nine tenths used, and no call is lost", async (_name, perSecond, limiter, trials, latency, away = 1) => {
    const take = limiter();
    let refused = 0;
    async function send() {
      await sleep(away);
      const wait = take();
      if (wait === 0) return sleep(latency);
      refused++;
      throw tooMany(HEADERS[form](wait));
    }
    const calls = Math.max(1500, perSecond * 30);
    const { seconds, lost } = await load(send, trials, calls);
    expect(lost).toBe(0);
    expect(calls / seconds / perSecond).toBeGreaterThan(0.9);
    expect(refused).toBeLessThan(calls / 2);
  });
});

test("a limit on open requests is three quarters used", async () => {
  let open = 0;
  async function send() {
    await sleep(1);
    if (open >= 8) throw tooMany();
    open++;
    await sleep(150 + Math.random() * 100);
    open--;
  }
  const { seconds, lost } = await load(send, 64, 1600);
  expect(lost).toBe(0);
  expect(1600 / seconds / 40).toBeGreaterThan(0.75);
});

test("with no 429, a thousand trials start at once and nothing waits", async () => {
  expect(await load(() => sleep(1000), 1000, 3000)).toEqual({ seconds: 3, lost: 0 });
});

test("one stray 429 costs a busy run little", async () => {
  let count = 0;
  const send = () => (++count === 1500 ? Promise.reject(tooMany()) : sleep(1000));
  expect((await load(send, 500, 10_000)).seconds).toBeLessThan(20 * 1.15);
});

test("time in a server's queue, behind other trials, is not the agent's", async () => {
  let free = 0;
  async function send() {
    free = Math.max(free, now()) + 1000;
    await sleep(free - now());
  }
  const throttle = new Throttle();
  const { result } = await settle(Promise.all(Array.from({ length: 200 }, () => call(send, throttle))));
  expect(result.at(-1)).toMatchObject({ ms: 200_000, ownMs: 3000 });
  expect((await settle(call(() => sleep(60_000), throttle))).result.ownMs).toBe(60_000);
});

test("a long Retry-After holds back every caller, and is announced for other machines", async () => {
  const heard = [];
  const stop = onPause((...pause) => heard.push(pause));
  const throttle = throttleFor("shared");
  const start = now();
  const sent = [];
  async function send() {
    if (sent.push(now() - start) === 1) throw tooMany({ "retry-after": "90" });
  }
  await settle(Promise.all([call(send, throttle), sleep(10).then(() => call(send, throttle))]));
  stop();
  expect(sent.map((ms) => Math.floor(ms / 1000))).toEqual([0, 89, 90]);
  expect(heard).toEqual([["shared", 89_000]]);
});

test.each([
  ["answers 500", () => Promise.reject(new HttpFailure("oops", 500))],
  ["never connects", () => sleep(10_000).then(() => Promise.reject(new HttpFailure("it timed out")))],
  ["refuses everything", () => sleep(5).then(() => Promise.reject(tooMany({ "retry-after": "1" })))],
  ["refuses everything without saying for how long", () => sleep(5).then(() => Promise.reject(tooMany()))],
])("an endpoint that %s is given up on in well under a minute", async (_name, send) => {
  const { seconds, lost } = await load(send, 200, 200);
  expect(lost).toBe(200);
  expect(seconds).toBeLessThan(35);
});

test("once an endpoint is known never to have answered, later calls fail fast", async () => {
  const throttle = new Throttle();
  const send = () => Promise.reject(new HttpFailure("connect ECONNREFUSED"));
  await settle(call(send, throttle));
  expect((await settle(call(send, throttle))).seconds).toBeLessThan(1);
});

test("a trial that is stopped while it waits leaves at once, with its own reason and its clock running", async () => {
  const stop = new AbortController();
  const scope = callScope(stop.signal);
  const throttle = new Throttle();
  throttle.pause(60_000);
  const waiting = call(() => sleep(1), throttle, scope);
  stop.abort("stopped");
  await expect(waiting).rejects.toBe("stopped");
  expect({ timers: vi.getTimerCount(), restarts: scope.pauses }).toEqual({ timers: 0, restarts: 1 });
});
