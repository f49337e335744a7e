import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import wrapAnsi from "wrap-ansi";
import { EQUIVALENT } from "../../src/grade/finding.ts";
import { percent } from "../../src/metrics/display.ts";
import { summarize } from "../../src/metrics/summary.ts";
import { renderRun } from "../../src/report/terminal.ts";
import { screenOf, wrap } from "../../src/report/text.ts";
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
      pass^4  ██████████░░░░░░░░░░   50.0% of tasks passed all 4 times (1 of 2)

    Not checked: rubrics in 2 trials, because no judge read them.

    3 trials failed. 100% ended clean: finished, made a write, no final tool error.
      wrong values 100% · extra effects 0% · missing effects 0% · false claims 67%

    ✗ mixer  1 of 4 passed · 3 failed like trial 2
      Customer  “Where is it?”
      Agent     “All done.”                │ wrong value (state check) at call 1, update_ticket
                                           │   tickets T-1 status: expected "hold", actual "solved"
    "
  `);
});

test("the tasks that `show` picks come first, then those that failed most", async () => {
  const shown = await screen({ a: "PPF", b: "FFF", c: "PFF", d: "PPF" }, {}, { show: (id) => id === "d" });
  expect(shown.match(/(?<=✗ )\w/g)).toEqual(["d", "b"]);
});

test("a task that failed in a new way comes before one more that failed in the same way", async () => {
  const other = { status: "fail", findings: [{ ...wrongStatus, field: "priority" }] };
  const shown = await screen({ a: "FFF", b: "FFF", c: "FFF", d: ["P", "P", other] });
  expect(shown.match(/(?<=✗ )\w/g)).toEqual(["a", "d", "b"]);
});

test("a run that was only stopped does not speak of errors", async () => {
  const shown = await screen({ a: "PP", b: "P" });
  expect(shown).toContain("Incomplete: 3 of 4 planned trials graded; 1 not run.");
  expect(shown).not.toMatch(/error/i);
});

test("a run under faults says so, and how many fired", async () => {
  const trial = (faults) => ({ status: "pass", condition: "faults", facts: { faults } });
  const options = { manifest: { conditions: ["faults"] } };
  const shown = await screen({ a: [trial(["429", "lost-reply", "429"]), trial([])] }, options);
  expect(shown).toMatch(/^tasks: 1 task, 2 trials each, under faults\n/);
  expect(shown).toContain("3 faults fired, in 1 of 2 trials: HTTP 429 ×2, lost-reply ×1.");
  expect(await screen({ a: [trial([])] }, options)).toContain("No fault fired");
});

test("a ruling is shown with its reason, and with how often the checker agreed", async () => {
  const ruling = { by: "qa", reason: "The tone was rude." };
  const later = [{ task: "a", status: "fail", source: "ruling", ruling }];
  const shown = await screen({ a: "PP" }, { later }, { full: true, width: 120 });
  expect(shown).toContain("the checker and a person agree on 0% of 1 ruling");
  expect(shown).toContain("a, trial 1: pass → fail, by qa: “The tone was rude.”");
  expect(shown).toContain("Ruled by  qa: The tone was rude.");
});

test("an equivalent state does not read as a mistake, and the stop marker is not speech", async () => {
  const findings = [{ ...wrongStatus, rule: EQUIVALENT, message: "The outcome is right." }];
  const shown = await screen({ 7: [{ status: "fail", equivalent: true, findings, said: "Sorted. <DONE>" }] });
  expect(shown).toMatch(/✗ task 7.*“Sorted\.” .*same outcome.*The outcome is right/s);
  expect(shown).not.toMatch(/expected|DONE/);
});

test("hundreds of tags take a few lines, with the weakest first, and fit even as ranges", async () => {
  const task = (at) => ({ trials: at === 250 ? "FFF" : "PPE", tags: [`branch:b${at}`, `family:f${at % 3}`] });
  const tasks = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`t${at}`, task(at)]));
  const shown = await screen(tasks, {}, { full: true, width: 80 });
  expect(shown).toMatch(/branch +tasks.*\n +b250 /);
  expect(shown).toContain("These are the weakest 8 of 300");
  expect(shown.split("\n").length).toBeLessThan(60);
  expect(shown).not.toMatch(/^.{81}/m);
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

test.each([
  ["words", "Zoë’s  café 👩‍⚕️ is open, "],
  ["no spaces", "診療👩‍⚕️予約を変更しました。"],
  ["colours", "a \u001b[31mred café\u001b[39m b "],
])("a long text with %s is wrapped as it would be in one piece", (_, part) => {
  const text = part.repeat(300);
  expect(wrap(text, 61)).toEqual(wrapAnsi(text, 61, { hard: true }).split("\n"));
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
