export type { AgentContext, AgentFunction, AgentReply, AgentRequest, AgentUsage } from "./actors/custom/protocol.ts";
export { EndstateError } from "./base/errors.ts";
export * from "./task/authoring.ts";
export { type CsvOptions, csvRows } from "./world/csv-rows.ts";
