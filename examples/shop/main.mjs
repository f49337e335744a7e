// The same two returns, made directly and then behind the gate. The calls are scripted; in production a model makes them.
import { readFileSync } from "node:fs";
import { drizzle } from "drizzle-orm/node-postgres";
import pg from "pg";
import { openGate } from "../../dist/gate/index.js";
import { returnOrder } from "./app.mjs";
import { shop } from "./world.mjs";

if (!process.env.DATABASE_URL) throw new Error("Set DATABASE_URL to a Postgres on which you may create databases.");

const returns = [
  { order: 1, amount: 80 },
  { order: 2, amount: 600 },
];
const pay = ({ to, amount }) => console.log(`  paid $${amount} for ${to}`);

await inNewShop("Without the gate", async (client) => {
  for (const args of returns) await returnOrder(args, { db: drizzle(client), pay });
});

await inNewShop("Behind the gate", async (_client, database) => {
  const gate = await openGate({ world: shop, database, senders: { payment: pay }, waitSeconds: 30 });
  for (const args of returns) {
    const draft = await gate.draft({ key: `return-${args.order}`, request: "I want to return my order." });
    await draft.agent.call("return_order", args);
    const { outcome, findings, changeset } = await draft.submit();
    if (outcome !== "review") continue;
    console.log(`  order ${args.order} waits for a person: ${findings[0].message}`);
    await gate.approve(draft.id, { reviewer: "shift lead", changeset });
  }
  await gate.close();
});

/** Runs `work` on a database of its own, and prints what it left. */
async function inNewShop(title, work) {
  const [url, name] = [new URL(process.env.DATABASE_URL), `endstate_shop_${process.pid}`];
  const admin = new pg.Client(url.href);
  await admin.connect();
  await admin.query(`create database ${name} template template0`);
  url.pathname = `/${name}`;
  const client = new pg.Client(url.href);
  try {
    await client.connect();
    await client.query(readFileSync(new URL("schema.sql", import.meta.url), "utf8"));
    console.log(title);
    await work(client, url.href);
    const { rows } = await client.query(`select name, stock, status, amount from products p
      join orders o on o.product_id = p.id left join refunds r on r.order_id = o.id order by o.id`);
    for (const row of rows) console.log(`  ${row.name}: ${row.status}, $${row.amount} refunded, ${row.stock} in stock`);
  } finally {
    await client.end();
    await admin.query(`drop database ${name} with (force)`).finally(() => admin.end());
  }
}
