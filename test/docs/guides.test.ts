// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockModel } from "../support/mock-model.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import { jsonLines } from "../support/project.ts";
import { blocksOf, expectShown, follow } from "./follow.ts";

test.each(["quick-start", "guides/write-tasks", "guides/ci", "guides/read-results", "guides/serve"])(
  "docs/%s.md can be followed, and prints what it shows",
  async (name) => {
    expect((await follow(`docs/${name}.md`)).samples).toBeGreaterThan(0);
  },
);

test("docs/guides/score-a-model.md can be followed, with a script for a model", async () => {
  const { url, requests } = await mockModel(({ role }) => (role === "user" ? "<DONE>" : "I cannot help."));
  const values = { "your key": "mock-key-of-openai" };
  const { cwd } = await follow("docs/guides/score-a-model.md", { values, env: { OPENAI_BASE_URL: url } });
  for (const run of ["gpt-5", "mini"]) expect(jsonLines(cwd, "runs", run, "verdicts.jsonl")).toHaveLength(40);
  const customers = requests.filter(({ role }) => role === "user").map(({ body }) => body.model);
  expect([...new Set(customers)]).toEqual(["gpt-5"]);
  expect(readFileSync(join(cwd, "report.html"), "utf8")).toContain("<html");
});

describeWithPostgres("on Postgres", () => {
  test("docs/guides/test-your-app.md can be followed, and gives the run that the README shows", async () => {
    const { printed } = await follow("docs/guides/test-your-app.md", { values: { "a postgres:// URL": postgresUrl } });
    expectShown(blocksOf("README.md").find(({ info }) => info === "text").content, printed);
  });

  test("docs/guides/guard-production.md can be followed, and commits only the right refund", async () => {
    const url = await scratchPostgres();
    await follow("docs/guides/guard-production.md", { values: { "a postgres:// URL": url } });
    expect(await queryPostgres(url, "select order_id, amount from refunds")).toEqual([{ order_id: 1, amount: 40 }]);
  });
});
