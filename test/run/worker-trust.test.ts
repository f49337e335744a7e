import { expect, test } from "vitest";
import { adoptSetup, shareSetup, workerArguments } from "../../src/run/queue/shared-spec.ts";

const manifest = { suite: {}, agent: { name: "the run's agent" } };
const adopt = (options, own = {}) =>
  adoptSetup({ spec: { seed: 1, ...options }, manifest }, { source: "mine", ...own });

test("a run shares neither its suite's path, nor an address, nor a command", () => {
  const options = { source: "x", agent: "cmd:agent", baseUrl: "http://127.0.0.1/?key=1", queue: "redis://", seed: 3 };
  expect(shareSetup(options, manifest).spec).toEqual({ seed: 3 });
});

test("a worker takes models, tasks and limits from the run, and the suite and address from itself", () => {
  const shared = { agent: "openai:a", judge: "google:b", task: ["refund-*"], maxSteps: 9 };
  const { spec } = adopt({ ...shared, source: "theirs", baseUrl: "http://127.0.0.1/theirs" });
  expect(spec).toEqual({ ...shared, seed: 1, source: "mine" });
});

test.each(["cmd:agent", "./agent.ts", "http://127.0.0.1/agent"])(
  "a worker runs %s only if it names it itself",
  (agent) => {
    expect(() => adopt({ agent })).toThrow(/only if its own command line names it/);
    expect(adopt({ agent }, { agent: "./own.ts" }).spec.agent).toBe("./own.ts");
  },
);

test("a run cannot choose whose key goes to a worker's --base-url", () => {
  const own = { agent: "./own.ts", judge: "compatible:local", baseUrl: "http://127.0.0.1/v1" };
  expect(() => adopt({ user: "anthropic:a" }, own)).toThrow(/not given for anthropic:a/);
  expect(adopt({ user: "scripted" }, own).spec).toMatchObject(own);
});

test("a worker is told of a --base-url only if a model is served there, since it would refuse any other", () => {
  const run = { source: ".", agent: "./own.ts", baseUrl: "http://127.0.0.1/v1" };
  expect(workerArguments(run)).toBe(". --agent ./own.ts");
  expect(workerArguments({ ...run, user: "openai:a" })).toContain(`--user openai:a --base-url ${run.baseUrl}`);
});
