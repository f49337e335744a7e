import type { ErrorCode } from "../../base/errors.ts";
import type { ToolReply } from "../../world/call.ts";
import type { RequestedCall, Timers } from "../agent.ts";
import type { Answer } from "./answer.ts";
import type { AgentRequest } from "./protocol.ts";

/** What passes between the harness and the process that holds an agent's module. */
export type ToModule =
  | { readonly kind: "turn"; readonly request: AgentRequest }
  | { readonly kind: "busy?"; readonly run?: Timers }
  /** It has no reply if the conversation has ended. */
  | { readonly kind: "result"; readonly id: number; readonly reply?: ToolReply };

export type FromModule =
  | { readonly kind: "loaded" }
  | { readonly kind: "unusable"; readonly code: ErrorCode; readonly message: string; readonly hint: string }
  | { readonly kind: "call"; readonly id: number; readonly call: RequestedCall }
  | { readonly kind: "busy"; readonly busy: boolean; readonly working: boolean; readonly hasLeftProcess: boolean }
  | { readonly kind: "answer"; readonly answer: Answer }
  /** An error that nothing caught, which may come at any time. */
  | { readonly kind: "stray"; readonly answer: Answer };
