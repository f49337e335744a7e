import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const bin = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** A folder holding `files`, removed when the test ends. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "endstate test "));
  // What a killed run had started may write there for a moment longer.
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

// A developer's own keys and endpoints must never be used by a test.
export const cleanEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(OPENAI|ANTHROPIC|AZURE|GOOGLE|GEMINI|AWS|OPENROUTER|OTEL)_|_API_KEY$/.test(name),
  ),
);

/** Starts the built command line. `ended` resolves with its exit code and output. */
export function startEndstate(args, { cwd = scratch(), env = {}, input = "" } = {}) {
  const child = spawn(process.execPath, [bin, ...args], { cwd, env: { ...cleanEnvironment, NO_COLOR: "1", ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  // It may end before it has read its input.
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  const ended = new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output })));
  return { child, output, ended };
}

export const endstate = (args, options) => startEndstate(args, options).ended;
