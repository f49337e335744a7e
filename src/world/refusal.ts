const BRAND = Symbol.for("endstate.Refusal");

/**
 * Throw this from a tool to decline a call. The agent reads the message, and the call's writes are undone.
 *
 * @example
 * ```ts
 * import { Refusal } from "endstate";
 *
 * throw new Refusal("ORD-1 has shipped, so it cannot be cancelled.");
 * ```
 */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly [BRAND] = true;
}

/** Not `instanceof`: a project's world may import another copy of endstate than the one that runs it. */
export function isRefusal(error: unknown): error is Refusal {
  return error instanceof Error && BRAND in error;
}
