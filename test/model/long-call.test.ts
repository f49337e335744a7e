import { Socket } from "node:net";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { withTrials } from "../../src/run/trials.ts";
import { lazyMcpHost } from "../../src/serve/lazy-mcp-host.ts";
import { withSuite } from "../../src/suites/load.ts";
import { KEYS, mockModel, PROVIDERS } from "../support/mock-model.ts";

const TEN_MINUTES = 600_000;

// The sockets are real and the clock is simulated. Node times its sockets apart from setTimeout, so they are moved over.
beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance", "Date"] });
  const timers = new WeakMap();
  vi.spyOn(Socket.prototype, "setTimeout").mockImplementation(function (ms, onTimeout) {
    clearTimeout(timers.get(this));
    if (onTimeout) this.once("timeout", onTimeout);
    if (ms > 0 && !this.server)
      timers.set(
        this,
        setTimeout(() => this.emit("timeout"), ms),
      );
    return this;
  });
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

test.each(PROVIDERS)("a call to %s that takes ten minutes completes at the first try", async (provider) => {
  const model = await thinkingFor(TEN_MINUTES);
  const actors = { agent: `${provider}:slow`, baseUrl: model.url, user: "scripted", judge: "none" };
  const options = { source: "builtin", tasks: 1, seed: 1, maxTurns: 1, ...actors };
  const usage = [];
  const { transcript } = await withSuite(options, (suite) =>
    withTrials(suite, options, { mcp: lazyMcpHost() }, ({ execute }) =>
      execute(
        { task: suite.chosen[0].id, condition: "baseline", trial: 1, attempt: 1 },
        { signal: new AbortController().signal, recordUsage: (call) => usage.push(call) },
      ),
    ),
  );
  expect(transcript.entries).toContainEqual(expect.objectContaining({ text: "Done." }));
  expect([model.requests.length, usage.map(({ ms }) => ms)]).toEqual([1, [TEN_MINUTES]]);
});

test("Node's own fetch gives up on the same clock, so these tests can fail", async () => {
  const { url } = await thinkingFor(TEN_MINUTES);
  const answer = fetch(`${url}/chat/completions`, { method: "POST", body: '{"messages":[]}' });
  await expect(answer).rejects.toMatchObject({ cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });
});
