import { z } from "../../../task/authoring.ts";
import { optional } from "../compat/index.ts";

export const emailOf = (whom: string) =>
  z.string().describe(`Company e-mail address of ${whom}, such as john.smith@vdb.com`);

export const employeeEmail = emailOf("the employee");

export const ticketId = optional(z.string()).describe(
  "Id of the helpdesk ticket that this belongs to, such as TCK-00012345",
);

/** The bank's tools take a list as one string. Empty parts and repeats are kept. */
export function splitAtCommas(text: string): string[] {
  return text === "" ? [] : text.split(",").map((part) => part.trim());
}
