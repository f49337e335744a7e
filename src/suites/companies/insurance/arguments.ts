// Agents copy the spelling of these samples into fields that are compared to the letter.
import { z } from "../../../task/authoring.ts";

export const customerId = z.string().describe("The customer's id, such as CUS-00012345");
export const policyId = z.string().describe("The policy's id, in the form POL-##########, such as POL-0012345678");
export const vehicleId = z.string().describe("The vehicle's id, in the form VEH-########, such as VEH-00012345");
export const driverId = z.string().describe("The driver's id, such as DRV-00012345");

export const day = (what: string, sample = "2025-01-15") =>
  z.string().describe(`${what}, as YYYY-MM-DD, such as ${sample}`);
