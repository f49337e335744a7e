import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { rawRequest } from "../serve/support.ts";
import { describeWithBrowser, openPage } from "../support/browser.ts";
import { endstate } from "../support/cli.ts";
import { gateProject, largeRefund, served } from "./project.ts";
import { drafted, submitted } from "./support.ts";

const [LEAD_KEY, HOST_KEY] = ["lead-key-0123456789", "host-key-0123456789"];
const env = { ENDSTATE_GATE_REVIEWERS: `lead=${LEAD_KEY}`, ENDSTATE_GATE_KEY: HOST_KEY };

async function reviewing() {
  const project = await gateProject();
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

    expect(await page.getByRole("region", { name: "What an approval commits" }).textContent()).toContain("amount620");
    expect(page.url()).toBe(`${url}/`);
    await click(page, "Approve and commit");
    expect(await page.getByRole("status").textContent()).toMatch(/committed.*names night shift/);

    await click(page, "chat-2");
    await click(page, "Reject");
    expect(await page.getByRole("alert").textContent()).toBe("Give a reason to reject it.");
    await page.getByLabel("Reason").fill("It is only late.");
    await click(page, "Reject");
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
    await sql("UPDATE orders SET total = 900");
    await gate.approve(draft, { reviewer: "lead", changeset });
    await submitted(gate, "chat-1", ["issue_refund", { order: "ORD-1043", amount: 900 }]);

    await click(page, "Refresh");
    await page.locator('.waiting [aria-current="false"]').waitFor();
    await click(page, "Approve and commit");

    expect(await page.getByRole("alert").textContent()).toContain("no longer holds the changes that were reviewed");
    expect(await sql("SELECT * FROM refunds")).toEqual([]);
    expect(problems.splice(0)).toEqual([expect.stringContaining("409")]);
  });
});
