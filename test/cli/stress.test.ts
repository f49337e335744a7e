// @module-tag long
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines, onMock, shopProject, solvesShop } from "../support/project.ts";

test("under --faults the summary names a blind retry and what fixes it", async () => {
  const flags = ["--agent", "scripted:sloppy", "-k", "20", "--faults", "lost-reply", "--fault-rate", "1"];
  const { code, stdout } = await endstate(["run", ".", ...flags], { cwd: shopProject() });
  expect(code).toBe(0);
  expect(stdout).toMatch(/Blind retry.*\n +create_ticket was sent again.*To fix: Give the write an idempotency key/s);
});

test.each([
  [["--faults", "lost"], /no such fault/],
  [["--fault-rate", "0.5"], /Add --faults/],
  [["--faults", "--fault-rate", "20"], /from 0 to 1/],
  [["--profile", "--fail-fast"], /Leave one of them out/],
  [["--otel", "localhost"], /not an HTTP address/],
])("%j is refused", async (flags, message) => {
  const { code, stderr } = await endstate(["run", ".", "--agent", "scripted:idle", ...flags], { cwd: shopProject() });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("--profile says what it will cost, and gives the twelve metrics", async () => {
  let asked = 0;
  const model = await mockModel((request) => {
    if (request.messages[0].text.includes("How likely"))
      return request.messages[0].text.includes("kettle") ? "90" : "60";
    // Every other conversation about the parcel goes wrong.
    const fails = request.messages.length === 1 && !request.messages[0].text.includes("kettle") && ++asked % 2 === 0;
    return fails ? "No." : solvesShop(request);
  });
  const cwd = shopProject({ "prices.yaml": "mock: { input: 10, output: 10 }" });
  const { code, stdout, stderr } = await endstate(
    onMock(model, "--profile", "-k", "4", "--prices", "prices.yaml", "--concurrency", "1"),
    { cwd },
  );

  expect(stderr).toMatch(/^The profile takes 32 trials.* 8 questions.* about \$\d/);
  const { planned, passAt1, byCondition, profile } = JSON.parse(stdout);
  expect([code, planned, passAt1]).toEqual([0, 8, 0.75]);
  expect(byCondition.map(({ name, graded }) => [name, graded])).toEqual([
    ["baseline", 8],
    ["faults", 8],
    ["structure", 8],
    ["paraphrase", 8],
  ]);
  expect(profile).toMatchObject({ missing: [], outcome: 0.5, structure: 1, withoutConfidence: 0 });
  expect(jsonLines(cwd, "out/usage.jsonl").filter(({ asked }) => asked === "confidence")).toHaveLength(8);
  expect(profile.brier).toBeCloseTo(1 - (4 * 0.01 + 2 * 0.16 + 2 * 0.36) / 8);
});

test("--otel sends a span for each trial, with its model and tool calls under it", async () => {
  const spans = [];
  const collector = createServer(async (request, response) => {
    spans.push(
      ...(await json(request)).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)),
    );
    response.end("{}");
  });
  await once(collector.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void collector.close());
  const flags = ["-k", "1", "--task", "cancel-order", "--otel", `http://127.0.0.1:${collector.address().port}`];
  await endstate(onMock(await mockModel(solvesShop), ...flags), { cwd: shopProject() });

  const trial = spans.find(({ name }) => name === "trial cancel-order");
  expect(trial.attributes).toContainEqual({ key: "endstate.status", value: { stringValue: "pass" } });
  expect(spans.filter(({ parentSpanId }) => parentSpanId === trial.spanId).map(({ name }) => name)).toEqual([
    "chat mock",
    "execute_tool cancel_order",
    "chat mock",
  ]);
  const [chat, tool] = ["chat mock", "execute_tool cancel_order"].map((name) => spans.find((one) => one.name === name));
  expect(chat.attributes).toContainEqual({ key: "gen_ai.provider.name", value: { stringValue: "compatible" } });
  // OTLP's numbers for CLIENT and INTERNAL.
  expect([chat.kind, tool.kind]).toEqual([3, 1]);
});
