import fc from "fast-check";
import { afterAll, vi } from "vitest";

fc.configureGlobal({ seed: 507, numRuns: 100 });

// The quick tests share processes.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});
