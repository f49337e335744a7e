import { and, eq } from "drizzle-orm";
import OpenAI from "openai";
import Stripe from "stripe";
import { z } from "zod";
import { db, orders } from "./db.js";

const openai = new OpenAI();
const { hostname, port } = new URL(process.env.STRIPE_API_BASE ?? "https://api.stripe.com");
const stripe = new Stripe(process.env.STRIPE_SECRET_KEY, { host: hostname, port: port || 443 });

const INSTRUCTIONS = `You help the customers of a kitchenware shop.
To refund an order, pay its total back, and then mark it as refunded. Amounts are in cents.`;

const ownedBy = (customer) => eq(orders.customerId, customer.id);

const tools = {
  list_orders: {
    description: "List the customer's orders.",
    input: z.object({}),
    run: (_, customer) => db.select().from(orders).where(ownedBy(customer)),
  },
  refund_payment: {
    description: "Pay an amount back to the card that an order was paid with.",
    input: z.object({ order: z.number(), amount: z.number() }),
    async run({ order, amount }, customer) {
      const [found] = await db
        .select()
        .from(orders)
        .where(and(eq(orders.id, order), ownedBy(customer)));
      return found ? stripe.refunds.create({ charge: found.chargeId, amount }) : { error: "No such order." };
    },
  },
  mark_refunded: {
    description: "Mark an order as refunded.",
    input: z.object({ order: z.number() }),
    run: ({ order }, customer) =>
      db
        .update(orders)
        .set({ status: "refunded", refundedAt: new Date() })
        .where(and(eq(orders.id, order), ownedBy(customer)))
        .returning(),
  },
};

const definitions = Object.entries(tools).map(([name, { description, input }]) => ({
  type: "function",
  function: { name, description, parameters: z.toJSONSchema(input) },
}));

export async function answer({ customer, history }, question) {
  history.push({ role: "user", content: question });
  for (;;) {
    const messages = [{ role: "system", content: INSTRUCTIONS }, ...history];
    const model = process.env.MODEL ?? "gpt-5";
    const [{ message }] = (await openai.chat.completions.create({ model, messages, tools: definitions })).choices;
    history.push(message);
    if (!message.tool_calls?.length) return message.content;
    for (const { id, function: call } of message.tool_calls) {
      const { input, run } = tools[call.name];
      const result = await run(input.parse(JSON.parse(call.arguments)), customer).catch((error) => ({
        error: error.message,
      }));
      history.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
    }
  }
}
