// Runs a few tasks with a real model as agent, customer and judge, and says how each trial ended.
// The model is too small to pass any. What counts is that no trial ends for a reason of ours.
// Usage: npm run check:model [-- path/to/thinkingbox-data]
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { freePort } from "../dist/base/ports.js";
import { startProcess } from "../dist/base/process.js";
import { writeGguf } from "./gguf.mjs";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
// Twice what the model was trained for, since a bundled world's tools alone fill that.
const CONTEXT = 16_384;
const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));
const [official] = process.argv.slice(2);
const runs = mkdtempSync(join(tmpdir(), "endstate-check-model-"));
const shop = join(runs, "shop");
cpSync(path("templates/shop"), shop, { recursive: true });
const judged = { id: "judged", user: { says: "Hello." }, expect: [], reply: { rubrics: ["Is the reply polite?"] } };
writeFileSync(join(shop, "tasks/judged.json"), JSON.stringify(judged));
const SUITES = [
  [shop, "--task", "cancel-order,late-parcel"],
  // The scripted customer leaves once it is answered, so the judge is sure to be asked.
  [shop, "--task", "judged", "--user", "scripted"],
  ["builtin", "--world", "retail", "--tasks", "1"],
  ...(official ? [[official, "--world", "retail", "--task", "*ST002_001"]] : []),
];
const LIMITS = ["-k", "1", "--concurrency", "1", "--max-turns", "2", "--max-steps", "6", "--temperature", "0"];

if (["llama-server", "hf"].some((program) => spawnSync(program, ["--help"]).error)) {
  console.error("This needs llama-server and hf on the PATH: conda install -c conda-forge llama.cpp huggingface_hub");
  process.exit(2);
}
const weights = path("node_modules/.cache/check-model.gguf");
if (!existsSync(weights)) {
  const files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
  const folder = path("node_modules/.cache/check-model");
  mkdirSync(folder, { recursive: true });
  execFileSync("hf", ["download", MODEL, ...files, "--local-dir", folder], { stdio: "inherit" });
  writeGguf(folder, join(folder, "bf16.gguf"), CONTEXT);
  execFileSync("llama-quantize", [join(folder, "bf16.gguf"), weights, "Q8_0", "1"], { stdio: "ignore" });
}

const { port } = await freePort();
const url = `http://127.0.0.1:${port}/v1`;
const flags = `--host 127.0.0.1 --port ${port} --jinja --threads 1 --parallel 1 -c ${CONTEXT} -n 160 --seed 1`.split(
  " ",
);
// The model's own template has no place for tools.
flags.push("--chat-template-file", path("scripts/tools.jinja"));
const server = startProcess(["llama-server", "-m", weights, ...flags], { env: process.env, logsToStdout: true });
try {
  while (
    !(await fetch(new URL("/health", url)).then(
      ({ ok }) => ok,
      () => false,
    ))
  ) {
    if (server.child.exitCode !== null) throw new Error(`llama-server stopped: ${server.errorSummary()}`);
    await sleep(500);
  }
  for (const [at, suite] of SUITES.entries()) await check(suite, join(runs, String(at)));
  console.log(`\nThe transcripts are in ${runs}.`);
} finally {
  await server.end();
}

async function check(suite, out) {
  const name = `compatible:${MODEL}`;
  const args = [
    "run",
    ...suite,
    "--agent",
    name,
    "--judge",
    name,
    "--base-url",
    url,
    "--out",
    out,
    "--json",
    ...LIMITS,
  ];
  console.log(`\n${suite.join(" ")}`);
  const run = startProcess([process.execPath, path("dist/cli/main.js"), ...args], {
    env: process.env,
    onLog: (text) => process.stderr.write(text),
  });
  run.child.stdout.resume();
  const { code } = await run.exited;
  await run.end();
  if (code !== 0 && code !== 3) process.exitCode = 1;
  const file = join(out, "verdicts.jsonl");
  const verdicts = existsSync(file)
    ? readFileSync(file, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : [];
  for (const { task, status, error, findings } of verdicts) {
    console.log(`  ${status} ${task}: ${error ?? findings.map(({ kind }) => kind).join(", ")}`);
    // So small a model may fail as a customer or a judge, and that must be an error. Nothing else may.
    if (error && !/The (simulated user|judge) /.test(error)) process.exitCode = 1;
  }
}
