// The server is the reference: what a task writes must come out as the server prints that same text.
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { spellerOf } from "../../src/db/postgres/spelling.ts";
import { comparable } from "../../src/state/comparable.ts";
import { describeWithPostgres, postgresUrl } from "../support/postgres.ts";

const UNITS = ["years", "mon", "weeks", "d", "hours", "min", "seconds"];
const amount = fc.oneof(fc.integer({ min: -200, max: 200 }), fc.constantFrom(0.5, 1.25, -1.5));
const intervals = fc
  .tuple(fc.subarray(UNITS, { minLength: 1 }), fc.array(amount, { minLength: 7 }), fc.boolean())
  .map(([units, amounts, ago]) => units.map((unit, at) => `${amounts[at]} ${unit}`).join(" ") + (ago ? " ago" : ""));
const sample = (arbitrary) => fc.sample(arbitrary, { seed: 1, numRuns: 150 });

const SPELLINGS = {
  interval: [
    ...["90 minutes", "1h30m", "1:30", "PT1H30M", "P1Y2M3DT4H5M6.5S", "P2W", "3600", "0", "1-2", "3 4:05:06", "250 ms"],
    ...["1 day -02:00:00", "-1 days +02:00:00", "@ 1 Day 2 Hours", "100:00:00", "2 decades", "1 day, 2:00:00"],
    ...sample(intervals),
  ],
  inet: [
    "10.0.0.1/32",
    "10.0.0.1/24",
    "010.0.0.1",
    "2001:0DB8:0:0:0:0:0:1/128",
    "::FFFF:10.0.0.1",
    "::1/64",
    ...sample(fc.ipV6()),
  ],
  cidr: ["10.1/16", "10.0.0.1", "192.168.1", "192.168.1.0/24", "2001:DB8:0::/32", "::1"],
  macaddr: ["08-00-2B-01-02-03", "0800.2b01.0203", "08002b010203"],
  macaddr8: ["08-00-2B-01-02-03-04-05"],
  uuid: ["{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}", "a0eebc999c0b4ef8bb6d6bb9bd380a11"],
  money: ["12.5", "1234567", "$1,234.50", "-5", "($5.00)", "-$1,000.00", "0.005", ".5"],
  date: ["2026-3-2", "2026-03-02T00:00:00Z", "infinity"],
  time: ["9:30", "9:30 PM", "12:05 am", "09:30:00.500", "24:00", "9:5:1"],
  timetz: ["9:30+2", "09:30Z", "09:30:00-03:30", "09:30"],
  int4range: ["[1, 5]", "(1,5)", "[3,3)", "(,5]", "[1,]", "EMPTY"],
  int8multirange: ["{[1, 5], (7,9)}", "{}"],
  numrange: ["[1.5, 2]", "(,2.25)"],
  daterange: ["[2026-03-02, 2026-03-31]", "(2026-02-28,infinity)"],
  tsrange: ["[2026-03-02T09:00, 2026-03-02 10:00:00.50)", '["2026-03-02 09:00:00",)'],
  tstzrange: ["[2026-03-02T09:00+02:00,2026-03-03)", "[2026-03-02T09:00:00Z,infinity]"],
  point: ["1.50, 2", "( 1, -2 )"],
  box: ["(2, 2), (0.50, 0)"],
};

describeWithPostgres("a value in a task", () => {
  test.each(Object.entries(SPELLINGS))("of type %s is spelt as Postgres prints it", async (type, texts) => {
    const connection = await connectPostgres(postgresUrl);
    onTestFinished(() => connection.close());
    await connection.exec("set timezone = 'UTC'; set lc_monetary = 'C'");
    const printed = await connection.query(
      `select text, to_json(text::${type}) as value from unnest($1::text[]) text`,
      [texts],
    );
    const spell = spellerOf(type, -1);
    expect(texts.map((text) => ({ text, ...spell(text) }))).toEqual(printed);
    expect(printed.map(({ text, value }) => ({ text, ...spell(value) }))).toEqual(printed);
  });
});

test.each([
  ["interval", "a fortnight"],
  ["inet", "10.0.0"],
  ["uuid", "a0eebc99"],
  ["money", "12 euros"],
  ["date", "2026-02-30"],
  ["date", "03/02/2026"],
  ["time", "noon"],
  ["int4range", "1..5"],
])("a %s cannot be %s", (type, text) => {
  expect(spellerOf(type, -1)(text)).toEqual({ needs: expect.stringContaining(`of type ${type}, such as`) });
});

test("sums of cents in floats equal their exact sum, and never that of one cent more", () => {
  const cents = (most) => fc.array(fc.integer({ min: -most, max: most }), { minLength: 2, maxLength: 4 });
  const holds = (type, round) => (amounts) => {
    const exact = amounts.reduce((a, b) => a + b);
    const sum = comparable(type, round(amounts.map((one) => round(one / 100)).reduce((a, b) => round(a + b))));
    expect(sum).toBe(comparable(type, exact / 100));
    expect(sum).not.toBe(comparable(type, (exact + 1) / 100));
  };
  fc.assert(fc.property(cents(10_000_000), holds("float8", Number)), { seed: 1, numRuns: 2000 });
  fc.assert(fc.property(cents(5000), holds("float4", Math.fround)), { seed: 1, numRuns: 2000 });
  expect(comparable("float8", 0.1 + 0.2 - 0.3)).toBe(0);
  expect(comparable("float8", 1.2345678901234567e-17)).not.toBe(0);
  expect(comparable("float8", 1700000000.123456)).not.toBe(comparable("float8", 1700000000.1235));
});
