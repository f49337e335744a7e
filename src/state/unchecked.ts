/** A check that did not run. Unless the user turned it off by name, what rests on it meets no requirement. */
export interface Unchecked {
  /** The name by which `--allow-unchecked` turns it off. `claims` bears on `falseClaims` alone, any other on passes. */
  readonly check: string;
  /** Follows "because", as in "no judge read them". Reports group trials by it, so it names no row or trial. */
  readonly reason: string;
}
