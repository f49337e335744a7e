// @module-tag long
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { show } from "../../src/cli/actions/show.ts";
import { describeWithBrowser, openPage } from "../support/browser.ts";
import { endstate, scratch } from "../support/cli.ts";
import { writeRun, wrongStatus } from "../support/runs.ts";

const call = (tool, args = {}, changes = [], more = {}) => ({
  kind: "call",
  tool,
  args,
  outcome: "ok",
  result: {},
  changes,
  ...more,
});
const user = (text) => ({ kind: "user", text });
const agent = (text) => ({ kind: "agent", text });
const ticket = (after, key = "T-1") => ({ op: "update", table: "tickets", key, before: { status: "open" }, after });
const setStatus = (status, note = "Set as the customer asked.") =>
  call("update_ticket", { note, status }, [ticket({ status, note })]);
const policy = call("get_policy");
const lookup = call("get_ticket", { id: "T-1" });
const tables = {
  orders: { key: ["id"], generated: ["id"] },
  items: { key: ["id"], generated: ["id"], references: { order_id: "orders" } },
};

const pass = (...entries) => ({ status: "pass", entries });
const fail = (findings, ...entries) => ({ status: "fail", findings, entries });

/** A run whose trials have these entries, and `own` changes that no call made. */
function runOf(tasks, manifest = {}) {
  const actions = (entries) => entries.flatMap(({ tool }) => tool ?? []);
  const verdicts = (trials) =>
    trials.map(({ status, findings = [], entries }) => ({ status, findings, facts: { actions: actions(entries) } }));
  const folder = writeRun(Object.fromEntries(Object.entries(tasks).map(([id, trials]) => [id, verdicts(trials)])), {
    tables,
    manifest,
  });
  const lines = Object.entries(tasks).flatMap(([task, trials]) =>
    trials.map(({ entries: given, own = [], ending = "user_done" }, at) => {
      let number = 0;
      const entries = given.map((entry) => (entry.kind === "call" ? { ...entry, number: ++number } : entry));
      const changes = [
        ...entries.flatMap((entry) => entry.changes?.map((change) => ({ ...change, call: entry.number })) ?? []),
        ...own,
      ];
      return `${JSON.stringify({ task, condition: "baseline", trial: at + 1, attempt: 1, entries, ending, changes })}\n`;
    }),
  );
  writeFileSync(join(folder, "transcripts.jsonl"), lines.join(""));
  return folder;
}

async function shown(folder, { task = "a", trial = undefined, width = 120, ...options } = {}) {
  let [text, json] = ["", undefined];
  const io = { screen: { width, color: false }, print: (more) => (text += more), printJson: (value) => (json = value) };
  await show(folder, task, trial, options, io);
  return json ?? text;
}
const partingOf = async (...trials) => (await shown(runOf({ a: trials }), { json: true })).parting;
const about = (kind, table, field = undefined) => [{ kind, by: "state", message: "Wrong.", table, field }];

describe("where a failure parts from a pass", () => {
  test("is not at other words, other lookups, their order, or free text in a write", async () => {
    const parting = await partingOf(
      pass(user("Hello"), policy, lookup, setStatus("pending"), setStatus("hold"), agent("Done.")),
      fail(
        [wrongStatus],
        user("Hi"),
        lookup,
        call("search"),
        policy,
        setStatus("pending", "In some other words here."),
        setStatus("solved", "And other words here too."),
      ),
    );
    expect(parting).toMatchObject({
      pass: 1,
      failAt: 5,
      passAt: 4,
      differences: [{ path: "status", from: "hold", to: "solved" }],
    });
  });

  test.each([
    [7, 8],
    ["ord_a1", "ord_b2"],
  ])("is not at a generated id, such as %s, or at a reference to one", async (one, other) => {
    const order = (id, ...quantities) => [
      call("open", {}, [{ op: "insert", table: "orders", key: `${id}`, after: { id, total: 5 } }]),
      ...quantities.map((quantity) =>
        call("add", { order: id, quantity }, [
          {
            op: "insert",
            table: "items",
            key: `${id}${quantity}`,
            after: { id: `${id}${quantity}`, order_id: id, quantity },
          },
        ]),
      ),
    ];
    const findings = [...about("extra_effect", "items"), ...about("missing_effect", "orders")];
    const parting = await partingOf(pass(...order(one, 1, 2)), fail(findings, ...order(other, 1, 3)));
    expect([parting.failAt, parting.differences]).toEqual([2, [{ path: "quantity", from: 2, to: 3 }]]);
  });

  const refused = call("update_ticket", {}, [], { outcome: "refused" });
  const lie = [{ kind: "false_claim", by: "claims", message: "No refund.", quote: "Refunded" }];
  const missing = about("missing_effect", "tickets");
  test.each([
    ["left out a call to `update_ticket`", fail(missing, lookup, agent("Done.")), undefined],
    ["gave up after `update_ticket` failed", fail(missing, lookup, refused), 1],
    [
      "repeated a call to `update_ticket`",
      fail(about("extra_effect", "tickets"), setStatus("hold"), setStatus("hold")),
      1,
    ],
    [
      "made a call to `close` in place of a call to `update_ticket`",
      fail([wrongStatus], call("close", {}, [ticket({ status: "closed" })])),
      0,
    ],
    ["said something false or barred", fail(lie, setStatus("hold"), agent("Refunded."), agent("Bye.")), 1],
    ["did not finish: step limit", { ...fail(missing, lookup, lookup), ending: "step_limit" }, undefined],
  ])("can be that it %s", async (what, failure, failAt) => {
    const parting = await partingOf(pass(lookup, setStatus("hold"), agent("Done.")), failure);
    expect([parting.what, parting.failAt]).toEqual([what, failAt]);
  });

  test("is found for an application that writes without tools", async () => {
    const wrote = (status) => ({ entries: [user("Hold it."), agent("Done.")], own: [ticket({ status })] });
    expect(
      await partingOf({ ...pass(), ...wrote("hold") }, { ...fail([wrongStatus]), ...wrote("solved") }),
    ).toMatchObject({
      failAt: 1,
      differences: [{ path: "tickets.status", from: "hold", to: "solved" }],
    });
  });

  test("is measured from the nearest pass", async () => {
    const far = pass(call("search"), call("search"), policy, setStatus("hold"));
    expect(
      (await partingOf(far, pass(lookup, setStatus("hold")), fail([wrongStatus], lookup, setStatus("solved")))).pass,
    ).toBe(2);
  });
});

