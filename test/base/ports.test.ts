import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ownPort } from "../support/ports.ts";

test("a port that is kept for a program is given to no other, by another run or by the system", async () => {
  const ours = await Promise.all(Array.from({ length: 200 }, ownPort));
  const script = `import { freePort } from "${new URL("../../dist/base/ports.js", import.meta.url)}";
    for (let count = 0; count < 400; count++) console.log(\`\${(await freePort()).port}\`);`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script]);
  const all = [...ours, ...stdout.trim().split("\n").map(Number)];
  expect(new Set(all).size).toBe(600);
  expect(Math.max(...all)).toBeLessThan(32_768);
});
