import { expect, test } from "vitest";
import { pinpointed } from "../../src/grade/describe.ts";
import { matchChanges } from "../../src/grade/match.ts";
import { renderFindings } from "../../src/report/findings.ts";

const flight = (number, date = "2024-05-20") => ({ origin: "JFK", destination: "SEA", number, date, price: 120 });
const flights = [flight("HAT1"), flight("HAT2"), flight("HAT3")];

function findingsOn({ before = [], wanted, left, unordered = [] }) {
  const change = {
    op: "update",
    table: "trips",
    key: "R1",
    before: { legs: before },
    after: { legs: left },
    calls: [],
  };
  const effects = wanted ? [{ op: "update", table: "trips", key: "R1", with: { legs: wanted } }] : [];
  return matchChanges([change], { anyOf: [effects], allow: [] }, { trips: { key: ["id"], unordered } });
}

test("a finding about a long list names the element that differs, and keeps both whole values", async () => {
  const left = flights.with(2, flight("HAT3", "2024-05-21"));
  expect(await findingsOn({ wanted: flights, left })).toMatchObject([
    { message: 'trips R1: legs[2].date is "2024-05-21", should be "2024-05-20".', expected: flights, actual: left },
  ]);
});

test("an element that is missing, or was added unasked, is shown", async () => {
  expect((await findingsOn({ wanted: flights, left: flights.slice(0, 2) }))[0].message).toMatch(
    /legs\[2] is \(absent\).*HAT3/,
  );
  expect((await findingsOn({ before: flights, left: [...flights, flight("HAT4")] }))[0].message).toMatch(
    /legs\[3] \(absent\) → .*HAT4/,
  );
});

test("neither a matcher that fits nor the order of an unordered list is blamed", async () => {
  const wanted = [{ ...flights[0], price: { min: 100 } }, ...flights.slice(1)];
  const left = [flights[2], flights[0], flight("HAT9")];
  expect((await findingsOn({ wanted, left, unordered: ["legs"] }))[0].message).toBe(
    'trips R1: legs[2].number is "HAT9", should be "HAT2".',
  );
});

test("a missing update says what the solution adds to the list", async () => {
  const legs = [...flights, flight("HAT4")];
  const update = { op: "update", table: "trips", key: "R1" };
  const [missing] = await matchChanges([], { anyOf: [[{ ...update, with: { legs } }]], allow: [] }, {});
  const solution = [{ ...update, before: { legs: flights }, after: { legs } }];
  expect(pinpointed(missing, solution).message).toMatch(/^Missing: .*legs\[3] \(absent\) → .*HAT4/);
});

test("two long texts are shown from where they part", async () => {
  const opening = "We are sorry for the wait. ".repeat(8);
  const findings = await findingsOn({ wanted: `${opening}Monday`, left: `${opening}Friday` });
  expect(findings[0].message).toMatch(/Friday.*Monday/);
  expect(renderFindings(findings, { width: 200 }).join()).toMatch(/Monday.*Friday/);
});
