import { Refusal, z } from "../../../task/authoring.ts";
import { integer, optional } from "../compat/index.ts";
import { boardType, roomType } from "./tables.ts";

export const bookingReference = z.string().describe("The booking's reference, such as BKG-00012345");
export const customerId = z.string().describe("The customer's id, such as CUS-00012345");
export const hotelId = z.string().describe("The hotel's id, such as HTL-00012345");
export const groupId = z.string().describe("The group booking's id, such as GRP-00012345");
export const accountId = z.string().describe("The corporate account's id, such as CRP-00012345");

// Dates are stored as they are typed, so the hours in these examples decide verdicts.
export const stay = {
  check_in_date: z.string().describe("Check-in, in ISO 8601, such as 2025-12-15T15:00:00Z"),
  check_out_date: z.string().describe("Check-out, in ISO 8601, such as 2025-12-18T11:00:00Z"),
  room_type: roomType.describe("The type of room"),
  board_type: boardType.describe("The meal plan"),
  adults_count: integer().describe("How many adults"),
  children_count: integer().describe("How many children"),
};

export const optionalText = (description: string) => optional(z.string()).describe(description);

/** For a tool that takes either of its arguments. An empty string counts as left out. */
export function requireOne(args: Readonly<Record<string, string | null>>): void {
  if (!Object.values(args).some(Boolean)) throw new Refusal(`Give ${Object.keys(args).join(" or ")}.`);
}
