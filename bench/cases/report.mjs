import assert from "node:assert";
import { appendFileSync, cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromiumPath, launchChromium, NEEDS_CHROMIUM } from "../../test/support/chromium.mjs";
import { atMost, measureEndstate, medianOf, OFFICIAL, scratch } from "../support/measure.mjs";

const TAU_BENCH = join(OFFICIAL, "..", "tau-bench");

/** GPT-4o's 200 recorded conversations, 51 times over. The copies lie too far apart to help the compression. */
async function recordedRun() {
  const [once, out] = [scratch(), scratch()];
  await measureEndstate([
    "import",
    join(TAU_BENCH, "airline", "gpt-4o-airline.json"),
    "--suite",
    TAU_BENCH,
    "--out",
    once,
  ]);
  cpSync(once, out, { recursive: true });
  const manifest = JSON.parse(readFileSync(join(once, "manifest.json"), "utf8"));
  const copies = 51;
  writeFileSync(join(out, "manifest.json"), JSON.stringify({ ...manifest, k: manifest.k * copies }));
  for (const name of ["verdicts.jsonl", "transcripts.jsonl"]) {
    const lines = readFileSync(join(once, name), "utf8").trim().split("\n");
    const records = lines.map((line) => JSON.parse(line));
    for (let copy = 1; copy < copies; copy++) {
      const renumbered = records.map((record) =>
        JSON.stringify({ ...record, trial: record.trial + copy * manifest.k }),
      );
      appendFileSync(join(out, name), `${renumbered.join("\n")}\n`);
    }
  }
  return out;
}

/** From asking for the file until a click on a failure has shown its conversation, and then a search of all of them. */
async function use(browser, file) {
  const page = await browser.newPage();
  const started = performance.now();
  await page.goto(pathToFileURL(file).href);
  await page.locator("a.cell.fail").first().click();
  await page.locator(".conversation li").first().waitFor();
  const opened = performance.now();
  await page.keyboard.press("Escape");
  await page.locator("input[type=search]").fill("no trial says this");
  await page.locator(".empty").waitFor();
  const searched = performance.now();
  await page.close();
  return { seconds: (opened - started) / 1000, searchSeconds: (searched - opened) / 1000 };
}

async function measure(browser, name, folder, trials) {
  const file = join(scratch(), "report.html");
  const written = await measureEndstate(["report", folder, "--json", "--html", file]);
  assert.equal(JSON.parse(written.stdout).graded, trials);
  const used = await medianOf(3, () => use(browser, file));
  return [
    atMost(`${trials.toLocaleString("en-US")} ${name}, written`, written.seconds, 5, " s"),
    {
      name: "its CPU time and peak memory",
      value: `${written.cpuSeconds.toFixed(1)} s, ${Math.round(written.megabytes)} MB`,
    },
    atMost("size of the file", statSync(file).size / 1e6, 25, " MB"),
    atMost("opened, and a trial shown", used.seconds, 2, " s"),
    { name: "a search of every conversation", value: `${used.searchSeconds.toFixed(1)} s` },
  ];
}

export default async function () {
  if (!existsSync(TAU_BENCH)) return "needs the data in ../shared";
  if (!chromiumPath) return NEEDS_CHROMIUM;
  const browser = await launchChromium();
  try {
    return await measure(browser, "trials with GPT-4o's conversations", await recordedRun(), 10_200);
  } finally {
    await browser.close();
  }
}
