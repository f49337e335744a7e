import { setFlagsFromString } from "node:v8";

/**
 * A trial calls `map` and `filter` in hundreds of places, each on a few items. For V8 to compile a loop into each place
 * takes a tenth of a run's CPU, and makes no trial faster. Only for a process that is ours.
 */
export function tuneForTrials(): void {
  setFlagsFromString("--no-turbo-inline-array-builtins");
}
