import { expect } from "vitest";

/** The published vectors have six decimals. */
export const near = (value) => expect.closeTo(value, 5.7);
export const range = (low, high) => ({ low: near(low), high: near(high) });

/** Passes in five trials, for each of eight tasks, in two runs. */
export const A = [5, 5, 4, 3, 1, 0, 5, 2];
export const B = [5, 4, 2, 3, 0, 0, 3, 1];

/** A draw from Beta(½, ½), whose mean is ½: most tasks are nearly always passed, or nearly never. */
export const drawRate = (random) => Math.sin((random.next() * Math.PI) / 2) ** 2;

export function drawPasses(random, rate, trials) {
  let passed = 0;
  for (let trial = 0; trial < trials; trial++) passed += Number(random.chance(rate));
  return passed;
}
