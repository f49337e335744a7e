import { z } from "../../../task/authoring.ts";

export const email = z.string().describe("The employee's e-mail address, such as user@msg.com");
export const approverEmail = z.string().describe("The approver's e-mail address, such as manager@msg.com");
export const engagementCode = z.string().describe("The engagement's code, such as ENG-0012345");
export const clientId = z.string().describe("The client's id, such as CLT-0012345");
export const catalogId = z.string().describe("The software's id in the catalog, such as CAT-0012345");
