import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe } from "vitest";

/** Benchmark data and reference traces lie beside the checkout, and are never committed. */
export const shared = (path = "") => fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));

/** A `describe` that is skipped, with the reason in its title, unless `available`. */
export function describeIf(available, reason) {
  return (title, body) => {
    if (available) return describe(title, body);
    // The body may read what is missing, so it is not run even to collect the tests.
    return describe(title, (test) => {
      console.warn(`skipped "${title}": ${reason}`);
      test.skip(reason, () => {});
    });
  };
}

export const describeWithShared = describeIf(existsSync(shared("thinkingbox-data")), "needs the data in ../shared");
