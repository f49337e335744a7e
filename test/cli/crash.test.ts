// @module-tag long
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";

/** A config runs in endstate's own process, so it can stand in for a bug of ours. */
function withInConfig(code) {
  const cwd = shopProject();
  const config = join(cwd, "endstate.config.ts");
  writeFileSync(config, `${readFileSync(config, "utf8")}\n${code}`);
  return cwd;
}

const RUN = ["run", ".", "--agent", "scripted:solver", "-k", "500"];

test.each([
  ["a throw in a timer", RUN, "setTimeout(() => { throw new Error('stray') })", /stray/],
  ["an unhandled rejection", RUN, "Promise.reject(Object.create(null))", /most likely a bug/],
  ["a throw in a server", ["serve", ".", "--port", "0"], "setTimeout(() => { throw 'stray' })", /stray/],
  ["an early exit", ["check", "."], "process.exit(0)", /ended before its work was done/],
  ["a wait without end", ["list", "."], "await new Promise(() => {})", /ended before its work was done/],
])("%s exits with 2, never as a met or a missed requirement", async (_, args, code, message) => {
  const ended = await endstate(args, { cwd: withInConfig(code) });
  expect([ended.code, ended.stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("a user's code cannot turn a missed requirement into exit code 0", async () => {
  const args = ["run", ".", "--agent", "scripted:idle", "-k", "1", "--require", "passAt1>=1"];
  expect((await endstate(args, { cwd: withInConfig("process.exitCode = 0") })).code).toBe(1);
});
