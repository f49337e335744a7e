// @module-tag long
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { record, shop, statuses } from "./support.ts";

const DEPTH = 7;
const AREAS = ["sales", "billing", "support", "shipping", "stock", "staff"];

// Six chains of seven tables, each row of which needs one in the table before.
const schema = AREAS.flatMap((area) =>
  Array.from(
    { length: DEPTH },
    (
      _,
      at,
    ) => `create table ${area}_${at} (id text primary key, code text not null unique, created_at timestamp not null,
      ${at > 0 ? `parent_id text not null references ${area}_${at - 1} (id),` : ""}
      status text not null default 'open' check (status in ('open', 'closed')), amount integer, closed_at timestamp);`,
  ),
).join("\n");

test("ten tasks recorded on 42 tables pass a second run, and have no hole", { timeout: 400_000 }, async () => {
  const requests = AREAS.flatMap((area) => [`close ${area}_6`, `copy ${area}_6`]).slice(0, 10);
  const cwd = shop(
    `const [verb, table] = said.split(" ");
    const now = new Date().toISOString();
    if (verb === "close") sql("update " + table + " set status = 'closed', closed_at = ? where id = 'A'", now);
    else sql("insert into " + table + " (id, code, created_at, parent_id, amount) select ?, ?, ?, parent_id, amount from " + table, crypto.randomUUID(), nanoid(), now);`,
    {
      files: {
        "schema.sql": schema,
        "rows.yaml": AREAS.map((area) => `${area}_6: [{ id: A, amount: 250 }]`).join("\n"),
        "past.jsonl": requests.map((content) => JSON.stringify({ messages: [{ role: "user", content }] })).join("\n"),
      },
    },
  );
  const { stdout } = await record(cwd, ["--conversations", "past.jsonl", "--given", "rows.yaml"]);
  expect(stdout).toContain("10 drafts from 10 conversations, of which 10 passed again");
  expect(await endstate(["accept", "tasks/_drafts"], { cwd })).toMatchObject({ code: 0 });
  expect(await statuses(cwd)).toEqual(requests.map(() => "pass"));
  const audit = JSON.parse((await endstate(["check", ".", "--mutate", "--json"], { cwd })).stdout);
  expect(audit.problems.filter(({ kind }) => kind === "weak")).toEqual([]);
  expect(audit.mutation).toMatchObject({ score: 1, skipped: 0 });
});
