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

/** As `measureNode`, for any program, with the CPU time of all that it starts. Only a shell can tell its children's. */
export async function measureTree(command, { cwd = scratch(), env = {}, input } = {}) {
  const started = performance.now();
  const child = spawn("bash", ["-ec", '"$@" 3>&-; LC_ALL=C; times >&3', "bash", ...command], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  child.stdin.end(input);
  const [[code], stdout, stderr, times] = await Promise.all([once(child, "close"), ...child.stdio.slice(1).map(text)]);
  if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}:\n${stderr}${stdout.slice(-2000)}`);
  const parts = [...times.matchAll(/(\d+)m\s*([\d.]+)s/g)];
  const cpuMs = parts.reduce((sum, [, minutes, seconds]) => sum + minutes * 60_000 + seconds * 1000, 0);
  return { cpuMs, wallMs: performance.now() - started, stdout };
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
