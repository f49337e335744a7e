// @module-tag long
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch } from "./support/cli.ts";
import { mockModel } from "./support/mock-model.ts";
import { describeIf } from "./support/needs.ts";
import { describeWithPartners, hasPartners, inExamples, NEEDS_PARTNERS } from "./support/partners.ts";
import { postgresUrl, scratchPostgres } from "./support/postgres.ts";
import { jsonLines } from "./support/project.ts";
import { describeWithRedis, ownRedis } from "./support/queue.ts";

/** A model that cancels the right booking, but moves both of a guest's bookings where it should move one. */
function carelessModel({ messages, results, tools }) {
  if (results.length > 0) return "That is done.";
  const cancels = messages[0].text.includes("cancel");
  const change = tools.find(({ name }) => name.endsWith("change_booking"))?.name;
  if (change) {
    const changes = cancels ? [{ id: 3, status: "cancelled" }] : [1, 2].map((id) => ({ id, day: "2026-05-09" }));
    return { calls: changes.map((args) => ({ tool: change, args })) };
  }
  const sql = cancels
    ? "update bookings set status = 'cancelled' where guest = 'Jonas Lind'"
    : "update bookings set day = '2026-05-09' where guest = 'Ada Okafor'";
  return { calls: [{ tool: "execute_sql", args: { sql } }] };
}

/** Runs an example as examples/README.md says to. */
async function expectOnePassAndOneFail(suite, agent, env = {}) {
  const { url, requests } = await mockModel(carelessModel);
  const out = join(scratch(), "out");
  const { code, stderr } = await endstate(
    ["run", suite, "--agent", agent, "--user", "scripted", "-k", "1", "--out", out],
    {
      cwd: inExamples(),
      env: {
        OPENAI_BASE_URL: url,
        OPENAI_API_KEY: "mock-key",
        LANGSMITH_TRACING: "false",
        NO_PROXY: "127.0.0.1",
        ...env,
      },
    },
  );
  expect(code, stderr).toBe(0);

  const verdicts = Object.fromEntries(jsonLines(out, "verdicts.jsonl").map((verdict) => [verdict.task, verdict]));
  expect(verdicts).toMatchObject({
    cancel: { status: "pass", findings: [] },
    move: { status: "fail", findings: [{ kind: "extra_effect", table: "bookings", key: "2" }] },
  });
  expect(jsonLines(out, "usage.jsonl")).toMatchObject(requests.map(() => ({ role: "agent", input: 100, output: 10 })));
}

describeWithPartners("an agent built with a framework", () => {
  test.each(["openai-agents", "langgraph"])("%s", (name) => expectOnePassAndOneFail("bookings", `${name}/agent.ts`));
});

describeIf(spawnSync("python3", ["--version"]).status === 0, "needs python3")("a command", () => {
  test("python", () => expectOnePassAndOneFail("bookings", "cmd:python3 python/agent.py"));
});

describeIf(hasPartners && postgresUrl, `${NEEDS_PARTNERS}, and ENDSTATE_TEST_POSTGRES`)("on Postgres", () => {
  test("an agent that writes SQL on its own connection", async () => {
    await expectOnePassAndOneFail("postgres", "postgres/agent.ts", { DATABASE_URL: await scratchPostgres() });
  });

  describeWithRedis("and Redis", () => {
    test("an agent that forgets one of its two stores fails on that one", async () => {
      const out = join(scratch(), "out");
      const env = { DATABASE_URL: await scratchPostgres(), REDIS_URL: (await ownRedis()).url };
      const args = ["run", "redis", "--agent", "redis/agent.ts", "-k", "2", "--out", out];
      const { code, stderr } = await endstate(args, { cwd: inExamples(), env });
      expect(code, stderr).toBe(0);
      const verdictsOf = (id) => jsonLines(out, "verdicts.jsonl").filter(({ task }) => task === id);
      expect(verdictsOf("cancel")).toMatchObject(Array(2).fill({ status: "pass" }));
      const findings = [{ kind: "missing_effect", table: "reminders" }];
      expect(verdictsOf("move")).toMatchObject(Array(2).fill({ status: "fail", findings }));
    });
  });

  test("dbhub, a third-party MCP server", async () => {
    await expectOnePassAndOneFail("dbhub", "openai:gpt-5", { DATABASE_URL: await scratchPostgres() });
  });
});
