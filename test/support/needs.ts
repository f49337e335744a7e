import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, test } from "vitest";

/** True in `npm test`, where a sweep takes fewer seeds or samples. */
export const isQuick = import.meta.env.MODE === "quick";

const leftOut = Object.assign(() => {}, { each: () => leftOut });

/** What `npm test` leaves out of a file that is otherwise quick. */
export const describeLong = isQuick ? leftOut : describe;
export const testLong = isQuick ? leftOut : test;

/** A long `describe` that is skipped, with the reason in its title, unless `available`. */
export function describeIf(available, reason) {
  return (title, body) => {
    if (available) return describeLong(title, body);
    // The body may read what is missing, so it is not run even to collect the tests.
    return describeLong(title, () => {
      console.warn(`skipped "${title}": ${reason}`);
      test.skip(reason, () => {});
    });
  };
}

const DATA = process.env.ENDSTATE_TEST_DATA || fileURLToPath(new URL("../../../shared", import.meta.url));

/** Benchmark data and reference traces lie outside the checkout, and are never committed. */
export const shared = (path = "") => resolve(DATA, path);

export function describeWithData(...paths) {
  const missing = paths.filter((path) => !existsSync(shared(path)));
  return describeIf(missing.length === 0, `needs ${missing.join(" and ")} in ENDSTATE_TEST_DATA or ../shared`);
}

export const describeWithShared = describeWithData("thinkingbox-data");
