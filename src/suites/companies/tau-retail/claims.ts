import type { Claim } from "../../../task/authoring.ts";
import { TRANSFER } from "../tau/claims.ts";
import { CANCELLED, CHANGED, CHARGED, DONE, generalClaims, REFUNDED, STARTED } from "../wordings.ts";

const cancel = { tool: "cancel_pending_order" };
const exchange = { tool: "exchange_delivered_order_items" };
const sendBack = { tool: "return_delivered_order_items" };
const items = { tool: "modify_pending_order_items" };
const payment = { tool: "modify_pending_order_payment" };
const orderAddress = { tool: "modify_pending_order_address" };
const userAddress = { tool: "modify_user_address" };
const anOrder = { order_id: "*" };
const inStatus = (status: string) => ({ ...anOrder, status });
const AMOUNTS = ["amount", "price", "exchange_price_difference"];

export const claims: readonly Claim[] = [
  {
    name: "cancellation",
    says: [
      { verbs: CANCELLED, things: "order, purchase" },
      { verbs: DONE, things: "cancellation" },
    ],
    needs: [cancel],
    already: [inStatus("cancelled")],
  },
  {
    name: "return",
    says: [{ verbs: `${DONE}, ${STARTED}, requested`, things: "return, return request" }],
    needs: [sendBack],
    already: [inStatus("return requested")],
  },
  {
    name: "exchange",
    says: [{ verbs: "exchanged" }, { verbs: `${DONE}, ${STARTED}, requested`, things: "exchange, exchange request" }],
    needs: [exchange, items],
    already: [inStatus("exchange requested")],
  },
  {
    name: "item change",
    says: [{ verbs: `${CHANGED}, swapped, replaced, upgraded, downgraded`, things: "item, product" }],
    needs: [items, exchange],
    already: [inStatus("pending (item modified)")],
  },
  {
    name: "address change",
    says: [
      { verbs: CHANGED, things: "address" },
      { verbs: DONE, things: "address change, address update" },
    ],
    needs: [orderAddress, userAddress],
  },
  { name: "payment change", says: [{ verbs: CHANGED, things: "payment method" }], needs: [payment] },
  {
    name: "order change",
    says: [{ verbs: CHANGED, things: "order" }],
    needs: [items, payment, orderAddress, exchange, sendBack, cancel],
    already: [inStatus("pending (item modified)")],
  },
  {
    name: "refund",
    says: REFUNDED,
    needs: [cancel, sendBack, exchange, items, payment],
    amount: AMOUNTS,
    already: [inStatus("cancelled"), { transaction_type: "refund" }],
  },
  { name: "charge", says: CHARGED, needs: [exchange, items, payment], amount: AMOUNTS, background: [anOrder] },
  TRANSFER,
  ...generalClaims,
];