const right = pass(user("Hold my ticket."), policy, lookup, setStatus("hold"), agent("It is on hold."));
const wrong = fail(
  [{ ...wrongStatus, call: 2 }],
  user("Please hold it."),
  lookup,
  setStatus("solved"),
  agent("It is solved."),
);
const unsteady = () => runOf({ a: [right, wrong, right], 6: [wrong, right, wrong], 16: [right, right, right] });

describe("show", () => {
  test.each([120, 50])("marks the parting, within %i columns", async (width) => {
    const text = await shown(unsteady(), { width });
    expect(text.replace(/\s+/g, " ")).toMatch(
      /trial 2 failed.*parts from trial 1, which passed, at call 2.*"solved" here, "hold" in the pass.*never called `get_policy`, which all 2 passes did/,
    );
    expect(text).toMatch(/▶ They part here\n▶ (✗ )?2 update_ticket/);
    expect(Math.max(...text.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(width);
  });

  test("shows a pass by itself, and finds a pass for a task that has none in an earlier run", async () => {
    expect(await shown(unsteady(), { trial: "3" })).toMatch(/trial 3 passed[^▶]*1 get_policy[^▶]*$/);
    const [baseline, now] = [runOf({ a: [right] }), runOf({ a: [wrong] })];
    expect(await shown(now)).toContain("add --baseline");
    expect((await shown(now, { baseline, json: true })).parting).toMatchObject({ pass: 1, failAt: 2, passAt: 3 });
    const suite = join(baseline, "suite.json");
    writeFileSync(suite, readFileSync(suite, "utf8").replace('"digest":"a"', '"digest":"edited"'));
    expect((await shown(now, { baseline, json: true })).parting).toBeUndefined();
  });

  test("prints no control character of a model's", async () => {
    const text = await shown(runOf({ a: [right, fail([wrongStatus], agent("\u001b[2J"), setStatus("\u001b[2J"))] }));
    expect([text.includes("\u001b"), text.includes("\\u001b[2J")]).toEqual([false, true]);
  });

  test("names the cause and the fix for an unknown task, trial or condition", async () => {
    const folder = unsteady();
    const { code, stderr } = await endstate(["show", folder, "a", "9"]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/no verdict on trial 9 of task a.*1, 2, 3/s)]);
    await expect(shown(folder, { task: "zebra" })).rejects.toThrow('has no task "zebra"');
    await expect(shown(folder, { condition: "faults" })).rejects.toThrow("no such condition");
  });
});

test("`report` groups the failures that never called a tool", async () => {
  expect((await endstate(["report", unsteady()])).stdout).toContain(
    "In 3 failures it never called `get_policy`; in the passes it always did",
  );
});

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

test("`report` lists the partings in JSON and in Markdown", async () => {
  const cwd = scratch();
  const folder = runOf({
    a: [pass(policy, setStatus("hold")), fail([wrongStatus], policy, setStatus("solved"))],
  });
  const { stdout } = await endstate(["report", folder, "--json", "--markdown", "r.md"], { cwd });
  const { partings } = JSON.parse(stdout);
  expect(partings).toEqual([{ what: expect.stringContaining("update_ticket"), failures: [{ task: "a", trial: 2 }] }]);
  expect(readFileSync(join(cwd, "r.md"), "utf8")).toContain(`In 1 failure it ${partings[0].what}`);
  expect((await endstate(["report", folder, "--json", "--html", "r.html"], { cwd })).stdout).toBe(stdout);
});
