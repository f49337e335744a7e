import fc from "fast-check";
import { expect, test } from "vitest";
import { rowFilter } from "../../src/suites/companies/helpdesk/filter/evaluate.ts";
import { Refusal } from "../../src/task/authoring.ts";

const rows = [
  { id: "a", name: "O'Hara", age: 30, vip: true, seen: "2026-01-05", due: null, tags: ["x"] },
  { id: "b", name: "Bo", age: 4, vip: false, seen: "2026-02-10", due: "2026-03-01", tags: [] },
];

function found(filter, ignored = []) {
  try {
    return rows.filter(rowFilter(filter, ignored)).reduce((ids, { id }) => ids + id, "");
  } catch (error) {
    if (error instanceof Refusal) return "refused";
    throw error;
  }
}

// biome-ignore format: a table
const CASES = {
  a: ["name eq 'O''Hara'", "age  GT  1e1", "vip eq 1", "due eq missing", "person.age eq +30.0", "( (age) ge 30 )", "name ne 'Bo'",
    "age eq 30 or age eq 4 and vip eq 1", "vip eq 1 or (vip eq 1 and due gt 1)"],
  b: ["seen gt '2026-02'", "age le 4", "vip lt 1", "vip eq 0 and due lt '2027'", "'Bo' eq name"],
  ab: ["false", "not (age eq 4)", "age in (1,2)", "age in ( 1 , )", "contains(name,'z')", "tags/any(t: t eq 'z')", "a/b/any( )", "now()",
    "my.own(a=1, b=2)", "substring(name,1,2)", "age add 1", "null eq NULL", "(1,2) eq ( 1, 2 )", "due ne null", "tags ge tags", "- age",
    "duration'P1DT2.5S'", "12:30:00", "geography'POINT(0 0)'", "01234567-89ab-cdef-0123-456789abcdef"],
  "": ["age eq '30'", "vip eq true", "due eq null", "name eq Bo", "tags eq 'x'", "tolower(name) eq 'bo'", "a/name eq 'Bo'", "not age eq 4",
    "seen eq 2026-01-05", "Name eq 'Bo'", "constructor eq 1", "age add 0 eq 4"],
  refused: ["due lt '2027'", "seen gt 2026-01-01T00:00:00Z", "id gt 3", 'name eq "Bo"', "name = 'Bo'", "age in (4)", "age in (1,2,)", " age eq 4",
    "age eq 4 ", "not(age eq 4)", "nullable eq 1", "allowed eq 1", "Contains(name,'B')", "contains(name)", "geo.area(x)", "now( )", "tags/all()",
    "a/b/c/any()", "my.own(a=1,b=2,c=3)", "name eq 'Bo", "age eq", "()", "12:30"],
};

test.each(Object.entries(CASES).flatMap(([ids, filters]) => filters.map((filter) => [filter, ids])))(
  "the filter %s gives '%s'",
  (filter, ids) => expect(found(filter)).toBe(ids),
);

test("a comparison that the world ignores holds for every row, even where it could not be made", () => {
  expect(found("name ne 'Bo' and due ge 1", ["ne", "ge"])).toBe("ab");
});

test("a filter is refused past its limits, and works up to them", () => {
  const nested = (depth) => `${"(".repeat(depth)}age${")".repeat(depth)} eq 4`;
  expect(found(nested(100))).toBe("b");
  expect(() => rowFilter(nested(101), [])).toThrow("nest at most 100");
  expect(() => rowFilter("-".repeat(9000), [])).toThrow("nest at most 100");
  expect(found(`${"1 or ".repeat(1999)}1`)).toBe("ab");
  expect(() => rowFilter(`${"1 or ".repeat(2000)}1`, [])).toThrow("at most 10000 characters");
});

test("no filter does anything but match rows or get refused", () => {
  const piece = fc.constantFrom(
    ..."age|due|tags|'x'|'|4|null|true|2026-01-05|(|)|(|)|,|/|:|=|-| |not |any|trim|a.b".split("|"),
    ...["eq", "gt", "and", "or", "in", "mul"].map((operator) => ` ${operator} `),
  );
  const filters = fc.oneof(
    fc.array(piece, { maxLength: 9 }).map((pieces) => pieces.join("")),
    fc.string({ unit: "binary" }),
  );
  const outcomes = new Set(fc.sample(filters, { seed: 7, numRuns: 5000 }).map((filter) => found(filter)));
  expect([...outcomes]).toEqual(expect.arrayContaining(["ab", "refused"]));
});
