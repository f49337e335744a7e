/** What went wrong, for programs to read. Later releases may add codes. */
export type ErrorCode =
  | "not_found"
  | "bad_file"
  | "bad_option"
  | "bad_world"
  | "bad_task"
  | "too_large"
  | "missing_key"
  | "missing_dependency"
  | "provider_refused"
  | "backend_unavailable"
  | "bad_run_folder"
  | "cannot_write"
  | "conflict";

/**
 * Bad input or set-up. The message says where and what, the hint what to do. It stops a run, with exit code 2.
 *
 * @example
 * ```ts
 * import { EndstateError } from "endstate";
 * import { openLedger } from "endstate/gate";
 *
 * try {
 *   await openLedger("missing.db");
 * } catch (error) {
 *   if (!(error instanceof EndstateError)) throw error;
 *   console.error(error.code, error.message, error.hint);
 * }
 * ```
 */
export class EndstateError extends Error {
  override readonly name = "EndstateError";
  readonly code: ErrorCode;
  readonly hint: string;

  constructor(code: ErrorCode, message: string, options: ErrorOptions & { hint: string }) {
    super(message, options);
    this.code = code;
    this.hint = options.hint;
  }
}

/** A fault that is not the agent's and may pass. The trial is tried again, and then counts as `error`. */
export class Outage extends Error {
  override readonly name = "Outage";
}

export type AgentFaultReason = "step_limit" | "turn_limit" | "time_limit" | "context_limit" | "crashed";

/** The agent could not finish, by its own fault. The trial gets no second roll. */
export class AgentFault extends Error {
  override readonly name = "AgentFault";
  readonly reason: AgentFaultReason;

  constructor(reason: AgentFaultReason, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message, and then the fix if the error has one. */
export function messageWithHint(error: unknown): string {
  return error instanceof EndstateError ? `${error.message} ${error.hint}` : messageOf(error);
}

/** The code of a Node system error, such as ENOENT. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "EFBIG"].includes(systemCode(error) ?? "");
}
