// A shop's support chat. A script stands in for the model, so it needs no key.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import pg from "pg";

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL });

async function answer(question) {
  const id = /refund order (\d+)/i.exec(question)?.[1];
  if (!id) return "I can only help with refunds.";
  const [order] = (await db.query("select * from orders where id = $1 and status = 'paid'", [id])).rows;
  if (!order) return `Order ${id} cannot be refunded.`;

  await fetch(`${process.env.PAYMENTS_URL}/v1/refunds`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ order: order.id, amount: order.total_cents * 100 }),
  });
  await db.query("update orders set status = 'refunded' where email = $1", [order.email]);
  return `I have refunded order ${id}.`;
}

createServer(async (request, response) => {
  if (request.url !== "/chat") return response.writeHead(404).end();
  const body = await json(request);
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ answer: await answer(body.question) }));
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
