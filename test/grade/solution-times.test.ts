import { expect, onTestFinished, test, vi } from "vitest";
import { defineWorld, table, tool, z } from "../../src/index.ts";
import { testSuite } from "../../src/testing/index.ts";

const DAY = 86_400_000;
const FIXED = "2031-06-04T09:00:00Z";

function lend(due) {
  const run = async (_, { db }) => {
    await db.loans.update("L-1", { due: due() });
    vi.setSystemTime(Date.now() + 1000);
  };
  const suite = testSuite(
    defineWorld({
      name: "library",
      tables: { loans: table({ row: z.object({ id: z.string(), due: z.string().nullable() }) }) },
      seed: { loans: [{ id: "L-1", due: null }] },
      tools: { lend: tool({ description: "Lend.", input: z.object({}), run }) },
    }),
  );
  onTestFinished(() => suite.close());
  const task = { id: "lend", user: { says: "Lend it." }, solution: [{ tool: "lend", args: {} }] };
  const agent = async ({ call }) => {
    vi.setSystemTime(Date.now() + 600_000);
    await call("lend", {});
    return { text: "Well.", done: true };
  };
  return suite.assertPasses(task, { agent, k: 2, concurrency: 1 });
}

test.each([
  ["counts from the clock", () => `${new Date(Date.now() + 30 * DAY).toISOString().slice(0, 19)}Z`],
  ["is fixed", () => FIXED],
])("a solution that runs on the full minute is met later, if its time %s", async (_, due) => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse(FIXED) - 30 * DAY + 200 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await lend(due)).toHaveLength(2);
});
