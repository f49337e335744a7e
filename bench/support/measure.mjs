import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export const BIN = path("../../dist/cli/main.js");
export const OFFICIAL = path("../../../shared/thinkingbox-data");
/** What a case returns when it cannot run without the official tasks. */
export const NO_OFFICIAL = existsSync(OFFICIAL) ? undefined : "needs the data in ../shared";

const SCRATCH = mkdtempSync(join(tmpdir(), "endstate-bench-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/** A folder that is removed when the case ends. */
export const scratch = () => mkdtempSync(join(SCRATCH, "case-"));

/** Runs Node with `args`, and gives what it cost from start to exit. It throws unless the exit code is 0. */
export async function measureNode(args, { cwd = scratch(), env = {}, meanwhile } = {}) {
  const usageFile = join(scratch(), "usage.json");
  const started = performance.now();
  const child = spawn(process.execPath, ["--require", path("report-usage.cjs"), ...args], {
    cwd,
    env: { ...process.env, BENCH_USAGE_FILE: usageFile, ...env },
  });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
    meanwhile?.(child),
  ]);
  const seconds = (performance.now() - started) / 1000;
  if (code !== 0) throw new Error(`${args.join(" ")} exited with ${code}:\n${stderr}`);
  const usage = JSON.parse(readFileSync(usageFile, "utf8"));
  return {
    seconds,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    megabytes: usage.maxRSS / 1024,
    stdout,
  };
}

export const measureEndstate = (args, options) => measureNode([BIN, ...args], options);

/** The measurement that took the median time, of `times` made one after another. */
export async function medianOf(times, measure) {
  const all = [];
  while (all.length < times) all.push(await measure());
  return all.sort((a, b) => a.seconds - b.seconds)[Math.floor(times / 2)];
}

/** A row for a figure that must not pass `limit`. */
export function atMost(name, value, limit, unit = "") {
  return {
    name,
    value: `${Number(value.toPrecision(3))}${unit}`,
    target: `at most ${limit}${unit}`,
    met: value <= limit,
  };
}

export function atLeast(name, value, limit, unit = "") {
  return { ...atMost(name, value, limit, unit), target: `at least ${limit}${unit}`, met: value >= limit };
}
