// @module-tag long
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { rawRequest } from "../serve/support.ts";
import { describeWithBrowser, openPage } from "../support/browser.ts";
import { endstate } from "../support/cli.ts";
import { config, gateProject, largeRefund, served } from "./project.ts";
import { drafted, submitted } from "./support.ts";

const [LEAD_KEY, HOST_KEY] = ["lead-key-0123456789", "host-key-0123456789"];
const env = { ENDSTATE_GATE_REVIEWERS: `lead=${LEAD_KEY}`, ENDSTATE_GATE_KEY: HOST_KEY };

// Its payments fail for as long as there is a file "refuse".
const FAILING = `import { existsSync } from "node:fs";
import { Refusal } from ${JSON.stringify(fileURLToPath(new URL("../../dist/index.js", import.meta.url)))};
import options from ${JSON.stringify(config)};
const payment = () => { if (existsSync("refuse")) throw new Refusal("The charge is disputed."); };
export default { ...options, senders: { payment }, onEvent() {} };`;

async function reviewing(files) {
  const project = await gateProject(files);
  const { url, links, output } = await served(["review", "--reviewer", "night shift"], { cwd: project.cwd, env });
  return { ...project, url, output, link: links[0].url };
}

test("only a reviewer's key rules, from the page's own site and in that reviewer's name", async () => {
  const { gate, url, output } = await reviewing();
  const { draft, changeset } = await submitted(gate, "chat-1", largeRefund);
  const approve = (headers, more = {}) =>
    rawRequest(`${url}/api/drafts/${draft}/approve`, {
      method: "POST",
      headers: { authorization: `Bearer ${LEAD_KEY}`, ...headers },
      chunks: [JSON.stringify({ changeset, ...more })],
    });

  expect(await rawRequest(`${url}/api/queue`)).toBe(401);
  expect(await approve({ authorization: "" })).toBe(401);
  expect(await approve({ authorization: `Bearer ${HOST_KEY}` })).toBe(401);
  expect(await approve({ origin: "https://elsewhere.example" })).toBe(403);
  expect(await approve({ "sec-fetch-site": "same-site" })).toBe(403);
  expect(await approve({ host: "elsewhere.example" })).toBe(403);
  expect(await approve({}, { reviewer: "someone else" })).toBe(422);
  expect(await approve({}, { changeset: "another" })).toBe(409);
  expect((await gate.receipt("chat-1")).outcome).toBe("review");

  expect([await approve({}), await approve({})]).toEqual([200, 409]);
  expect((await gate.receipt("chat-1")).ruling).toEqual({ reviewer: "lead", approved: true, changeset });
  expect((await fetch(url)).headers.get("content-security-policy")).toMatch(
    /default-src 'none'.*frame-ancestors 'none'/,
  );
  expect(output.stdout + output.stderr).not.toContain(LEAD_KEY);
});

test.each([
  [{}, /needs a reviewer/],
  [{ ENDSTATE_GATE_REVIEWERS: "lead=short" }, /Entry 1 .* is not a name and a sound key/],
  [{ ...env, ENDSTATE_GATE_REVIEWERS: `lead=${HOST_KEY}` }, /has the key of the host/],
])("the page does not start with the reviewers %j", async (env, message) => {
  const { code, stderr } = await endstate(["gate", "review"], { env });
  expect(code).toBe(2);
  expect(stderr).toMatch(message);
});

