// Plain JavaScript, because the benchmarks use it too.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];
const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));

export const chromiumPath = process.env.ENDSTATE_TEST_CHROMIUM || onPath.find(existsSync);
export const NEEDS_CHROMIUM = "needs Chromium on PATH, or its path in ENDSTATE_TEST_CHROMIUM";

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  // No name resolves, so neither a page nor the browser's own services can leave this machine.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"];
  return chromium.launch({ executablePath: chromiumPath, args });
}
