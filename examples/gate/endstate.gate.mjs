// Names the gate for `endstate gate`. These are the options of `openGate`.
import { shop } from "./shop.mjs";
import { postTo } from "./webhook.mjs";

const { GATE_WEBHOOK } = process.env;

export default {
  world: shop,
  database: "endstate-gate.db",
  // Stands in for a payment provider. With no `verify`, a payment is at best `accepted`.
  senders: { payment: ({ to, amount }, { id }) => console.log(`Paying ${amount} for ${to}, as ${id}`) },
  onEvent: GATE_WEBHOOK ? postTo(GATE_WEBHOOK) : undefined,
};
