// @module-tag long
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithData, shared } from "../support/needs.ts";

const jsonLines = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

async function imported(suite, file, content, ...flags) {
  const cwd = scratch(content === undefined ? {} : { [file]: content });
  const ended = await endstate(["import", file, "--suite", shared(suite), "--out", "run", ...flags], { cwd });
  return { ...ended, cwd, run: join(cwd, "run") };
}

describeWithData("tau-bench")("import of τ-bench trajectories", () => {
  const file = shared("tau-bench/airline/gpt-4o-airline.json");
  const trials = JSON.parse(readFileSync(file, "utf8"));

  test("agrees with all 200 recorded rewards, and gives the published figures", async () => {
    const { code, stdout, cwd } = await imported("tau-bench", file, undefined, "--json");
    const summary = JSON.parse(stdout);
    expect(code).toBe(0);
    expect(summary).toMatchObject({ tasks: 50, k: 4, graded: 200, errors: 0, agreed: 200, disagreements: [] });
    expect(summary.passHat.map((share) => share.toFixed(3))).toEqual(["0.420", "0.273", "0.220", "0.200"]);
    expect(JSON.parse((await endstate(["regrade", "run", "--json"], { cwd })).stdout).passHat).toEqual(summary.passHat);
  });

  test("shows task 6's failure parting from its pass at the flight that was chosen", async () => {
    const six = JSON.stringify(trials.filter(({ task_id }) => task_id === 6));
    const { cwd } = await imported("tau-bench", "six.json", six);
    const { stdout } = await endstate(["show", "run", "6"], { cwd });
    expect(stdout).toMatch(
      /parts from trial 1, which passed, at call 5.*flight_number: "HAT132" here, "HAT172" in the pass/s,
    );
  });

  test("grades the calls itself, and lists every reward that it disagrees with", async () => {
    const flipped = trials.filter(({ trial }) => trial === 0).map((one) => ({ ...one, reward: 1 - one.reward }));
    const { stdout, run } = await imported("tau-bench", "flipped.json", JSON.stringify(flipped, null, 1));
    expect(stdout).toContain("Agrees with 0 of 50 recorded verdicts.");
    expect(stdout.match(/trial 1: (pass there, fail|fail there, pass) here/g)).toHaveLength(50);
    const verdicts = jsonLines(join(run, "verdicts.jsonl"));
    expect(verdicts.map(({ status }) => status)).toEqual(flipped.map(({ reward }) => (reward ? "fail" : "pass")));
  });

  test("a task that the suite lacks stops it before anything is written, unless it is skipped", async () => {
    const content = JSON.stringify([trials[0], { ...trials[1], task_id: 99 }]);
    const refused = await imported("tau-bench", "more.json", content);
    expect(refused.code).toBe(2);
    expect(refused.stderr).toMatch(/more\.json:1: .* has no task "99"[\s\S]*--skip-unknown/);
    expect(existsSync(refused.run)).toBe(false);

    const skipped = await imported("tau-bench", "more.json", content, "--skip-unknown", "--json");
    expect(JSON.parse(skipped.stdout)).toMatchObject({ graded: 1, agreed: 1 });
    expect(skipped.stderr).toContain("Left out 1 trial");
  });
});

describeWithData(
  "tau-bench",
  "tau2-bench",
  "transcripts",
)("import of other people's τ-bench runs", () => {
  const trialsIn = (name) => JSON.parse(readFileSync(shared(`transcripts/${name}.json`), "utf8"));

  test.each([
    ["t1-airline-grok4-react", "tau-bench", 50],
    ["t1-airline-llama31-8b-ft", "tau-bench", 146],
    ["t1-retail-grok41-reasoning", "tau2-bench", 114],
  ])("agrees with every verdict of %s", async (name, suite, agreed) => {
    const { stdout } = await imported(suite, shared(`transcripts/${name}.json`), undefined, "--json");
    expect(JSON.parse(stdout)).toMatchObject({ graded: agreed, agreed, disagreements: [] });
  });

  test("reads an Act run that is wrapped with its metrics, and keeps only what the customer was sent", async () => {
    const results = trialsIn("t1-airline-grok4-react").slice(0, 6);
    for (const message of results.flatMap(({ traj }) => traj)) {
      if (message.role === "assistant") message.content = message.content.replace(/^Thought:.*?(?=Action:)/s, "");
    }
    const { stdout, run } = await imported("tau-bench", "act.json", JSON.stringify({ metrics: {}, results }), "--json");
    expect(JSON.parse(stdout)).toMatchObject({ agreed: 6, disagreements: [] });
    expect(readFileSync(join(run, "transcripts.jsonl"), "utf8")).not.toMatch(/Action:|API output/);
  });

  test("a task that is only worded otherwise is not given as the cause of a disagreement", async () => {
    const failed = trialsIn("t1-airline-claude37").find(({ reward, info }) => reward === 0 && info.reward_info);
    const reworded = { ...failed, reward: 1, info: { task: { ...failed.info.task, instruction: "Other words." } } };
    const { stdout, run } = await imported("tau-bench", "one.json", JSON.stringify([reworded]), "--json");
    const [{ findings }] = jsonLines(join(run, "verdicts.jsonl"));
    expect(JSON.parse(stdout).disagreements).toMatchObject([
      { message: findings.find(({ advisory }) => !advisory).message },
    ]);
  });

  test("another domain is never graded as this one", async () => {
    const [retail] = trialsIn("t1-retail-grok41-reasoning");
    const [airline] = trialsIn("t1-airline-claude37");
    for (const [trials, message] of [
      [[retail], "The results are of τ-bench retail"],
      [[{ ...retail, info: {} }], "The results are of τ-bench retail"],
      [[airline, retail], "this trial is of retail, and an earlier one of airline"],
    ]) {
      const { code, stderr, run } = await imported("tau-bench", "r.json", JSON.stringify(trials), "--skip-unknown");
      expect([code, existsSync(run)]).toEqual([2, false]);
      expect(stderr).toContain(message);
    }
  });
});

describeWithData("thinkingbox-data", "formats")("import of ThinkingBox results", () => {
  const file = shared("formats/thinkingbox-results.jsonl");

  test("the sample is 8 passes in 12, with its tokens", async () => {
    const { code, stdout, run } = await imported("thinkingbox-data", file, undefined, "--json", "--agent", "openai:m");
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ tasks: 3, k: 4, graded: 12, agreed: 12, disagreements: [] });
    expect(jsonLines(join(run, "verdicts.jsonl")).filter(({ status }) => status === "pass")).toHaveLength(8);
    expect(jsonLines(join(run, "usage.jsonl"))[0]).toMatchObject({ role: "agent", model: "openai:m", trial: 1 });
  });

  test("a system error stays an error, an ungraded trial is graded, and half a last line is left out", async () => {
    const [first, , third] = jsonLines(file);
    const broken = { ...first, is_system_error: true, metadata: { repetition: 0, error: { message: "HTTP 500" } } };
    const content = `${JSON.stringify(broken)}\n${JSON.stringify({ ...third, test_result: null })}\n{"uid": "sand`;
    const { code, stdout, stderr } = await imported("thinkingbox-data", "torn.jsonl", content, "--json");
    expect(code).toBe(3);
    expect(JSON.parse(stdout)).toMatchObject({ planned: 2, graded: 1, errors: 1, agreed: 0, disagreements: [] });
    expect(stderr).toContain("torn.jsonl:3 is only half written");
  });
});
