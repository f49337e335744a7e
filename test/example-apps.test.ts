// @module-tag long
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratch } from "./support/cli.ts";
import { mysqlUrl } from "./support/mysql.ts";
import { describeIf } from "./support/needs.ts";
import { hasPartners, inExamples, NEEDS_PARTNERS, NEEDS_PYTHON, python } from "./support/partners.ts";
import { postgresUrl } from "./support/postgres.ts";
import { jsonLines } from "./support/project.ts";

/** Runs an example as examples/README.md says to, and gives the verdicts. It throws unless the exit code is 0. */
async function mockRun(example, agent, flags) {
  const out = join(scratch(), "out");
  const PATH = [python && dirname(python), process.env.PATH].filter(Boolean).join(delimiter);
  const env = { ...process.env, PATH, TEST_POSTGRES: postgresUrl, TEST_MYSQL: mysqlUrl };
  const args = ["mock-run.mjs", example, agent, "--out", out, ...flags];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: inExamples(), env });
  expect(stdout).toContain("the real providers: 0\n");
  return jsonLines(out, "verdicts.jsonl");
}

const passes = (example, k = 1) => mockRun(example, "right", ["-k", `${k}`, "--require", "pass@1>=1"]);
const findingsOf = async (example) => (await mockRun(example, "wrong", ["-k", "1"]))[0].findings;

const OVER_REFUND = { kind: "wrong_value", table: "$requests", field: "body.amount", expected: 4000 };

test.each(["app-node", "app-python", "app-mariadb"])("%s knows nothing of endstate but for a short config", (name) => {
  const files = readdirSync(inExamples(name), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/endstate-runs|__pycache__/.test(entry.parentPath))
    .map((entry) => [entry.name, readFileSync(join(entry.parentPath, entry.name), "utf8")]);
  const mentions = files.filter(([, text]) => /endstate/i.test(text));
  expect(mentions.map(([file]) => file)).toEqual(["endstate.config.ts"]);
  expect(mentions[0][1].trimEnd().split("\n").length).toBeLessThan(30);
});

describeIf(hasPartners && postgresUrl, `${NEEDS_PARTNERS}, and ENDSTATE_TEST_POSTGRES`)("Drizzle and stripe", () => {
  test("the right agent passes", async () => {
    expect(await passes("app-node")).toMatchObject([{ status: "pass" }]);
  });

  test("an over-refund fails on the request's field, beside the wrong row", async () => {
    const wrongRow = { kind: "extra_effect", table: "orders", key: "2" };
    const wrongSum = { kind: "false_claim", quote: "I have refunded $40.00 to your card." };
    expect(await findingsOf("app-node")).toMatchObject([OVER_REFUND, wrongRow, wrongSum]);
  });
});

describeIf(python && postgresUrl, `${NEEDS_PYTHON}, and ENDSTATE_TEST_POSTGRES`)("SQLAlchemy, stripe and SMTP", () => {
  test("the right agent passes, with the mail that it sends after its reply", async () => {
    expect(await passes("app-python")).toMatchObject([{ status: "pass" }]);
  });

  test("an over-refund fails, as do another customer's row, refund and mail", async () => {
    const extras = ["tickets", "$requests", "$messages"].map((table) => ({ kind: "extra_effect", table }));
    expect(await findingsOf("app-python")).toMatchObject([OVER_REFUND, ...extras]);
  });
});

describeIf(hasPartners && mysqlUrl, `${NEEDS_PARTNERS}, and ENDSTATE_TEST_MYSQL`)("MariaDB", () => {
  test("the right agent passes each time on a reused process", async () => {
    expect(await passes("app-mariadb", 5)).toMatchObject(Array(5).fill({ status: "pass" }));
  });

  test("the wrong agent fails on both rows", async () => {
    expect(await findingsOf("app-mariadb")).toMatchObject([
      { kind: "missing_effect", table: "loans", key: "1" },
      { kind: "extra_effect", table: "loans", key: "2" },
    ]);
  });
});
