import { expect, test } from "vitest";
import { readIsoDate, readIsoDateTime } from "../../src/suites/companies/compat/index.ts";

test.each([
  ["2025-10-02", "2025-10-02"],
  ["20251002", "2025-10-02"],
  ["2025-W40-4", "2025-10-02"],
  ["2025W404", "2025-10-02"],
  ["2025-W01", "2024-12-30"],
  ["2026-W53-7", "2027-01-03"],
  ["2025-W53-1", undefined],
  ["2025-W40-8", undefined],
  ["2025-02-30", undefined],
  ["2025-1002", undefined],
  ["2025-10-02T00:00", undefined],
])("the date %s is %s", (text, day) => {
  expect(readIsoDate(text)).toBe(day);
});

test.each([
  ["2025-10-02", "2025-10-02T00:00:00Z"],
  ["2025-10-02Z", "2025-10-02T00:00:00Z"],
  ["2025-10-02 15", "2025-10-02T15:00:00Z"],
  ["20251002T153001,5Z", "2025-10-02T15:30:01.500Z"],
  ["2025-10-02T23:30:00-05:00", "2025-10-03T04:30:00Z"],
  ["2025-W40-4T01:00 +0200", "2025-10-01T23:00:00Z"],
])("%s is on the day that it names, at %s", (text, instant) => {
  expect(readIsoDateTime(text)).toEqual({ day: "2025-10-02", instant: Date.parse(instant) });
});

test.each([
  "",
  " 2025-10-02",
  "2025-10-2",
  "2025/10/02",
  ...["", "9:00", "24:00", "10:60", "10:00z", "10:00 UTC", "10:00+00:00Z", "10:00+24", "10:00:00.5 Z", "10 "].map(
    (time) => `2025-10-02T${time}`,
  ),
])("%j cannot be read", (text) => {
  expect(readIsoDateTime(text)).toBeUndefined();
});
