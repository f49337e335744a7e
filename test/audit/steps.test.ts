import { describe, expect, test } from "vitest";
import { scriptedAgent } from "../../src/actors/scripted-agents/index.ts";
import { Slips } from "../../src/actors/scripted-agents/slips.ts";
import { auditTasks } from "../../src/audit/index.ts";
import { seededRandom } from "../../src/base/random.ts";
import { HELD_ELSEWHERE, runEpisode } from "../../src/episode/episode.ts";
import { playScript } from "../../src/episode/play-script.ts";
import { prepareTask } from "../../src/episode/prepare.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { onMysql, onPostgres, onSqlite } from "../sandbox/sql-support.ts";
import { describeWithMysql } from "../support/mysql.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { problemsOf, schema, shopTasks } from "./shop.ts";

const refund = { request: "payments", path: "/v1/refunds", body: { amount: 4000 } };
const mark = { sql: "update orders set status = 'refunded' where id = 1" };
const marked = { update: "orders", key: 1, with: { status: "refunded" } };

for (const [name, describeOn, on, serial, parameter] of [
  ["SQLite", describe, onSqlite, undefined, "?"],
  ["Postgres", describeWithPostgres, onPostgres, "serial primary key", "$1"],
  ["MySQL", describeWithMysql, onMysql, "integer primary key auto_increment", "?"],
]) {
  describeOn(`steps on ${name}`, () => {
    test("SQL, a request and a mail solve a task with no tools, and each faulty step is named", async () => {
      const solution = [
        { sql: "select total from orders where id = 1" },
        { sql: `insert into refunds (order_id, amount) values (1, ${parameter})`, params: [{ $result: "1.0.total" }] },
        { sql: `begin; ${mark.sql}; commit;` },
        { sql: "update orders set status = 'lost'", fails: true },
        refund,
        { send: "email", to: "ann@example.com" },
      ];
      const effects = [
        marked,
        { insert: "refunds", with: { order_id: 1, amount: 4000 } },
        { request: "payments", with: { body: { amount: 4000 } } },
        { send: "email" },
      ];
      const tasks = await shopTasks(on.backend(schema(serial)), [
        { solution, expect: effects, pitfalls: [{ calls: [mark, refund] }] },
        {
          solution: [mark, { sql: "update orders set total = 1; update orders set nothing_such = 1" }],
          expect: [marked],
        },
        {
          solution: [mark],
          expect: [{ update: "orders", key: 1 }],
          pitfalls: [{ calls: [{ sql: "update orders set total = 0 where id = 1" }] }],
        },
        { solution: [mark, { sql: "delete from orders where id = 9" }] },
      ]);
      const { problems } = await auditTasks(tasks);
      expect(problems.map(({ task, kind }) => `${task} ${kind}`)).toEqual([
        "t2 solution_call_fails",
        "t3 pitfall_passes",
        "t4 solution_writes_nothing",
      ]);
      expect(problems[0].message).toContain("nothing_such");
    });
  });
}

test("the solver passes on SQL alone, and a slip in a literal fails", async () => {
  const tasks = await shopTasks(onSqlite.backend(schema()), [
    { solution: [mark, { sql: "insert into refunds (order_id, amount) values (1, 4000)" }] },
  ]);
  const prepared = await prepareTask(tasks[0]);
  const agent = scriptedAgent("scripted:solver", tasks, openSandbox);
  expect((await runEpisode(prepared, { ...HELD_ELSEWHERE, agent }, (one) => one.converse())).verdict.status).toBe(
    "pass",
  );

  const calls = await new Slips(tasks, openSandbox).draw(tasks[0], "wrong_value", seededRandom("test"));
  expect((await playScript(prepared, { calls })).verdict.findings).toMatchObject([{ kind: "wrong_value" }]);
});

test("an agent is not offered the steps, and cannot take one by guessing its name", async () => {
  const [task] = await shopTasks(onSqlite.backend(schema()), [{ solution: [mark, refund] }]);
  const { changes, transcript } = await runEpisode(await prepareTask(task), HELD_ELSEWHERE, async (episode) => {
    expect(episode.conversation.tools).toEqual([]);
    await episode.call(task.solution.calls);
  });
  expect(transcript.entries.map(({ outcome }) => outcome)).toEqual(["unknown_tool", "unknown_tool"]);
  expect(changes).toEqual([]);
});

test("SQL in a world with no database is refused when the task loads", async () => {
  await expect(async () => problemsOf(await shopTasks(undefined, [{ solution: [mark] }]))).rejects.toThrow(
    'world "shop" is not kept in a SQL database',
  );
});
