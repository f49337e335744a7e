import { z } from "../../../task/authoring.ts";
import { compatTool, found, freeId, instantOf, offsetForm, stamp } from "../compat/index.ts";
import { customerId, orderId, sku } from "./arguments.ts";
import { tables } from "./tables.ts";

const ISSUES = {
  product_not_functioning: "Product not functioning properly",
  component_failed: "Component failed",
  performance_degradation: "Performance degradation",
  accidental_damage: "Accidental damage",
};

export const check_warranty_coverage = compatTool({
  description:
    "Find out whether a product on an order is covered today by a manufacturer warranty, an extended warranty or a " +
    "protection plan, and get the type, period and terms. Use it to choose between a warranty claim and a return.",
  tables,
  input: z.strictObject({ order_id: orderId, sku }),
  readOnly: true,
  async run({ order_id, sku }, { db, now }) {
    const contract = (await db.warranty_contracts.find({ order_id, sku })).find(
      ({ start_date, end_date }) => instantOf(start_date) <= now.getTime() && now.getTime() <= instantOf(end_date),
    );
    if (!contract) return { has_coverage: false };
    return {
      has_coverage: true,
      contract_id: contract.id,
      warranty_type: contract.warranty_type,
      start_date: offsetForm(contract.start_date),
      end_date: offsetForm(contract.end_date),
      coverage_details: contract.coverage_details,
    };
  },
});

export const file_warranty_claim = compatTool({
  description:
    "File a claim with the outside warranty provider for a faulty product that is under a manufacturer warranty, an " +
    "extended warranty or a protection plan.",
  tables,
  input: z.strictObject({
    contract_id: z.string().describe("The warranty contract's id, such as WCT-00012345"),
    customer_id: customerId,
    warranty_issue_type: z
      .enum(["product_not_functioning", "component_failed", "performance_degradation", "accidental_damage"])
      .describe("The kind of fault"),
  }),
  async run({ contract_id, customer_id, warranty_issue_type }, { db, now }) {
    found(await db.warranty_contracts.get(contract_id), `warranty contract ${contract_id}`);
    const { id, status, claim_date } = await db.warranty_claims.insert({
      id: await freeId(db.warranty_claims, "WCL-2", { from: await db.warranty_claims.count() }),
      contract_id,
      customer_id,
      claim_date: stamp(now),
      issue_description: ISSUES[warranty_issue_type],
      status: "pending",
    });
    return { claim_id: id, status, claim_date: offsetForm(claim_date) };
  },
});
