// All that the shop adds for endstate.
// In your own project, import from "endstate", "endstate/gate" and "endstate/postgres".
import { drizzle } from "drizzle-orm/node-postgres";
import { sqlTool } from "../../dist/gate/index.js";
import { defineWorld, Refusal, rulesFor, z } from "../../dist/index.js";
import { postgres } from "../../dist/sandbox/postgres/index.js";
import { getOrder, returnOrder, ShopError } from "./app.mjs";

const wrap = (run, options) =>
  sqlTool({
    ...options,
    async run(args, { client, send }) {
      try {
        return await run(args, { db: drizzle(client), pay: (payment) => send({ channel: "payment", ...payment }) });
      } catch (error) {
        // Only a Refusal reaches the agent. Any other error is a bug.
        throw error instanceof ShopError ? new Refusal(error.message) : error;
      }
    },
  });

const order = z.int();

export const shop = defineWorld({
  name: "shop",
  backend: postgres({ url: process.env.DATABASE_URL, from: "schema.sql" }),
  tools: {
    get_order: wrap(getOrder, { description: "Look up an order.", input: z.object({ order }), readOnly: true }),
    return_order: wrap(returnOrder, {
      description: "Take an order back into stock, and refund it.",
      input: z.object({ order, amount: z.int().positive() }),
    }),
  },
  rules: [rulesFor().limit({ name: "large-refund", table: "refunds", sum: "amount", max: 200, action: "review" })],
});
