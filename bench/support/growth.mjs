// How the cost of a thing grows from a usual size to ten times that.
import { median } from "./median.mjs";

const LIMIT = 12;

/** `npm run bench -- commands:report` measures only the rows of `commands` whose names match /report/. */
export const isChosen = (name) => new RegExp(process.env.BENCH_ROWS ?? "").test(name);

/** This process's CPU time for `work`, in ms. */
export async function cpuMs(work) {
  globalThis.gc?.();
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/**
 * A row for each `{ name, size, unit, cost }`. `cost(n)` does `n` units of work, throws unless they were done, and gives
 * what they cost in ms. The cost of one unit counts as start-up and is taken out, so that it hides no growth. `lacks`
 * says why a row cannot be measured here. Every row is measured the same number of times, whatever it reads.
 */
export async function growthRows(things) {
  const rows = [];
  for (const thing of things)
    if (isChosen(thing.name)) rows.push(await growthRow(thing).catch((error) => failedRow(thing, error)));
  return rows;
}

async function growthRow({ name, size, unit, cost, lacks }) {
  if (lacks) return { name, value: `not measured: ${lacks}` };
  // The small sizes are cheap, and their difference is the noisiest figure. Measuring them on both sides of the large
  // one also cancels a steady drift in the machine's speed, and the median drops a stall.
  const readings = [];
  for (const n of [1, size, 1, size, 10 * size, size, 1, size, 1]) readings.push({ n, ms: await cost(n) });
  const costOf = (wanted) => median(readings.filter(({ n }) => n === wanted).map(({ ms }) => ms));
  const base = costOf(1);
  const [usualWork, largeWork] = [costOf(size) - base, costOf(10 * size) - base];
  const eachMs = largeWork / (10 * size - 1);
  const ratio = (eachMs / (usualWork / (size - 1))) * 10;
  const [startUp, usual, large, each] = [base, usualWork, largeWork, eachMs].map(duration);
  const count = (n) => n.toLocaleString("en-US");
  return {
    name: `${name}, ${count(size)} to ${count(10 * size)} ${unit}`,
    value: `${ratio.toFixed(1)}× (${usual} to ${large}, ${each} each, without ${startUp} of start-up)`,
    target: `at most ${LIMIT}×`,
    met: usualWork > 0 && ratio > 0 && ratio <= LIMIT,
    eachMs,
  };
}

function failedRow({ name }, error) {
  console.error(error);
  return { name, value: "it failed", target: `at most ${LIMIT}×`, met: false };
}

function duration(ms) {
  const [value, unit] = ms >= 1000 ? [ms / 1000, "s"] : Math.abs(ms) >= 0.1 ? [ms, "ms"] : [ms * 1000, "µs"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}
