// @module-tag long
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { openSuite } from "../../src/suites/load.ts";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithData, shared } from "../support/needs.ts";
import { jsonLines } from "../support/project.ts";
import { airlineCheckout, smallStore, tau2Task } from "../support/tau2.ts";

describe("import of τ²-bench results", () => {
  const KEY = "sk-not-a-real-key-0123456789";
  const simulation = (trial, termination_reason, reward) => ({
    task_id: "0",
    trial,
    termination_reason,
    reward_info: { reward },
    messages: [
      { role: "assistant", content: "Morning!" },
      { role: "user", content: "Where is #W1?" },
      { role: "assistant", content: "Still here.", usage: { prompt_tokens: 7, completion_tokens: 3 } },
      { role: "user", content: "###STOP###" },
    ],
  });
  const results = (domain_name) => ({
    info: { agent_info: { llm: "m-1", llm_args: { api_key: KEY } }, environment_info: { domain_name } },
    // The checkout's task 0 wants the order cancelled. This run's did not.
    tasks: [tau2Task("0", { actions: [], communicate_info: [] })],
    simulations: [
      simulation(0, "user_stop", 1),
      simulation(1, "too_many_errors", 0),
      simulation(2, "infrastructure_error", 0),
    ],
  });
  const IMPORT = ["import", "r.json", "--suite", "tau2", "--out", "out", "--json"];

  test("holds a trial to a run's limit, in which a batch of calls is one step", async () => {
    const look = { name: "get_order_details", arguments: { order_id: "#W1" } };
    const asking = (times, calls) => ({
      ...simulation(0, "user_stop", 1),
      messages: Array(times).fill({ role: "assistant", tool_calls: Array(calls).fill(look) }),
    });
    const file = { ...results("retail"), simulations: [asking(99, 2), asking(100, 1)] };
    const statuses = async (...flags) => {
      const cwd = scratch({ ...smallStore([tau2Task("0")]), "r.json": JSON.stringify(file) });
      await endstate([...IMPORT, ...flags], { cwd });
      return jsonLines(cwd, "out/verdicts.jsonl").map(({ status }) => status);
    };
    expect([await statuses(), await statuses("--max-steps", "100")]).toEqual([
      ["pass", "fail"],
      ["pass", "pass"],
    ]);
  });

  test.each([0, 2])(
    "grades against the file's own tasks, also in a regrade, and stores no key (indent %i)",
    async (indent) => {
      const cwd = scratch({
        ...smallStore([tau2Task("0")]),
        "r.json": JSON.stringify(results("retail"), null, indent),
      });
      const { stdout } = await endstate(IMPORT, { cwd });
      expect(JSON.parse(stdout)).toMatchObject({ agreed: 2, errors: 1, disagreements: [] });
      expect(jsonLines(cwd, "out/verdicts.jsonl").map(({ status }) => status)).toEqual(["pass", "fail", "error"]);
      expect(jsonLines(cwd, "out/usage.jsonl")[0]).toMatchObject({ model: "m-1", input: 7, output: 3 });
      for (const name of readdirSync(join(cwd, "out")))
        expect(readFileSync(join(cwd, "out", name), "utf8")).not.toContain(KEY);

      rmSync(join(cwd, "r.json"));
      expect((await endstate(["regrade", "out"], { cwd })).stderr).toContain("0 verdicts changed");
    },
  );

  test("says that an empty file is empty", async () => {
    const cwd = scratch({ ...smallStore([tau2Task("0")]), "r.json": "" });
    expect((await endstate(IMPORT, { cwd })).stderr).toContain("r.json holds no trial");
  });

  test("refuses a domain that it does not have", async () => {
    const cwd = scratch({ ...smallStore([tau2Task("0")]), "r.json": JSON.stringify(results("telecom")) });
    expect(await endstate([...IMPORT, "--skip-unknown"], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"telecom"'),
    });
  });
});

describeWithData(
  "tau-bench",
  "tau2-bench",
  "transcripts",
)("τ²-bench's own data", () => {
  const checkout = (world) => (world === "airline" ? airlineCheckout() : shared("tau2-bench"));
  const json = async (...args) => JSON.parse((await endstate([...args, "--json"])).stdout);

  test.each([
    ["retail", "t2-retail-gpt41", 298, ["Error: An item cannot be replaced with itself"]],
    ["airline", "t2-airline-gpt54", 428, []],
  ])("%s gives the tool results recorded in %s", async (world, name, total, inOurWords) => {
    const { tasks } = await openSuite({ source: checkout(world), world: [world] });
    let compared = 0;
    const reworded = [];
    for (const { messages } of JSON.parse(readFileSync(shared(`transcripts/${name}.json`), "utf8")).simulations) {
      const sandbox = await openSandbox(tasks[0]);
      for (const { id, name: tool, arguments: args } of messages.flatMap(({ tool_calls }) => tool_calls ?? [])) {
        const { outcome, result } = await sandbox.call(tool, args, 1);
        // The two rows in which the stand-in for the airline's tables differs.
        if (args.reservation_id === "Z7GOZK" || (args.flight_number === "HAT018" && args.date === "2024-05-11"))
          continue;
        const { content } = messages.find((message) => message.id === id);
        if (outcome === "refused" && content.startsWith("Error: ") && result !== content) {
          reworded.push(result);
          continue;
        }
        expect(result, `${tool} ${JSON.stringify(args)}`).toEqual(
          /^[[{]/.test(content) ? JSON.parse(content) : content,
        );
        compared++;
      }
    }
    expect([compared, reworded]).toEqual([total, inOurWords]);
  });

  test.each([
    ["airline", "t2-airline-opus46", 44],
    ["retail", "t2-retail-gpt41", 40],
  ])("import agrees with every %s verdict of %s", async (world, name, agreed) => {
    const summary = await json("import", shared(`transcripts/${name}.json`), "--suite", checkout(world));
    expect(summary).toMatchObject({ agreed, disagreements: [] });
  });

  test.each([
    ["airline", 50, 23],
    ["retail", 114, 11],
  ])("the solver passes all of %s's %i tasks, and an idle agent %i", async (world, tasks, idle) => {
    const suite = [checkout(world), "--world", world];
    expect(await json("run", ...suite, "--agent", "scripted:solver", "-k", "1")).toMatchObject({ tasks, passAt1: 1 });
    const { problems } = await json("check", ...suite, "--all");
    expect(problems.filter(({ kind }) => kind === "idle_passes")).toHaveLength(idle);
  });
});
