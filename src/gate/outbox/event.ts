/** What `onEvent` is given. */
export interface GateEvent {
  /** The same if the event is given again. */
  readonly id: string;
  /** A draft waits for a person or has expired, or one of its effects was refused or is not getting through. */
  readonly type: "review" | "expired" | "refused" | "stuck";
  readonly at: string;
  readonly world: string;
  readonly draft: string;
  readonly key: string;
  /** The effect's id, for `retry`, `confirm` and `abandon`. */
  readonly effect?: string;
  /** A sentence for a person. */
  readonly message: string;
}
