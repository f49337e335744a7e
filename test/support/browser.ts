import { afterAll, expect, onTestFinished } from "vitest";
import { chromiumPath, launchChromium, NEEDS_CHROMIUM } from "./chromium.mjs";
import { describeIf } from "./needs.ts";

export const describeWithBrowser = describeIf(chromiumPath, NEEDS_CHROMIUM);

// One browser for each test file, started by the first test that wants it.
let starting = null;
afterAll(async () => (await starting)?.close());

/**
 * Opens `url` in a fresh context, with Playwright's `options` such as `viewport` or `colorScheme`. `requests` lists all
 * that the page asks for. The test fails if the page throws or logs an error, as a breach of its CSP does, unless the
 * test takes that out of `problems`.
 */
export async function openPage(url, options = {}) {
  starting ??= launchChromium();
  const context = await (await starting).newContext({ viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const [requests, problems] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  await page.goto(String(url));
  return { page, requests, problems };
}
