import fc from "fast-check";
import { expect, test } from "vitest";
import { call, kindsIn, verdictOn } from "../support/store.ts";

const ORDERS = ["O1", "O2", "O3"];
const order = fc.constantFrom(...ORDERS);

// Deeds do not depend on one another. Few values, so that look-alike rows are common.
const deed = fc.oneof(
  fc.record({ refund: fc.record({ order, amount: fc.constantFrom(5, 10) }) }),
  fc.record({ email: fc.record({ to: fc.constantFrom("a@example.com", "b@example.com"), body: fc.string() }) }),
  fc.record({
    ticket: fc.record({ order, status: fc.constantFrom("open", "hold") }),
    comments: fc.array(fc.constantFrom("public", "private"), { maxLength: 2 }),
  }),
);
const updates = fc.subarray(ORDERS).map((ids) => ids.map((id) => ({ update: { id, status: "shipped" } })));
const deeds = fc.tuple(fc.array(deed, { minLength: 1, maxLength: 6 }), updates).map((lists) => lists.flat());

function callsFor(list) {
  let tickets = 0;
  return list.flatMap(({ refund, email, update, ticket, comments }) => {
    if (refund) return call("refund", refund);
    if (email) return call("email", email);
    if (update) return call("update_order", update);
    const id = `T${++tickets}`;
    return [call("open_ticket", ticket), ...comments.map((kind) => call("comment", { ticket: id, kind }))];
  });
}

/** The deeds of a solution, the same deeds in another order, and a place in that order. */
const cases = deeds.chain((list) =>
  fc.tuple(fc.constant(list), fc.shuffledSubarray(list, { minLength: list.length }), fc.nat(list.length - 1)),
);
const holds = (law) =>
  fc.assert(
    fc.asyncProperty(cases, (parts) => law(...parts)),
    { seed: 1, numRuns: 200 },
  );
const grade = (solution, done) => verdictOn({ solution: callsFor(solution) }, callsFor(done));

test("a solution passes, whatever the order of its independent calls", () =>
  holds(async (solution, shuffled) => {
    expect(await grade(solution, solution)).toMatchObject({ status: "pass", findings: [] });
    expect(await grade(solution, shuffled)).toMatchObject({ status: "pass", findings: [] });
  }));

test("any one changed field fails as a wrong value that names it", () =>
  holds(async (solution, shuffled, at) => {
    const [part, field, actual] = [
      ["refund", "amount", 99],
      ["email", "to", "c@example.com"],
      ["update", "status", "cancelled"],
      ["ticket", "status", "solved"],
    ].find(([name]) => shuffled[at][name]);
    const slipped = shuffled.with(at, { ...shuffled[at], [part]: { ...shuffled[at][part], [field]: actual } });
    const { status, findings } = await grade(solution, slipped);
    expect(status).toBe("fail");
    expect(findings).toMatchObject([{ kind: "wrong_value", field, actual, expected: shuffled[at][part][field] }]);
  }));

test("any one extra row fails as an extra effect, even if it repeats an expected one", () =>
  holds(async (solution, shuffled, at) => {
    const extra = shuffled[at].update ? { refund: { order: "O1", amount: 5 } } : { ...shuffled[at], comments: [] };
    const verdict = await grade(solution, shuffled.toSpliced(at, 0, extra));
    expect([verdict.status, ...kindsIn(verdict)]).toEqual(["fail", "extra_effect"]);
  }));

test("any one missing row fails as a missing effect", () =>
  holds(async (solution, shuffled, at) => {
    const { comments } = shuffled[at];
    const less = comments?.length
      ? shuffled.with(at, { ...shuffled[at], comments: comments.slice(1) })
      : shuffled.toSpliced(at, 1);
    const verdict = await grade(solution, less);
    expect([verdict.status, ...kindsIn(verdict)]).toEqual(["fail", "missing_effect"]);
  }));
