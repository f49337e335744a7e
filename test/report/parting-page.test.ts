import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { describeWithBrowser, openPage } from "../support/browser.ts";
import { endstate, scratch } from "../support/cli.ts";
import { wrongStatus } from "../support/runs.ts";
import { about, agent, call, fail, pass, right, runOf, ticket, unsteady, wrong } from "./parting-runs.ts";

const textOf = (locator) => expect.poll(() => locator.innerText());
const PHONE = { viewport: { width: 390, height: 700 } };

async function openReport(args, hash = "", options = {}) {
  const file = join(scratch(), "report.html");
  expect((await endstate(["report", ...args, "--html", file])).stderr).toBe("");
  return (await openPage(pathToFileURL(file) + hash, options)).page;
}

async function tabTo(page, name) {
  const focused = () =>
    page.evaluate("document.activeElement.getAttribute('aria-label') ?? document.activeElement.textContent");
  for (let presses = 0; presses < 30 && (await focused()) !== name; presses++) await page.keyboard.press("Tab");
  expect(await focused()).toBe(name);
}

describeWithBrowser("the HTML report", () => {
  test("groups partings, and a group leads to its failures beside their passes", async () => {
    const page = await openReport([unsteady()]);
    await page
      .getByRole("button", { name: /In 3 failures it never called get_policy; in the passes it always did/ })
      .click();
    await textOf(page.getByRole("status")).toBe("3 trials in 2 tasks");
    await page.getByRole("link", { name: "a, trial 2: failed" }).click();
    await textOf(page.locator(".parts .failed")).toContain('"solved"');
    await textOf(page.locator(".parts .passed")).toContain('"hold"');
    const [left, other] = [
      await page.locator(".parts .failed").boundingBox(),
      await page.locator(".parts .passed").boundingBox(),
    ];
    expect([left.y, left.x + left.width <= other.x]).toEqual([other.y, true]);
  });

  test("at 390 px the keyboard reaches the parting, a call and the task's other trials, and still scrolls", async () => {
    const chat = Array.from({ length: 20 }, (_, at) => agent(`Message ${at}.`));
    const amounts = Object.fromEntries(
      Array.from({ length: 9 }, (_, at) => [`payment_methods_gift_card_amount_${at}`, 1234567890.25]),
    );
    const trial = (status) => [
      ...chat,
      call("update_ticket", { status, ...amounts }, [ticket({ status, ...amounts })]),
      ...chat,
    ];
    const page = await openReport(
      [runOf({ a: [pass(...trial("hold")), fail([wrongStatus], ...trial("solved"))] })],
      "#task=a",
      PHONE,
    );
    const scrolled = () => page.locator(".body").evaluate((body) => body.scrollTop);
    const onTop = (selector) =>
      page.locator(selector).evaluate((element) => {
        const { x, y, height } = element.getBoundingClientRect();
        return element.contains(element.ownerDocument.elementFromPoint(x + 2, y + height / 2));
      });
    const press = async (name) => {
      await page.getByRole("button", { name }).waitFor();
      await tabTo(page, name);
      await page.keyboard.press("Enter");
    };
    await press("see call 1");
    await expect.poll(() => onTop("#call-1 summary strong")).toBe(true);
    const before = await scrolled();
    await page.keyboard.press("PageDown");
    await expect.poll(scrolled).toBeGreaterThan(before);
    const numbers = page.locator(".fields dd code", { hasText: "1234567890.25" });
    expect(new Set(await numbers.evaluateAll((all) => all.map((one) => one.getClientRects().length)))).toEqual(
      new Set([1]),
    );

    await press("Beside trial 1");
    await press("see where they part");
    await expect.poll(() => onTop(".parts > strong")).toBe(true);
    expect(await page.locator(".body").evaluate((body) => body.scrollWidth)).toBeLessThanOrEqual(390);

    await tabTo(page, "a, trial 2: failed");
    for (const key of ["ArrowLeft", "Enter"]) await page.keyboard.press(key);
    await textOf(page.locator("#trial-title")).toBe("Task a, trial 1");
  });

  test.each(["named first", "--baseline"])("a broken task leads to its pass in the earlier run, %s", async (how) => {
    const [before, after] = [runOf({ a: [right, right] }), runOf({ a: [wrong, wrong] })];
    const page = await openReport(how === "--baseline" ? [after, "--baseline", before] : [before, after]);
    await page.getByRole("link", { name: "beside its earlier pass" }).click();
    await textOf(page.locator(".parts .passed")).toContain('"hold"');
    if (how === "--baseline") return;
    await page.locator(".parting").getByRole("link").click();
    await textOf(page.locator(".trial > header")).toMatch(/passed\s+Task a, trial 1/);
  });

  test("the search reads what is shown, singles out a task, and marks what it found", async () => {
    const lie = [{ kind: "false_claim", by: "claims", message: "No refund.", quote: "Refunded" }];
    const found = call("get_order", {}, [], { result: { note: "No changes allowed" } });
    const page = await openReport([runOf({ 6: [right, pass(found)], 16: [fail(lie, agent("Refunded 6.")), right] })]);
    for (const [text, result] of [
      ["false claim", "1 trial in 1 task"],
      ["6", "2 trials in 1 task"],
      ['"6"', "4 trials in 2 tasks"],
      ["outcome", "0 trials in 0 tasks"],
      ["changes", "1 trial in 1 task"],
    ]) {
      await page.getByRole("searchbox").fill(text);
      await textOf(page.getByRole("status")).toBe(result);
    }
    await page.getByRole("link", { name: "6, trial 2: passed" }).click();
    await expect.poll(() => page.locator(".trial mark").allInnerTexts()).toEqual(["changes"]);
  });

  test("answers in words, keeps its theme, and copies its link", async () => {
    const page = await openReport([unsteady()], "#only=failed", { permissions: ["clipboard-read", "clipboard-write"] });
    await textOf(page.locator(".answer").first()).toMatch(/Not reliable\s+It failed 2 of 3 tasks/);
    await textOf(page.locator(".answer").nth(1)).toMatch(/^3\s+of 9 trials failed/);
    await page.getByRole("button", { name: "Copy link" }).click();
    await expect.poll(() => page.evaluate("navigator.clipboard.readText()")).toBe(page.url());
    await page.getByRole("button", { name: "Dark theme" }).click();
    await page.reload();
    await expect.poll(() => page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(16, 18, 20)");
  });

  test("a run that stopped early says so, and shows no score", async () => {
    const page = await openReport([runOf({ a: [right], b: [wrong] }, { k: 5, stoppedEarly: { margin: 0.05 } })]);
    await textOf(page.locator("h1")).toMatch(/up to 5 trials each.*Stopped early/s);
    await textOf(page.locator("main")).toMatch(
      /failed at least 1 of 2 tasks.*Stopped early after 2 of 10.*size of a change is not known/s,
    );
    expect(await page.locator(".headlines strong").allInnerTexts()).toEqual(["withheld", "withheld", "withheld"]);
    expect(await page.locator("main").textContent()).not.toContain("can run narrow");
  });

  test("a request reads as its line and its fields", async () => {
    const args = { method: "POST", path: "/v1/refunds", query: {}, body: { amount: 4040 } };
    const row = {
      op: "insert",
      table: "$requests",
      key: "1",
      after: { id: 1, service: "payments", ...args, status: 200 },
    };
    const finding = {
      ...about("wrong_value", "$requests", "body.amount")[0],
      key: "1",
      expected: 4000,
      actual: 4040,
      call: 1,
    };
    const page = await openReport([runOf({ a: [fail([finding], call("request:payments", args, [row]))] })], "#task=a");
    await textOf(page.locator("#call-1 .row-box")).toMatch(
      /payments POST \/v1\/refunds\s+body.amount\s+4040\s+status\s+200$/,
    );
    await textOf(page.locator(".finding")).toMatch(/request to a service.*body.amount\s+4000\s+4040/s);
  });
});
