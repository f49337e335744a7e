// Lets `npm start`, `npm test` and `npm run bench` work on a fresh clone: installs and builds whatever is missing or stale.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
// Progress goes to standard error, so that the command's own output stays clean.
const node = (...args) => execFileSync(process.execPath, args, { stdio: ["ignore", 2, 2] });

if (!existsSync("node_modules/typescript")) {
  console.error("Installing dependencies…");
  node(process.env.npm_execpath, "ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
}

const STAMP = "dist/built.tsbuildinfo";
const sources = ["src", "ui", "scripts"].filter(existsSync).flatMap(filesIn);
if (sources.some((file) => changedAt(file) > changedAt(STAMP))) {
  console.error("Building…");
  node("scripts/build.mjs");
  writeFileSync(STAMP, "");
}
