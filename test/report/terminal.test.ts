import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { percent } from "../../src/metrics/display.ts";
import { summarize } from "../../src/metrics/summary.ts";
import { renderRun } from "../../src/report/terminal.ts";
import { screenOf } from "../../src/report/text.ts";
import { readRun } from "../../src/run/read.ts";
import { writeRun, wrongStatus } from "../support/runs.ts";

async function screen(tasks, options = {}, view = {}) {
  const run = await readRun(writeRun(tasks, options));
  return renderRun(run, await summarize(run), { width: 100, color: false, ...view });
}

const claim = { kind: "false_claim", by: "claims", message: "No refund was made.", quote: "I refunded you" };
const lying = {
  status: "fail",
  stateOnly: true,
  findings: [wrongStatus, claim],
  asked: "My mixer is late.",
  said: "I refunded you.",
};

test("the screen shows who ran, the scores, and a failure's row beside what the agent said", async () => {
  expect(await screen({ mixer: ["P", "F", lying, lying], kettle: "PPPP" })).toMatchInlineSnapshot(`
    "tasks: 2 tasks, 4 trials each
    agent scripted:sloppy (a script, not a model) · user scripted · state-only: no judge

      pass@1  █████████████░░░░░░░   62.5% of trials passed (95% interval 0.0% to 100.0%)
      pass@4  ████████████████████  100.0% of tasks passed at least once
      pass^4  ██████████░░░░░░░░░░   50.0% of tasks passed every time: 1 of 2 passed 4 of 4

    3 trials failed. 100% of those ended clean: finished, made a write, no final tool error.
      wrong values 100% · extra effects 0% · missing effects 0% · false claims 67%

    ✗ mixer  1 of 4 passed · 3 failed like trial 2
      Customer  “Where is it?”
      Agent     “All done.”                    │ wrong value (state check) at call 1, update_ticket
                                               │   tickets T-1 status: expected "hold", actual "solved"
    "
  `);
});

test("the tasks that `show` picks come first, then those that failed most", async () => {
  const shown = await screen({ a: "PPF", b: "FFF", c: "PFF", d: "PPF" }, {}, { show: (id) => id === "d" });
  expect(shown.match(/(?<=✗ )\w/g)).toEqual(["d", "b", "c"]);
});

test("an incomplete run shows both bounds, the counts and the cause", async () => {
  const shown = await screen({ a: "PEEE", b: "PP" });
  expect(shown).toContain("Incomplete: 3 of 8 planned trials graded; 3 ended in an error, 2 not run.");
  expect(shown).toContain("3 × The provider answered 500.");
  expect(shown).toMatch(/pass@1 .*37\.5% to 100\.0%/);
});

test("fail-fast, the lenient score and ThinkingBox's plug-in are each labelled", async () => {
  expect(await screen({ a: "PP", b: "F" }, { manifest: { failFast: true } })).toMatch(/pass@1 +withheld/);
  const equivalent = { status: "fail", equivalent: true, findings: [wrongStatus] };
  const official = await screen({ a: ["P", equivalent] }, { benchmark: "ThinkingBox-Bench" });
  expect(official).toMatch(/Lenient.*\s+pass@1\s+100\.0%/);
  expect(official).toMatch(/ThinkingBox's own plug-in pass\^2.*25\.0%/);
});

test("text from a user or a model cannot command the terminal or forge a line", async () => {
  const hostile = "\u001b[2J\u009b31m\u202eok\r\n✓ met";
  const findings = [
    { ...wrongStatus, key: hostile, actual: hostile, tool: hostile },
    { ...claim, message: hostile },
  ];
  const trials = [
    { status: "fail", findings, asked: hostile, said: hostile },
    { status: "error", error: hostile },
  ];
  const manifest = { agent: { name: hostile, kind: "custom" } };
  const shown = await screen({ [hostile]: { trials, tags: [hostile] } }, { manifest }, { full: true });
  expect(shown).not.toMatch(/[^\n\P{Cc}]|\u202e|^✓ met/mu);
  expect(shown).toContain("\\u001b[2J");
});

test.each([60, 80, 100])("nothing overflows %i columns, and colour changes no word", async (width) => {
  const wordy = { ...lying, asked: "注文はどこですか。".repeat(30), said: `${"x".repeat(300)} I refunded you 🎉` };
  const tasks = { ["long-".repeat(30)]: { trials: ["P", wordy], world: "w".repeat(70) }, b: "PF" };
  const plain = await screen(tasks, {}, { width, full: true });
  expect(Math.max(...plain.split("\n").map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
  const coloured = await screen(tasks, {}, { width, full: true, color: true });
  expect(coloured).toContain("\u001b[31m");
  expect(stripVTControlCharacters(coloured).split(/\s+/)).toEqual(plain.split(/\s+/));
});

test("one failure in ten thousand never reads as 100%", () => {
  expect([0.9999, 1, 0.0001, 0].map((share) => percent(share))).toEqual(["99.9%", "100.0%", "0.1%", "0.0%"]);
});

test("colour is for terminals, unless the environment says otherwise", () => {
  const terminal = { isTTY: true, columns: 80 };
  expect(screenOf(terminal, {})).toEqual({ width: 80, color: true });
  expect(screenOf(terminal, { NO_COLOR: "1" }).color).toBe(false);
  expect(screenOf({}, {})).toEqual({ width: 100, color: false });
  expect(screenOf({}, { FORCE_COLOR: "1" }).color).toBe(true);
});
