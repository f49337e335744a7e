// One meaning: the real gate decides as `run --gate` does.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openGate } from "endstate/gate";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { describeLong, isQuick } from "../support/needs.ts";
import { describeWithPostgres, postgresUrl, scratchPostgres } from "../support/postgres.ts";
import agent, { SCHEMA, shopOn } from "./gate-world.mjs";

const WORLD = new URL("gate-world.mjs", import.meta.url).href;
const built = (path) => JSON.stringify(new URL(`../../dist/${path}`, import.meta.url).href);

const id = fc.constantFrom("#a", "#a", "#b", "#none");
const named = (name, args) => fc.tuple(fc.constant(name), fc.record(args));
const refund = named("refund", { id, amount: fc.constantFrom(10, 45, 70, 120, "all") });
const call = fc.oneof(
  { arbitrary: refund, weight: 4 },
  { arbitrary: named("set_status", { id, status: fc.constantFrom("paid", "sent", "closed") }), weight: 3 },
  { arbitrary: named("look", { id }), weight: 3 },
  named("wipe", { id }),
  named("ask_for_review", { reason: fc.constantFrom("Unsure.", "") }),
  named("discard_draft", {}),
);
const tries = fc.array(fc.array(call, { maxLength: 4 }), { minLength: 1, maxLength: 3 });
const KNOWN = [[[[["ask_for_review", { reason: "Unsure." }]]]], [[Array(2).fill(["look", { id: "#a" }]), []]]];

/** Each conversation has orders of its own, so that one database serves all. */
function conversations(seed, numRuns) {
  return [...KNOWN, ...fc.sample(fc.array(tries, { minLength: 1, maxLength: 2 }), { seed, numRuns })].map(
    (turns, at) => ({
      id: `t${at}`,
      messages: turns.map((turn) => JSON.stringify(turn).replaceAll("#", `t${at}`)),
      orders: ["a", "b"].map((name) => ({ id: `t${at}${name}`, total: 100, status: "paid" })),
    }),
  );
}

const stopOf = ({ outcome, findings }) => [outcome, findings.map(({ rule }) => rule)];
const writesOf = (changes) =>
  changes.map(({ op, table, after: { id: _, ...row } }) => JSON.stringify([op, table, Object.entries(row).sort()]));

async function underRunGate(backend, all) {
  const tasks = all.map(({ id, messages: [says, ...followUps], orders }) => [
    `tasks/${id}.json`,
    JSON.stringify({ id, given: { orders }, user: { says, followUps }, expect: [] }),
  ]);
  const cwd = scratch({
    ...Object.fromEntries(tasks),
    "schema.sql": SCHEMA,
    "agent.mjs": `export { default } from "${WORLD}";`,
    "endstate.config.mjs": `import { defineSuite } from ${built("index.js")};
      import { postgres } from ${built("sandbox/postgres/index.js")};
      import { sqlite } from ${built("sandbox/sqlite/index.js")};
      import { shopOn } from "${WORLD}";
      export default defineSuite({ worlds: [shopOn(${backend})] });`,
  });
  const ran = await endstate(["run", ".", "--gate", "--agent", "./agent.mjs", "-k", "1", "--out", "out"], { cwd });
  expect(ran).toMatchObject({ code: 0 });
  const lines = readFileSync(join(cwd, "out/transcripts.jsonl"), "utf8").trim().split("\n");
  return Object.fromEntries(
    lines.map((line) => {
      const { task, gate, entries } = JSON.parse(line);
      const calls = entries.filter(({ kind }) => kind === "call");
      const committed = calls.filter(({ dropped }) => !dropped).flatMap(({ changes }) => changes);
      const sent = writesOf(committed.filter(({ table }) => table !== "orders")).sort();
      return [
        task,
        { stops: gate.filter(({ call }) => !call).map(stopOf), replies: calls.map(({ outcome }) => outcome), sent },
      ];
    }),
  );
}

/** The host of docs/guides/guard-production.md. */
async function atTheGate(gate, { id, messages }) {
  const [stops, replies, sent] = [[], [], []];
  for (const [turn, text] of messages.entries()) {
    const draft = await gate.draft({ key: `${id}-${turn}`, request: text });
    const call = async (name, args) => replies.push((await draft.agent.call(name, args)).outcome);
    let [receipt, state] = [];
    for (let tried = 0; tried < 3 && (!receipt || receipt.outcome === "rejected"); tried++) {
      ({ state } = await agent({ message: receipt?.message ?? text, state, call }));
      const last = receipt;
      receipt = await draft.submit();
      if (receipt.outcome !== "committed" && receipt.decision !== last?.decision) stops.push(stopOf(receipt));
    }
    if (receipt.outcome !== "committed") continue;
    sent.push(...writesOf(receipt.effects.map(({ change }) => change).filter(({ table }) => table !== "orders")));
  }
  return { stops, replies, sent: sent.sort() };
}

const inFile = () => join(scratch(), "shop.db");

describe.each([
  ["memory", describe, "undefined", inFile, isQuick ? 9 : 60],
  ["SQLite", describeLong, 'sqlite({ from: "schema.sql" })', inFile, 25],
  ["Postgres", describeWithPostgres, `postgres({ url: "${postgresUrl}", from: "schema.sql" })`, scratchPostgres, 15],
])("the real gate", (name, describeOn, backend, newDatabase, count) => {
  describeOn(`beside a run on ${name}`, () => {
    test("answers each call, stops each draft and commits as `run --gate` does", async () => {
      const all = conversations(count, count);
      const world = { ...shopOn(), seed: { orders: all.flatMap(({ orders }) => orders) } };
      const senders = { payment() {} };
      const gate = await openGate({ world, database: await newDatabase(), createTables: true, senders });
      onTestFinished(() => gate.close());
      const real = {};
      for (const conversation of all) real[conversation.id] = await atTheGate(gate, conversation);

      expect(await underRunGate(backend, all)).toEqual(real);
      expect([real.t0.stops, real.t1.stops]).toEqual([[["review", []]], [["rejected", ["few-looks"]]]]);
      expect(Object.values(real).flatMap(({ sent }) => sent)).not.toEqual([]);
    });
  });
});
