// @module-tag long
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMPANIES } from "../../src/suites/builtin/companies.ts";
import { calendar, defineFamily, dollars, generateTasks, toCents } from "../../src/suites/builtin/generate/index.ts";
import { generateBuiltin } from "../../src/suites/builtin/suite.ts";
import { defineWorld } from "../../src/task/authoring.ts";
import { endstate, scratch } from "../support/cli.ts";

const shop = defineWorld({ name: "shop" });
const asking = (draw) => ({ user: { says: draw.words(`{Hi|Good {morning|day}}, ${draw.id("A-", 6)}`) }, expect: [] });
const families = [
  defineFamily(shop, "refunds", {
    small: { difficulty: "easy", task: asking },
    large: { difficulty: "hard", restraint: "escalate", task: asking },
  }),
  defineFamily(shop, "parcels", { famous: { id: "the-one", difficulty: "medium", task: asking } }),
];

test("families take turns, and every branch comes up before any comes up again", () => {
  const tasks = generateTasks(families, { count: 5 });
  expect(tasks.map(({ id }) => id)).toEqual([
    "shop-refunds-small-1",
    "the-one",
    "shop-refunds-large-1",
    "shop-refunds-small-2",
    "shop-refunds-large-2",
  ]);
  expect(tasks[2].tags).toEqual(["family:shop-refunds", "branch:large", "difficulty:hard", "escalate"]);
  expect(tasks[0].user.says).toMatch(/^(Hi|Good morning|Good day), A-\d{6}$/);
});

test("a larger count only adds tasks, and another seed changes all but a fixed task", () => {
  const few = generateTasks(families, { count: 3, seed: 4 });
  const other = generateTasks(families, { count: 3, seed: 5 });
  expect(generateTasks(families, { count: 30, seed: 4 }).slice(0, 3)).toEqual(few);
  expect(few.map(({ user }, at) => user.says === other[at].user.says)).toEqual([false, true, false]);
});

test("the people of a task share no name, and a crowd can still be drawn", () => {
  const task = (draw) => {
    const people = Array.from({ length: 200 }, () => draw.person());
    return { user: { says: people.map(({ name }) => name).join(" ") }, expect: [] };
  };
  const [{ user }] = generateTasks([defineFamily(shop, "crowd", { all: { difficulty: "easy", task } })], { count: 1 });
  expect(new Set(user.says.split(" ").slice(0, 40)).size).toBe(40);
});

test("a draw can pick undefined from a list, and nothing from an empty one", () => {
  const picking = (list) => {
    const task = (draw) => ({ user: { says: `${draw.pick(list)}` }, expect: [] });
    return generateTasks([defineFamily(shop, "picks", { one: { difficulty: "easy", task } })], { count: 1 });
  };
  expect(picking([undefined])[0].user.says).toBe("undefined");
  expect(() => picking([])).toThrow("empty list");
});

test("a count that the families cannot give is refused", () => {
  expect(() => generateTasks(families.slice(1), { count: 2 })).toThrow("only 1 of 2 tasks");
  expect(() => generateTasks(families, { count: 1.5 })).toThrow("Cannot generate 1.5 tasks");
});

test("money and days are written in one way", () => {
  expect([745, 1049.5, 0.07, 1_000_000].map(dollars)).toEqual(["$745", "$1,049.50", "$0.07", "$1,000,000"]);
  expect(toCents(1.005)).toBe(1.01);
  const days = calendar("2026-03-01T23:30:00Z");
  expect([days.time(-1, 9), days.spoken(-1), days.isWeekend(0), days.isWeekend(1)]).toEqual([
    "2026-02-28T09:00:00Z",
    "Saturday, February 28",
    true,
    false,
  ]);
  expect(() => calendar("2026-03-01T09:00")).toThrow("cannot start from");
});

test("--world gives the tasks that the whole suite has for that world", async () => {
  const whole = await generateBuiltin({ seed: 3 });
  for (const { name } of COMPANIES) {
    const { tasks } = await generateBuiltin({ seed: 3, world: [name] });
    expect(tasks).toEqual(whole.tasks.filter(({ world }) => world === name));
  }
});

test.each([1, 7, 1200])("--tasks %i gives that many", async (count) => {
  expect((await generateBuiltin({ tasks: count })).tasks).toHaveLength(count);
});

const FEW = ["builtin", "--world", "retail", "--tasks", "50", "--seed", "9"];

test("exported tasks run as they are, and a second export overwrites nothing", async () => {
  const folder = join(scratch(), "my tasks");
  expect((await endstate(["list", ...FEW, "--export", folder])).code).toBe(0);
  const { stdout } = await endstate(["run", folder, "--agent", "scripted:solver", "-k", "1", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ tasks: 50, passAllK: 1 });

  const file = join(folder, "tasks", "retail", "retail-stuck-appliance.yaml");
  writeFileSync(file, "my edit");
  const again = await endstate(["list", ...FEW, "--export", folder]);
  expect([again.code, readFileSync(file, "utf8")]).toEqual([2, "my edit"]);
  expect(again.stderr).toContain("nothing was written");
});

test("a run of a chosen size can be graded again", async () => {
  const out = join(scratch(), "run");
  const last = ["--world", "retail", "--tasks", "150", "--task", "retail-returns-sealed-4"];
  await endstate(["run", "builtin", ...last, "--agent", "scripted:solver", "-k", "1", "--out", out]);
  expect(await endstate(["regrade", out])).toMatchObject({ code: 0 });
});

test.each([
  [["list", "builtin", "--world", "retial"], "retail"],
  [["list", "builtin", "--tasks", "0"], "from 1 to"],
  [["list", ".", "--tasks", "5"], "--tasks is for the generated suite"],
  [["list", ".", "--export", "out"], "--export is for the generated suite"],
])("%j is refused with the fix", async (args, message) => {
  const { code, stderr } = await endstate(args);
  expect(code).toBe(2);
  expect(stderr).toContain(message);
});
