// How the time to grade one trial grows with the rows that it changed, from the solution's changes to the findings.
import { effectsOf } from "../../dist/grade/expected.js";
import { matchChanges } from "../../dist/grade/match.js";

const made = { key: ["id"], generated: ["id"] };
const shapes = { orders: { key: ["id"] }, tickets: made, notes: { ...made, references: { ticket: "tickets" } } };

const rows = (count, row) => Array.from({ length: count }, (_, at) => row(at));
const insert = (table, after) => ({ op: "insert", table, key: String(after.id), after });
const update = (id, status) => ({
  op: "update",
  table: "orders",
  key: String(id),
  before: { id, status: "placed" },
  after: { id, status },
});
const mixed = (count, status) => [
  ...rows(count / 2, (id) => update(id, status)),
  ...rows(count / 2, (id) => insert("tickets", { id, subject: `Ticket ${id}`, status })),
];
const linked = (count, ticketOf, textOf = (id) => `Note ${id}`) => [
  ...rows(count / 2, (id) => insert("tickets", { id, status: "open" })),
  ...rows(count / 2, (id) => insert("notes", { id, ticket: ticketOf(id, count / 2), text: textOf(id) })),
];
const [inOrder, reversed, alike] = [(id) => id, (id, count) => count - 1 - id, () => "A note"];

// For each: the solution's changes, the trial's, and whether that passes.
const CASES = {
  "a right answer": (n) => [mixed(n, "shipped"), mixed(n, "shipped").reverse(), true],
  "wrong values": (n) => [mixed(n, "shipped"), mixed(n, "lost").reverse(), false],
  "look-alike linked rows in the opposite order": (n) => [linked(n, inOrder), linked(n, reversed), true],
  "the same, with look-alike children": (n) => [linked(n, inOrder, alike), linked(n, reversed, alike), true],
  "every child linked to one parent": (n) => [linked(n, inOrder), linked(n, () => 0), false],
  "half of the work left undone": (n) => [mixed(n, "shipped"), mixed(n / 2, "shipped"), false],
  "a forgotten WHERE": (n) => [[update(0, "shipped")], rows(n, (id) => update(id, "shipped")), false],
};

/** CPU time for one grading. Each size does the same total of rows, so both pay their share of garbage collection. */
async function cpuMs(name, count) {
  const [solution, trial, passes] = CASES[name](count);
  const repeats = 20_000 / count;
  const began = process.cpuUsage();
  for (let repeat = 0; repeat < repeats; repeat++) {
    const findings = await matchChanges(trial, { anyOf: [effectsOf(solution, shapes)], allow: [] }, shapes);
    if ((findings.length === 0) !== passes) throw new Error(`Wrong verdict on ${name}.`);
  }
  const { user, system } = process.cpuUsage(began);
  return (user + system) / 1000 / repeats;
}

export default async function measure() {
  const results = [];
  for (const name of Object.keys(CASES)) {
    let [small, large] = [Infinity, Infinity];
    for (let round = 0; round < 3; round++) {
      small = Math.min(small, await cpuMs(name, 1000));
      large = Math.min(large, await cpuMs(name, 10_000));
    }
    const value = `${(large / small).toFixed(1)}× (${small.toFixed(0)} ms, ${large.toFixed(0)} ms)`;
    results.push({
      name: `10,000 changed rows over 1,000, ${name}`,
      value,
      target: "at most 12×",
      met: large <= 12 * small,
    });
  }
  return results;
}
