// @module-tag long
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { taskIn } from "./support.ts";

const config = `import { defineSuite, defineWorld, table, tool, z } from "endstate";
const row = z.looseObject({ id: z.number() });
const tables = { tickets: table({ row, newKey: (n) => n }), notes: table({ row: row.extend({ id: z.string() }), newKey: (n) => "N-" + n }) };
const input = z.looseObject({});
export default defineSuite({ worlds: [defineWorld({ name: "desk", tables, tools: {
  open: tool({ description: "Open.", input, run: async (args, { db }) => ({ count: 1, ticket: await db.tickets.insert({}) }) }),
  note: tool({ description: "Note.", input, run: (args, { db }) => db.notes.insert({}) }),
  look: tool({ description: "Look.", input, run: () => "Seen." }),
} })] });`;

test("`play` and `record` take the same ids from results", async () => {
  const calls = [
    ["open", { quantity: 1 }],
    ["note", { ticket_id: 1, customer_id: 1, quantity: "1" }],
    ["look", { about: ["N-1"] }],
  ];
  const tool_calls = calls.map(([name, args]) => ({ function: { name, arguments: JSON.stringify(args) } }));
  const messages = [
    { role: "user", content: "Help" },
    { role: "assistant", tool_calls },
  ];
  const cwd = scratch({
    "endstate.config.mjs": config,
    "tasks/first.yaml": "{ id: first, user: { says: Hello }, expect: [] }",
    "past.jsonl": JSON.stringify({ id: "recorded", messages }),
  });
  const moves = calls.map(([name, args]) => `${name} ${JSON.stringify(args)}`);
  await endstate(["play", "."], { cwd, input: ["/new Help", ...moves, "/save played", ""].join("\n") });
  await endstate(["record", ".", "--conversations", "past.jsonl"], { cwd });
  for (const file of ["tasks/played.yaml", "tasks/_drafts/recorded.yaml"]) {
    expect(taskIn(cwd, file).solution.map(({ args }) => args)).toEqual([
      { quantity: 1 },
      { ticket_id: { $result: "1.ticket.id" }, customer_id: 1, quantity: "1" },
      { about: [{ $result: "2.id" }] },
    ]);
  }
});
