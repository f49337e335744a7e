/** The unbiased chance that all of k trials pass, from `passed` passes in `trials`. */
export function passHatK(passed: number, trials: number, k: number): number {
  if (passed < k) return 0;
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= (passed - drawn) / (trials - drawn);
  return chance;
}

/** The unbiased chance that at least one of k trials passes. */
export function passAtK(passed: number, trials: number, k: number): number {
  // For one trial, 1 − (1 − p) would differ from p in its last digit.
  return k === 1 ? passed / trials : 1 - passHatK(trials - passed, trials, k);
}

/** What ThinkingBox calls pass^k. It is biased upward. */
export function plugInPassHatK(passed: number, trials: number, k: number): number {
  return (passed / trials) ** k;
}
