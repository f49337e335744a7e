// @module-tag long
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { KEYS, mockModel } from "../support/mock-model.ts";
import { describeWithData, shared } from "../support/needs.ts";
import { jsonLines } from "../support/project.ts";
import { loadThinkingBox } from "../support/thinkingbox.ts";

describeWithData("thinkingbox-data")("the official retail tasks", () => {
  const run = (cwd, ...flags) =>
    endstate(["run", shared("thinkingbox-data"), "--world", "retail", "--out", "out", "--json", ...flags], {
      cwd,
      env: KEYS,
    });

  test.each([
    ["scripted:solver", 20, 1],
    ["scripted:idle", 1, 0],
  ])("%s, %i times each, scores %i", async (agent, k, score) => {
    const { code, stdout } = await run(scratch(), "--agent", agent, "-k", `${k}`);
    expect([code, JSON.parse(stdout)]).toMatchObject([
      0,
      { tasks: 98, graded: 98 * k, passAtK: score, passAllK: score },
    ]);
  });

  test("a mock model that plays the solutions over HTTP leaves the same changes as the script", async () => {
    const { tasks } = await loadThinkingBox(shared("thinkingbox-data"), { world: ["retail"] });
    // Some tasks open with the same words. Trials go one at a time and in order, so they are told apart by counting.
    let current = -1;
    const model = await mockModel(
      ({ messages, results }) => {
        if (messages.length === 1) current++;
        const next = tasks[current].solution.calls[results.length];
        return next ? { calls: [next] } : "That is all. <DONE>";
      },
      { keepRequests: false },
    );
    const [byModel, byScript] = [scratch(), scratch()];
    const { stdout } = await run(
      byModel,
      "--agent",
      "openai:mock",
      "--base-url",
      model.url,
      "-k",
      "1",
      "--concurrency",
      "1",
    );
    await run(byScript, "--agent", "scripted:solver", "-k", "1");

    const changesIn = (cwd) =>
      Object.fromEntries(jsonLines(cwd, "out/transcripts.jsonl").map(({ task, changes }) => [task, changes]));
    expect(JSON.parse(stdout)).toMatchObject({ graded: 98, passAllK: 1 });
    expect(changesIn(byModel)).toEqual(changesIn(byScript));
    for (const file of ["manifest.json", "transcripts.jsonl", "usage.jsonl"]) {
      expect(readFileSync(`${byModel}/out/${file}`, "utf8")).not.toContain(KEYS.OPENAI_API_KEY);
    }
  });
});

describeWithData("thinkingbox-data", "worlds")("the reference's retail traces", () => {
  test("replay gives the reference's hashes, verdicts and table names", async () => {
    const file = shared("worlds/retail/traces/variants.jsonl");
    const { stdout } = await endstate(["replay", shared("thinkingbox-data"), file, "--world", "retail", "--json"]);
    const gist = ({ task, hash, pass, steps }) => ({
      ...{ task, hash, pass },
      inserts: steps.flatMap(({ changes = [] }) =>
        changes
          .filter(({ op }) => op === "insert")
          .map(({ table, key }) => table + key)
          .sort(),
      ),
    });
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => gist(JSON.parse(line))),
    ).toEqual(jsonLines(file).map(gist));
    const blamed = stdout.split("\n").filter((line) => line.includes('"pass":true') && !line.includes('"findings":[]'));
    expect(blamed).toEqual([]);
  });

  test("replay names a table one way for people, and the benchmark's way for programs", async () => {
    const file = shared("worlds/retail/traces/variants.jsonl");
    const args = ["replay", shared("thinkingbox-data"), file, "--world", "retail"];
    const [forPeople, forPrograms] = await Promise.all([endstate(args), endstate([...args, "--json"])]);
    expect(forPeople.stdout).toMatch(/ tickets \d+ status: expected/);
    expect(forPeople.stdout).not.toMatch(/zendesk_tickets|external_retail_toolset/);
    expect(forPrograms.stdout).toContain('"by":"state","op":"update","table":"zendesk_tickets"');
  });
});
