import { z } from "../../../task/authoring.ts";
import { boolean, compatTool, found, freeId, offsetForm, stamp, withDefault } from "../compat/index.ts";
import { customerId, dollars, orderId } from "./arguments.ts";
import { returnReason, tables } from "./tables.ts";

export const create_rma = compatTool({
  description:
    "Start a return by creating a return authorization (RMA) for one line item of an order. Work out the refund " +
    "yourself, with all fees taken off, and pass each fee as well.",
  tables,
  input: z.strictObject({
    order_id: orderId,
    line_item_id: z.string().describe("The line that is coming back, such as LIN-00012345"),
    customer_id: customerId,
    return_reason: returnReason.describe("Why it is coming back"),
    is_defective: withDefault(boolean(), false).describe("Whether the return is for a defect"),
    refund_amount: dollars("What the customer gets back after all fees"),
    restocking_fee: dollars("The restocking fee"),
    return_shipping_cost: dollars("The cost of shipping it back"),
    removal_fee: dollars("The removal fee"),
  }),
  async run(request, { db, now }) {
    const { id, status, created_date } = await db.returns.insert({
      ...request,
      id: await freeId(db.returns, "RMA-20", { from: await db.returns.count(), digits: 6 }),
      status: "approved",
      created_date: stamp(now),
    });
    return { rma_id: id, status, created_date: offsetForm(created_date) };
  },
});

export const get_rma_status = compatTool({
  description:
    "Get an existing return: the stage that it has reached, and its refund and fees in dollars. Use it when a customer " +
    "asks how a return is going or when the money will come.",
  tables,
  input: z.strictObject({ rma_id: z.string().describe("The return's id, such as RMA-00012345") }),
  readOnly: true,
  async run({ rma_id }, { db }) {
    const { id, is_defective: _defective, ...rma } = found(await db.returns.get(rma_id), `return ${rma_id}`);
    return { rma_id: id, ...rma, created_date: offsetForm(rma.created_date) };
  },
});
