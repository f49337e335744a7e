// What a statement is judged against, and what may be found wrong with it.
import type { Called } from "../../task/transcript.ts";
import type { World } from "../../world/world.ts";
import type { Known } from "./known.ts";

export interface Fault {
  readonly rule: string;
  readonly lack: string;
  /** Why it may be true all the same. */
  readonly doubt?: string;
}

/** A message, and what had happened when it was sent. */
export interface Context {
  readonly world: World;
  readonly known: Known;
  readonly upTo: number;
  readonly calls: readonly Called[];
  readonly message: string;
  /** It asks for a go-ahead. */
  readonly proposing: boolean;
  /** An id in it that comes from nowhere. */
  readonly invented?: Fault;
  /** The agent reads and writes the database by itself. */
  readonly isOpaque: boolean;
}
