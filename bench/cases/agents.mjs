import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, BIN, scratch } from "../support/measure.mjs";

const TRIALS = 40;
const CONFIG = `import { defineSuite, defineWorld, table, z } from "endstate";
export default defineSuite({
  worlds: [defineWorld({ name: "library", tables: { loans: table({ row: z.object({ id: z.number() }) }) } })],
  tasks: [{ id: "hello", user: { says: "Hello." }, expect: [] }],
});`;

/** The CPU time of a shell's command and of all that it starts, in ms. Node cannot tell its children's. */
function cpuOf(command, cwd) {
  const env = { ...process.env, NODE: process.execPath, BIN };
  const printed = execFileSync("sh", ["-ec", `{ ${command}; } >/dev/null 2>&1; times`], { cwd, env, encoding: "utf8" });
  const times = [...printed.matchAll(/(\d+)m\s*([\d.]+)s/g)];
  return times.reduce((sum, [, minutes, seconds]) => sum + minutes * 60_000 + seconds * 1000, 0);
}

export default async function () {
  if (process.platform === "win32") return "needs a POSIX shell";
  const cwd = scratch();
  const files = {
    "endstate.config.mjs": CONFIG,
    "empty.js": "",
    "agent.mjs": 'export default () => "Hello.";',
    "agent.ts": 'export default (): string => "Hello.";',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const bare = cpuOf(Array(TRIALS).fill('"$NODE" empty.js').join("; "), cwd) / TRIALS;
  const rows = ["agent.mjs", "agent.ts"].map((agent) => {
    const run = (k) => cpuOf(`"$NODE" "$BIN" run . --agent ./${agent} -k ${k}`, cwd);
    run(1);
    const each = (run(TRIALS + 1) - run(1)) / TRIALS;
    return atMost(`a trial of ${agent} against a bare start of Node, in CPU time`, each / bare, 2, "×");
  });
  return [...rows, { name: "a bare start", value: `${Math.round(bare)} ms` }];
}
