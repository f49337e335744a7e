// @module-tag long
import { join } from "node:path";
import { expect, test } from "vitest";
import { appProject, RENEW, renewTask, server } from "../support/app.ts";
import { endstate } from "../support/cli.ts";
import { jsonLines } from "../support/project.ts";

// Each message of the customer's is an order to the app: "renew" or "later" to write, and after a colon what to say.
const app = server(`const [order, text] = body.message.split(": ");
  if (order === "renew") await sql(${JSON.stringify(RENEW)});
  if (order === "later") setTimeout(() => sql(${JSON.stringify(RENEW)}), 30);
  if (order === "undo") await sql("update loans set status = 'open' where id = 7");
  return { text };`);
const CLAIMS = `claims: [{ name: "renewal", says: [{ verbs: "renewed", things: "loan" }], needs: [{ table: "loans", row: { status: "renewed" } }] }]`;
const DID = "I have renewed your loan.";

const conversations = {
  "in-time": [["wait: One moment.", `renew: ${DID}`, "wait: Your loan has been renewed."], []],
  early: [[`wait: ${DID}`, "wait: One moment.", "renew: Goodbye."], ["false_claim"]],
  undone: [["renew: One moment.", `undo: ${DID}`, "renew: Goodbye."], ["false_claim"]],
  queued: [[`later: ${DID}`, "wait: Goodbye."], []],
  read: [["renew: Your reference is REF-20931, and you owe $17.35."], []],
};

test.each([
  ["its claims", CLAIMS, conversations],
  ["no claims", "", { "in-time": conversations["in-time"], early: conversations.early }],
])("in a world with %s, an app is held to what had changed by each reply", async (_, world, cases) => {
  const tasks = Object.entries(cases).map(([id, [[says, ...followUps]]]) =>
    renewTask({ id, user: { says, followUps } }),
  );
  const cwd = appProject({ "server.mjs": app }, { world, tasks });
  const expected = Object.fromEntries(Object.entries(cases).map(([id, [, kinds]]) => [id, kinds]));
  const found = (source) =>
    Object.fromEntries(
      jsonLines(join(cwd, "out/verdicts.jsonl"))
        .filter((verdict) => verdict.source === source)
        .map(({ task, findings }) => [task, findings.map(({ kind }) => kind)]),
    );

  await endstate(["run", ".", "--agent", "app", "-k", "1", "--out", "out"], { cwd });
  expect(found(undefined)).toEqual(expected);
  await endstate(["regrade", "out"], { cwd });
  expect(found("regrade")).toEqual(expected);
});
