/** A kind of thing that an agent may say it has done. */
export interface Claim {
  readonly name: string;
}
