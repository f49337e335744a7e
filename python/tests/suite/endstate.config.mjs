import { defineSuite, defineWorld, Refusal, tool, z } from "endstate";
import { sqlite } from "endstate/sqlite";

const tools = {
  cancel: tool({
    description: "Cancel an order.",
    input: z.object({ id: z.number() }),
    async run({ id }, { db }) {
      if (!(await db.orders.get(id))) throw new Refusal(`There is no order ${id}.`);
      process.stdout.write('{"result": "what a tool prints is no answer"}\n');
      return db.orders.update(id, { status: "cancelled" });
    },
  }),
  broken: tool({
    description: "Has a bug.",
    input: z.object({}),
    run() {
      throw new Error("a bug in the tool");
    },
  }),
};

// A test's own server stands for the real service, to show that nothing reaches it.
const payments = {
  url: process.env.REAL_PAYMENTS ?? "http://127.0.0.1:1",
  env: "PAYMENTS_URL",
  routes: { "POST /v1/refunds": { id: "re_1" } },
};

export default defineSuite({
  worlds: [
    defineWorld({
      name: "shop",
      backend: sqlite({ from: "schema.sql" }),
      tools,
      services: { payments },
    }),
  ],
});