describeWithBrowser("in a browser", () => {
  const click = (page, name) => page.getByRole("button", { name }).click();

  test("a reviewer follows their link, approves one draft, and rejects and saves another", async () => {
    const { gate, url, link, sql } = await reviewing();
    await submitted(gate, "chat-1", largeRefund);
    await submitted(gate, "chat-2", ["issue_refund", { order: "ORD-1042", amount: 300 }]);
    const { page, requests } = await openPage(link);

    const shown = await page.getByRole("region", { name: "What an approval commits" }).textContent();
    expect(shown).toContain("amount620");
    expect(shown).toContain("→ outgoing message");
    expect(page.url()).toBe(`${url}/`);
    await click(page, "Approve and commit");
    expect(await page.getByRole("status").textContent()).toMatch(/committed.*Approved by night shift/);

    await click(page, "chat-2");
    await click(page, "Reject");
    expect(await page.getByRole("alert").textContent()).toBe("Give a reason to reject it.");
    await page.getByLabel("Reason").fill("It is only late.");
    await click(page, "Reject");
    await page.getByRole("status").waitFor();
    await page.reload();
    expect(await page.getByRole("status").textContent()).toMatch(/declined.*night shift: It is only late/);
    const [download] = await Promise.all([page.waitForEvent("download"), click(page, "Save as a regression task")]);

    expect(readFileSync(await download.path(), "utf8")).toContain("It is only late.");
    expect(await sql("SELECT amount FROM refunds")).toEqual([{ amount: 620 }]);
    expect(requests.filter((asked) => !asked.includes(url))).toEqual([]);
  });

  test("it shows nothing without a key, and then shows an agent's text as text", async () => {
    const { gate, url } = await reviewing();
    const text = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;
    const request = { key: text, request: text, facts: { note: `\u202e${"long ".repeat(100)}END` } };
    const draft = await drafted(gate, request, ["ask_for_review", { reason: text }]);
    await draft.submit();
    await draft.checkReply(text);
    const { page, problems } = await openPage(url);
    const signIn = async (key) => {
      await page.getByLabel("Your key").fill(key);
      await click(page, "Sign in");
    };

    await signIn(HOST_KEY);
    expect(await page.getByRole("alert").textContent()).toBe("That is not a reviewer's key.");
    expect(await page.textContent("body")).not.toContain("onerror");
    await signIn(LEAD_KEY);

    expect(await page.getByRole("region", { name: "Why it waits" }).textContent()).toContain(text);
    expect(await page.textContent(".said.agent p")).toBe(text);
    expect(await page.getByRole("region", { name: "Request" }).textContent()).toMatch(/\\u202elong.*END/);
    expect(await page.locator("body img, body script").count()).toBe(0);
    expect(problems.splice(0)).toEqual([expect.stringContaining("401")]);
  });

  test("a page that has gone stale cannot approve what the agent submitted since", async () => {
    const { gate, link, sql } = await reviewing();
    const { draft, changeset } = await submitted(gate, "chat-1", largeRefund);
    const { page, problems } = await openPage(link);
    await page.getByLabel("Reason").waitFor();
    await page.route("**/api/queue", () => {});
    await sql("UPDATE orders SET total = 10");
    await gate.approve(draft, { reviewer: "lead", changeset });
    await sql("UPDATE orders SET total = 900");
    await submitted(gate, "chat-1", ["issue_refund", { order: "ORD-1043", amount: 900 }]);

    await click(page, "Approve and commit");

    expect(await page.getByRole("alert").textContent()).toContain("has changed since you opened it");
    expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
    expect(await sql("SELECT * FROM refunds")).toEqual([]);
    expect(problems.splice(0)).toEqual([expect.stringContaining("409")]);
  });

  test("the second of two reviewers is shown the first one's ruling, and so is a link in another tab", async () => {
    const { gate, url, link, sql } = await reviewing();
    await submitted(gate, "chat-1", largeRefund);
    const [first, second] = [await openPage(`${url}/#key=${LEAD_KEY}`), await openPage(link)];
    await second.page.getByLabel("Reason").fill("Too much.");
    await second.page.route("**/api/queue", () => {});
    await click(first.page, "Approve and commit");
    await first.page.getByRole("status").waitFor();

    await click(second.page, "Reject");

    expect(await second.page.getByRole("status").textContent()).toMatch(/committed.*Approved by lead/);
    expect(await second.page.getByRole("alert").textContent()).toContain("came too late");
    expect(await second.page.getByRole("button", { name: /Approve|Reject/ }).count()).toBe(0);
    expect(await sql("SELECT amount FROM refunds")).toEqual([{ amount: 620 }]);
    expect(second.problems.splice(0)).toEqual([expect.stringContaining("409")]);
    const tab = await first.page.context().newPage();
    await tab.goto(first.page.url());
    expect(await tab.getByRole("status").textContent()).toMatch(/committed.*Approved by lead/);
  });

  test("after a lost reply the page takes no ruling until it has found out what happened", async () => {
    const { gate, link, sql } = await reviewing();
    await submitted(gate, "chat-1", largeRefund);
    const { page, problems } = await openPage(link);
    await page.getByLabel("Reason").waitFor();
    await page.route("**/api/**", async (route) => {
      if (route.request().method() === "POST") await route.fetch();
      await route.abort();
    });

    await click(page, "Approve and commit");
    await page.getByText("may or may not have arrived").waitFor();
    expect(await page.getByRole("button", { name: "Approve" }).isDisabled()).toBe(true);
    await page.unroute("**/api/**");

    expect(await page.getByRole("status").textContent()).toMatch(/committed.*Approved by night shift/);
    expect(await page.getByRole("button", { name: /Approve|Reject/ }).count()).toBe(0);
    expect(await sql("SELECT amount FROM refunds")).toEqual([{ amount: 620 }]);
    expect(problems.splice(0).filter((problem) => !problem.includes("ERR_FAILED"))).toEqual([]);
  });

  test("a payment that fails after approval is seen from every view, and can be retried or reverted", async () => {
    const { gate, link, sql, cwd } = await reviewing({ "endstate.gate.mjs": FAILING, refuse: "" });
    await submitted(gate, "chat-1", largeRefund);
    await submitted(gate, "chat-2", ["issue_refund", { order: "ORD-1042", amount: 300 }]);
    const { page } = await openPage(link, { viewport: { width: 390, height: 800 } });
    const status = (word) => page.getByRole("status").filter({ hasText: word }).waitFor();
    const failures = page.getByRole("region", { name: "Failures" });

    await click(page, "Approve and commit");
    await status("not delivered");
    await click(page, "chat-2");
    expect(await failures.textContent()).toContain("refused: payment to ORD-1043, for chat-1");
    await click(page, "Approve and commit");
    await status("not delivered");
    await click(page, "Revert");
    await click(page, "Yes, revert");
    // The rule on large sums holds for a revert too.
    await click(page, "Approve and commit");
    await page.getByRole("link", { name: "Open what it reverts" }).click();
    await status("reverted");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);

    rmSync(join(cwd, "refuse"));
    await failures.getByRole("link", { name: "chat-1" }).click();
    await click(page, "Retry");
    await click(page, "Yes, retry");
    await status("The changes are made");
    await failures.waitFor({ state: "detached" });
    await page.getByRole("link", { name: "History" }).click();
    await page.getByRole("button", { name: "Revert of chat-2" }).waitFor();

    expect(await page.locator(".waiting .badge").allTextContents()).toEqual(["committed", "committed", "reverted"]);
    expect(await sql("SELECT amount FROM refunds")).toEqual([{ amount: 620 }]);
    expect((await gate.receipt("chat-1")).effects[1].ruling).toMatchObject({
      action: "retry",
      reviewer: "night shift",
    });
  });

  test("an erased request is named, and its abandoned payment does not turn into a success", async () => {
    const { gate, link, url } = await reviewing({ "endstate.gate.mjs": FAILING, refuse: "" });
    const { draft } = await submitted(gate, "chat-1", largeRefund);
    const { page } = await openPage(link);
    await click(page, "Approve and commit");
    await page.getByRole("status").filter({ hasText: "not delivered" }).waitFor();
    await gate.abandon((await gate.receipt("chat-1")).effects[1].id, { reviewer: "lead" });
    await gate.erase("chat-1");

    await page.goto(`${url}/#view=history&draft=${draft}`);
    await page.reload();

    const outcome = await page.getByRole("region", { name: "Outcome" }).textContent();
    expect(outcome).toMatch(/not all of it was verified.*The record of chat-1 has been erased/);
  });

  test("an expired link says so, the form outlasts a gate that is down, and a reason outlasts another draft", async () => {
    const { gate, url } = await reviewing();
    await submitted(gate, "chat-1", largeRefund);
    await submitted(gate, "chat-2", ["issue_refund", { order: "ORD-1042", amount: 300 }]);
    const { page, problems } = await openPage(`${url}/#key=from-an-earlier-run`);
    expect(await page.getByRole("alert").textContent()).toContain("link has expired");

    await page.route("**/api/**", (route) => route.abort());
    await page.getByLabel("Your key").fill(LEAD_KEY);
    await click(page, "Sign in");
    await page.getByText("did not answer").waitFor();
    expect(await page.getByLabel("Your key").inputValue()).toBe(LEAD_KEY);
    await page.unroute("**/api/**");

    await page.getByLabel("Reason").fill("Half a th");
    for (const [key, reason] of [
      ["chat-2", ""],
      ["chat-1", "Half a th"],
    ]) {
      await click(page, key);
      await page.getByRole("region", { name: "Request" }).getByText(key).waitFor();
      expect(await page.getByLabel("Reason").inputValue()).toBe(reason);
    }
    expect(problems.splice(0).filter((problem) => !/401|ERR_FAILED/.test(problem))).toEqual([]);
  });
});
