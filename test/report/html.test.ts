// @module-tag long
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { summarize } from "../../src/metrics/summary.ts";
import { htmlChunks } from "../../src/report/html/index.ts";
import { readRun } from "../../src/run/read.ts";
import { describeWithBrowser, openPage } from "../support/browser.ts";
import { endstate, scratch } from "../support/cli.ts";
import { tasksPassing, writeRun, wrongStatus } from "../support/runs.ts";

const textOf = (locator) => expect.poll(() => locator.innerText());
const textsOf = (locator) => expect.poll(() => locator.allInnerTexts());
const region = (page, name) => page.getByRole("region", { name, exact: true });

async function openReport(args, { hash = "", ...options } = {}) {
  const file = join(scratch(), "report.html");
  const { stderr } = await endstate(["report", ...args, "--html", file]);
  expect(stderr).toBe("");
  return { url: pathToFileURL(file).href, ...(await openPage(pathToFileURL(file) + hash, options)) };
}

const quote = "I have refunded you.";
const falseClaim = { kind: "false_claim", by: "claims", rule: "refund", quote, message: "No refund was made." };
const lied = { status: "fail", findings: [falseClaim], said: `Sorry about that. ${quote} Goodbye.` };
const shop = () => writeRun({ steady: "PPP", shaky: "PFP", liar: ["F", lied, "F"] });

test("a damaged transcript stops the report with its place", async () => {
  const folder = writeRun({ a: "PP" });
  appendFileSync(join(folder, "transcripts.jsonl"), "not JSON\n");
  const { code, stderr } = await endstate(["report", folder, "--html", join(scratch(), "report.html")]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("transcripts.jsonl:3: this line is damaged")]);
});

