import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

// Vitest's own tag filter would load these files, and count their tests as skipped.
const longFiles = () =>
  readdirSync("test", { recursive: true })
    .map((name) => `test/${name.replaceAll("\\", "/")}`)
    .filter((file) => file.endsWith(".test.ts") && /^\/\/ @module-tag long\b/m.test(readFileSync(file, "utf8")));

const quick = () => ({
  exclude: longFiles(),
  // Loading the source anew for each file would cost as much as the tests.
  isolate: false,
  // For a file or a group that holds only `describeLong` and `describeIf`.
  passWithNoTests: true,
});

export default defineConfig(({ mode }) => ({
  test: {
    include: ["test/**/*.test.ts"],
    tags: [{ name: "long", description: "Left out of `npm test`." }],
    setupFiles: ["test/support/setup.ts"],
    // The default leaves one core idle, which on two cores is half of them.
    maxWorkers: "100%",
    // Many tests start processes; none measures time, so the limits only have to catch a hang.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 120_000 } },
    ...(mode === "quick" && quick()),
  },
}));
