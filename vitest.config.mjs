import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    // The default leaves one core idle, which on two cores is half of them.
    maxWorkers: "100%",
    // Many tests start processes; none measures time, so the limit only has to catch a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