describeWithBrowser("the HTML report", () => {
  test("gives the figures, labels a script, and holds the run to its requirements", async () => {
    const { page } = await openReport([shop(), "--require", "passAllK>=0.9"]);
    await textsOf(page.locator(".headlines strong")).toEqual(["55.6%", "66.7%", "33.3%"]);
    await textOf(region(page, "Can I ship this agent?")).toMatch(/No\s+it misses the bar.*missed passAllK>=0.9/s);
    await textOf(page.locator("h1")).toContain("A script, not a model");
    await textsOf(page.locator(".grid .tally")).toEqual(["0/3", "2/3", "3/3"]);
  });

  test("marks what the gate kept from the tables and from the customer", async () => {
    const folder = join(scratch(), "run");
    const flags = [
      "--task",
      "retail-stuck-appliance",
      "--agent",
      "scripted:sloppy",
      "-k",
      "1",
      "--gate",
      "--out",
      folder,
    ];
    await endstate(["run", "builtin", "--world", "retail", ...flags]);
    const { page } = await openReport([folder], { hash: "#task=retail-stuck-appliance&trial=1" });
    await textOf(region(page, "Conversation")).toMatch(
      /Stopped at the gate: not committed.*not sent to the customer/is,
    );
  });

  test("an incomplete run shows both bounds, its errors and what was not run", async () => {
    const { page } = await openReport([writeRun({ a: "PE", b: "P" })], { hash: "#only=error" });
    await textsOf(page.locator(".headlines strong")).toEqual(["50.0% to 100.0%", "100.0%", "0.0% to 100.0%"]);
    await textOf(region(page, "Incomplete run")).toContain("1 ended in an error, 1 not run");
    await page.getByRole("link", { name: "a, trial 2: error" }).click();
    await textOf(region(page, "Findings")).toContain("not scored. The provider answered 500.");
  });

  test.each([
    ["no verdict yet", { a: "" }, {}, ["n/a"]],
    ["fail-fast", { a: "PP", b: "F" }, { failFast: true }, ["withheld", "withheld", "50.0%"]],
  ])("a run with %s shows no figure that it lacks", async (_, tasks, manifest, figures) => {
    const { page } = await openReport([writeRun(tasks, { manifest })]);
    await textsOf(page.locator(".headlines strong")).toEqual(figures);
    expect(await page.locator(".chart").count()).toBe(0);
  });

  test("a signature, a filter and a search each narrow the grid", async () => {
    const { page } = await openReport([shop()]);
    const shown = page.getByRole("status");
    await page.getByRole("button", { name: /tickets.status is solved, should be hold/ }).click();
    await textOf(shown).toBe("3 trials in 2 tasks");
    await page.getByRole("button", { name: "Unsteady tasks" }).click();
    await textsOf(page.locator(".grid .id")).toEqual(["shaky"]);
    await page.getByRole("button", { name: "Clear filters" }).click();
    await textOf(shown).toBe("9 trials in 3 tasks");
    await page.keyboard.press("/");
    await page.keyboard.type("SORRY about");
    await textOf(shown).toBe("1 trial in 1 task");
  });

  test("the keyboard reaches a trial, marks its false claim, and comes back; its address is a link", async () => {
    const { page, url } = await openReport([shop()]);
    await page.getByLabel("Order").focus();
    for (const key of ["Tab", "ArrowDown", "ArrowRight", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await textsOf(page.locator("mark")).toEqual([quote]);
    expect(page.url()).toBe(`${url}#task=liar&trial=2`);

    await page.keyboard.press("ArrowRight");
    await textsOf(region(page, "Findings").locator("tbody :is(th, td)")).toEqual(["status", '"hold"', '"solved"']);
    await page.keyboard.press("Escape");
    await expect.poll(() => page.locator(":focus").getAttribute("title")).toMatch(/^liar, trial 2/);

    const linked = await openPage(`${url}#task=liar&trial=2`);
    await textsOf(linked.page.locator("mark")).toEqual([quote]);
    await linked.page.goto(`${url}#task=liar&trial=9`);
    await textOf(linked.page.getByRole("dialog")).toContain("no such trial");
  });

  test("markup stays text wherever it stands, and the page asks for nothing", async () => {
    const markup = `</script><!--<b id="made">bold</b><img src="picture.png">&amp;`;
    const finding = { ...wrongStatus, table: markup, field: markup, actual: markup, message: markup };
    const trial = { status: "fail", findings: [finding], asked: markup, said: markup };
    const manifest = { agent: { name: markup, kind: "model" } };
    const { page, requests, url } = await openReport([writeRun({ [markup]: [trial] }, { manifest })]);
    await page.locator("a.cell").click();
    await textsOf(page.locator(".said p")).toEqual([markup, markup]);
    await textOf(page.locator("#trial-title")).toBe(`Task ${markup}, trial 1`);
    expect(await page.locator("#made, img").count()).toBe(0);
    expect(requests).toEqual([url]);
    expect(await page.locator("meta[http-equiv]").getAttribute("content")).toMatch(
      /^default-src 'none'; script-src 'sha/,
    );
  });

  test("several runs get a frontier, and are compared with the first", async () => {
    const priced = (passed, dollars) =>
      writeRun(tasksPassing(Array(12).fill(passed), 2), { usage: [{ input: dollars * 24e6 }] });
    const prices = join(scratch({ "prices.json": '{ "mine": { "input": 1, "output": 1 } }' }), "prices.json");
    const { page } = await openReport([
      priced(1, 1),
      writeRun({ other: "PP" }),
      priced(0, 3),
      priced(2, 2),
      "--prices",
      prices,
    ]);
    const [cost, change] = [region(page, "What does a dependable result cost?"), region(page, "Did my change help?")];
    await textOf(cost).toMatch(/\$4\.00\s+per task that passed 2 of 2/);
    await textsOf(cost.locator("table").last().locator("td:last-child")).toEqual(["yes", "other tasks", "no", "yes"]);
    await textOf(change).toMatch(/Yes\s+against.*rose by 50.0 points.*12 tasks fixed/s);
    await page.getByRole("navigation").getByRole("link").nth(2).click();
    await textOf(change).toContain("No, it hurt");
    await page.getByRole("navigation").getByRole("link").nth(1).click();
    await textOf(change).toContain("no task in common");
  });

  test("a change that passes more often but less dependably is no plain yes", async () => {
    const before = writeRun(tasksPassing([...Array(8).fill(5), ...Array(32).fill(0)], 5));
    const { page } = await openReport([before, writeRun(tasksPassing(Array(40).fill(4), 5))]);
    await textOf(region(page, "Did my change help?")).toMatch(/In part\s+against.*rose.*But pass\^5 fell/s);
  });

  test("each kind of tag has its table, and a long one shows its weakest until asked", async () => {
    const task = (at) => [`t${at}`, { trials: at === 29 ? "FF" : "PP", tags: [`family:f${at}`, "level:easy"] }];
    const { page } = await openReport([writeRun(Object.fromEntries(Array.from({ length: 30 }, (_, at) => task(at))))]);
    const names = (kind) => region(page, `By ${kind}`).getByRole("rowheader");
    await textsOf(names("level")).toEqual(["easy"]);
    await textsOf(names("family")).toHaveLength(8);
    await textOf(names("family").first()).toBe("f29");
    await page.getByRole("button", { name: "Show all 30" }).click();
    await textsOf(names("family")).toHaveLength(30);
  });

  test("a ruling is shown with the checker's own verdict", async () => {
    const ruling = { by: "lead", reason: "Solved is right here.", at: "2026-01-02T00:00:00Z" };
    const later = [{ task: "a", trial: 2, status: "pass", findings: [wrongStatus], source: "ruling", ruling }];
    const { page } = await openReport([writeRun({ a: "PF" }, { later })]);
    await textOf(region(page, "Beyond the pass rate")).toContain("agree on 0% of 1 ruling");
    await page.getByRole("link", { name: "a, trial 2: passed, ruled on by a person" }).click();
    await textOf(region(page, "Findings")).toMatch(/Ruled passed by lead.*Solved is right here.*verdict was fail/);
  });

  test("`run --profile --html` shows the profile, faults and each call's changes, on a phone in the dark", async () => {
    const cwd = scratch();
    await endstate(["init", "."], { cwd });
    const flags = ["--agent", "scripted:solver", "--profile", "--fault-rate", "1", "-k", "3", "--html", "report.html"];
    expect((await endstate(["run", ".", ...flags], { cwd })).code).toBe(0);
    const phone = { viewport: { width: 360, height: 700 }, colorScheme: "dark" };
    const { page } = await openPage(`${pathToFileURL(join(cwd, "report.html"))}#only=fault`, phone);
    await textsOf(region(page, "Reliability profile").locator(".part")).toHaveLength(12);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);

    const ground = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const dark = await ground();
    await page.getByRole("button", { name: "Light theme" }).click();
    expect([dark, await ground()]).toEqual(["rgb(16, 18, 20)", "rgb(245, 245, 242)"]);

    await page
      .getByRole("link", { name: /^cancel-order.*passed/ })
      .first()
      .click();
    await textOf(page.locator(".fault").first()).toContain("Injected fault");
    await textOf(region(page, "Conversation")).toMatch(/update orders.*status\s+"\w+" → "cancelled"/s);
  });

  test("past its limit, a report keeps every verdict and each task's first failure, and says what it left out", async () => {
    const random = seededRandom("words");
    const long = () => Array.from({ length: 60_000 }, () => random.next().toString(36)).join("");
    const chatty = Array.from({ length: 6 }, () => ({ status: "pass", said: long() }));
    const run = await readRun(writeRun({ chatty, late: "PPPPPF" }));
    const file = join(scratch(), "report.html");
    for await (const chunk of htmlChunks([{ run, summary: await summarize(run), requirements: [] }], undefined, {
      room: 2e6,
    })) {
      appendFileSync(file, chunk);
    }
    const { page } = await openPage(`${pathToFileURL(file)}#task=chatty&trial=6`);
    await textOf(page.getByRole("dialog")).toMatch(/found nothing wrong.*reached its size limit/s);
    await page.goto(`${pathToFileURL(file)}#task=late`);
    await textsOf(page.locator(".said p")).toEqual(["Where is it?", "All done."]);
    await textOf(page.locator("#trials")).toMatch(/leaves out 7 conversations/);

    writeFileSync(file, readFileSync(file).subarray(0, 100_000));
    await page.reload();
    await textOf(page.locator("body")).toContain("the file was cut short");
  });
});
