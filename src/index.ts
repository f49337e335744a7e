export type { AgentContext, AgentFunction, AgentReply, AgentRequest, AgentUsage } from "./actors/custom/protocol.ts";
export { EndstateError } from "./base/errors.ts";
export * from "./world/index.ts";
