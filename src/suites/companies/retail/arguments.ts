import { z } from "../../../task/authoring.ts";
import { float } from "../compat/index.ts";

export const orderId = z.string().describe("The order's id, such as ORD-00012345");
export const customerId = z.string().describe("The customer's id, such as CUS-00012345");
export const sku = z.string().describe("The product's SKU, such as SKU-00012345");

export const dollars = (what: string) => float().describe(`${what}, in dollars`);

export const address = {
  line1: z.string().describe("First line of the address, such as 123 Main St Apt 5B"),
  city: z.string().describe("City"),
  state: z.string().describe("State, as two letters, such as TN"),
  zip: z.string().describe('ZIP code, as a string, such as "38103"'),
};
