// @module-tag long
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { Outage } from "../../src/base/errors.ts";
import { judgeNamed } from "../../src/run/actors.ts";
import { withTrials } from "../../src/run/trials.ts";
import { lazyMcpHost } from "../../src/serve/lazy-mcp-host.ts";
import { withSuite } from "../../src/suites/load.ts";
import { callScope, KEYS, mockModel, PROVIDERS } from "../support/mock-model.ts";

const TEN_MINUTES = 600_000;

// The sockets are real and the clock is simulated.
beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance", "Date"] });
  for (const [name, key] of Object.entries(KEYS)) vi.stubEnv(name, key);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** A model that sends nothing, not even headers, until it has thought for `ms`. */
const thinkingFor = (ms) =>
  mockModel(async () => {
    await vi.advanceTimersByTimeAsync(ms);
    return "Done.";
  });

async function trial(model, more) {
  const actors = { agent: "compatible:m", baseUrl: model.url, user: "scripted", judge: "none" };
  const options = { source: "builtin", tasks: 1, seed: 1, maxTurns: 1, ...actors, ...more };
  const usage = [];
  const result = await withSuite(options, (suite) =>
    withTrials(suite, options, { mcp: lazyMcpHost() }, ({ execute }) =>
      execute(
        { task: suite.chosen[0].id, condition: "baseline", trial: 1, attempt: 1 },
        { signal: new AbortController().signal, recordUsage: (call) => usage.push(call) },
      ),
    ),
  );
  return { ...result, usage };
}

test.each(PROVIDERS)("a call to %s that takes ten minutes completes at the first try", async (provider) => {
  const model = await thinkingFor(TEN_MINUTES);
  const { transcript, usage } = await trial(model, { agent: `${provider}:slow` });
  expect(transcript.entries).toContainEqual(expect.objectContaining({ text: "Done." }));
  expect([model.requests.length, usage.map(({ ms }) => ms)]).toEqual([1, [TEN_MINUTES]]);
});

describe.each(["before", "midway"])("a provider that stalls %s its answer", (stall) => {
  test.each(["agent", "user"])("to the %s is an outage, and no failure of the agent's", async (role) => {
    const model = await mockModel((request) => {
      if (request.role !== role) return "What is your order number?";
      setImmediate(() => setImmediate(() => vi.advanceTimersByTime(100_000)));
      return { stall };
    });
    const { verdict, retry } = await trial(model, { user: "compatible:m", maxTurns: 2, maxSeconds: 60 });
    expect([verdict.status, verdict.error, retry]).toEqual(["error", expect.stringContaining("stalled"), true]);
  });

  test("to the judge is an outage too", async () => {
    const { url } = await mockModel(() => {
      setImmediate(() => setImmediate(() => vi.advanceTimersByTime(100_000)));
      return { stall };
    });
    const judge = await judgeNamed("compatible:m", { baseUrl: url });
    await expect(judge.ask("Is it polite?", {}, { ...callScope(), limitSeconds: 60 })).rejects.toThrow(Outage);
  });
});

test("a model that keeps answering, slowly, runs out of time", async () => {
  const model = await mockModel(async () => {
    await vi.advanceTimersByTimeAsync(25_000);
    return { calls: [{ tool: "no_such_tool" }] };
  });
  const { transcript, verdict } = await trial(model, { maxSeconds: 60 });
  expect([verdict.status, transcript.ending, model.requests.length]).toEqual(["fail", "time_limit", 3]);
});

test("Node's own fetch gives up on the same clock, so these tests can fail", async () => {
  const { url } = await thinkingFor(TEN_MINUTES);
  const answer = fetch(`${url}/chat/completions`, { method: "POST", body: '{"messages":[]}' });
  await expect(answer).rejects.toMatchObject({ cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });
});
