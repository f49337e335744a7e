// Runs the cases in bench/cases, or those named as arguments, each in a process of its own.
// `case:pattern` picks those rows of a table of sizes whose names match.
// A case's default export returns rows of { name, value, target?, met? }, or a sentence that says what it lacks.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const CASES = new URL("cases/", import.meta.url);
// Each takes minutes, and measures no speed.
const ONLY_WHEN_NAMED = ["kills", "stop-early"];
const [first, name, resultFile] = process.argv.slice(2);

if (first === "--case") {
  const { default: measure } = await import(new URL(`${name}.mjs`, CASES));
  writeFileSync(resultFile, JSON.stringify(await measure()));
  process.exit(0);
}

const known = readdirSync(CASES).map((file) => file.replace(/\.mjs$/, ""));
const chosen = first ? process.argv.slice(2) : known.filter((one) => !ONLY_WHEN_NAMED.includes(one));
const unknown = chosen.find((one) => !known.includes(one.split(":")[0]));
if (unknown) {
  console.error(`There is no case "${unknown}". Use any of ${known.join(", ")}.`);
  process.exit(2);
}

console.log(
  `Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`,
);
for (const one of chosen) {
  console.log(`\n${one}`);
  const rows = runCase(one);
  if (typeof rows === "string") console.log(`  not measured: ${rows}`);
  else for (const row of rows) console.log(describe(row));
}

function runCase(choice) {
  const [one, ...text] = choice.split(":");
  const file = join(tmpdir(), `endstate-bench-${process.pid}.json`);
  try {
    execFileSync(process.execPath, ["--expose-gc", fileURLToPath(import.meta.url), "--case", one, file], {
      stdio: "inherit",
      env: { ...process.env, BENCH_ROWS: text.join(":") },
    });
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    process.exitCode = 1;
    return "the case failed";
  } finally {
    rmSync(file, { force: true });
  }
}

function describe({ name, value, target, met }) {
  if (target === undefined) return `         ${name}: ${value}`;
  if (!met) process.exitCode = 1;
  return `  ${met ? "met   " : "MISSED"} ${name}: ${value} (target: ${target})`;
}
